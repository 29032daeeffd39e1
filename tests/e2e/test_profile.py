"""Printed profiles of programs whose answers are known."""
import csv
import io
import json
import os
import re
import time

from harness import alone, paranoid_level, quick, variants, wait_until
from profile_helpers import HOT_SOURCE, Profiles, hottest, line_of, parse_folded, share, share_through
from recording_helpers import Recordings, query

CUT = "[callers not found]"
DEEP = """#include <stdlib.h>
#include <time.h>
__attribute__((noipa)) void leaf(void) { while (clock() < 50000) for (volatile int i = 0; i < 100000; i++); }
__attribute__((noipa)) void descend(int n) { if (n > 1) descend(n - 1); else leaf(); __asm__ volatile(""); }
int main(int argc, char **argv) { descend(atoi(argv[1])); return 0; }
"""


@variants()
class Shares(Profiles):
    def test_sixty_thirty_ten_with_whole_stacks_through_qsort(self):
        records = self.profile("-F", 1999, "--", self.hot, "sort", 4000)  # 3 points are 5 standard deviations.
        for name, expected in (("sixty", 60), ("thirty", 30), ("ten", 10)):
            self.assertAlmostEqual(expected, share(records, name, module="hot"), delta=3)
        for name in ("compare", "sort", "main", "_start"):
            self.assertGreater(share(records, name, "total_pct"), 97)
        self.assertGreater(max(row["total_pct"] for row in records.of("profile_row") if "qsort" in row["name"]), 97)
        summary = records.one("profile")
        self.assertGreater(summary["whole_stacks_pct"], 97)
        self.assertEqual(summary["samples"], sum(row["self"] for row in records.of("profile_row")))
        # What a CPU's buffer loses includes the samples of other tasks.
        self.assertGreater(summary["samples"] + summary["skipped"] + summary["lost"], 0.9 * 8000)
        self.assertLess(summary["samples"] + summary["skipped"] + summary["lost"] * (not self.privileged), 1.1 * 8000)
        self.assertEqual(("cpu-clock", 1999, "drain", 0), tuple(map(summary.get, ("event", "frequency", "on_full",
                                                                                  "restarts"))))

    def test_by_line_module_and_thread(self):
        row = hottest(self.profile("--by", "line", "--", self.hot, "sort", 500))
        self.assertEqual(("sixty", line_of("The hottest line.")), (row["function"], row["line"]))
        self.assertTrue(HOT_SOURCE.samefile(row["file"]))
        records = self.profile("--by", "module", "--", self.hot, "sort", 300)
        self.assertGreater(share(records, "hot"), 90)
        self.assertGreater(share(records, "libc.so.6", "total_pct"), 90)
        threads = self.profile("--by", "thread", "--follow", "exact", "--", self.hot, "in-turn", 300, 3).of(
            "profile_row", name="sorter", process="hot")
        self.assertEqual(3, len({row["tid"] for row in threads}))
        for row in threads:
            self.assertAlmostEqual(33, row["self_pct"], delta=8)

    def test_one_function_s_callers_callees_source_and_instructions(self):
        records = self.profile("--function", "compare", "--", self.hot, "sort", 500)
        self.assertEqual(["sixty", "thirty", "ten"], [row["name"] for row in records.of("profile_callee")[:3]])
        self.assertEqual({"libc.so.6"}, {row["module"] for row in records.of("profile_caller")})
        self.assertIn("sixty(6 * tenth);", max(records.of("profile_line"), key=lambda row: row["total"])["text"])
        self.assertRegex(max(records.of("profile_instruction"), key=lambda row: row["total"])["text"],
                         r"^(call|bl) .*sixty")
        total = records.one("profile_row", name="compare")["total"]
        for kind in ("profile_caller", "profile_line", "profile_instruction"):
            self.assertEqual(total, sum(row["total"] for row in records.of(kind)))

    def test_inlined_functions_are_named_and_can_take_the_credit(self):
        records = self.profile("--", self.hot, "inline", 300)
        self.assertGreater(share(records, "host", inlined=False), 90)
        self.assertGreater(share(records, "innermost", "total_pct", inlined=True, self_pct=0), 90)
        self.assertGreater(share(self.profile("--inlined", "--", self.hot, "inline", 300), "innermost"), 90)
        self.assertEqual(line_of("The inlined line."),
                         hottest(self.profile("--by", "line", "--", self.hot, "inline", 300))["line"])
        self.assertGreater(share_through(self.folded("--", self.hot, "inline", 300),
                                         "main", "host", "between", "innermost"), 90)

    @quick
    def test_stacks_go_through_a_signal_handler(self):
        self.assertGreater(share_through(self.folded("--", self.hot, "signal", 300),
                                         "_start", "main", "interrupted", "on_signal", "host"), 90)

    def test_a_stack_of_too_many_frames_says_that_callers_are_missing(self):
        stacks = self.folded("--stacks", "dwarf", "--", self.hot, "deep", 300, 600)
        self.assertGreater(share_through(stacks, "[callers not found]", "descend", "descend", "host"), 90)
        self.assertEqual(0, share_through(stacks, "main", "host"))
        records = self.profile("--", self.hot, "deep", 300, 600)
        self.assertLess(records.one("profile")["whole_stacks_pct"], 10)
        self.assertIn("total", records.one("profile")["estimated"])
        self.assertIn("totals are lower bounds", records.notices())

    def test_a_deep_stack_is_whole_or_says_that_it_is_cut(self):
        program = self.compile("deep", DEEP, "-O2", "-fno-omit-frame-pointer")
        for method, depth, root in (("auto", 400, "_start"), ("auto", 600, CUT), ("fp", 400, CUT), ("fp", 50, None)):
            with self.subTest(method=method, depth=depth):
                stacks = self.folded("--stacks", method, "--", program, depth)
                stack = max(stacks, key=stacks.get)
                self.assertEqual(root == CUT, stack.count("descend") < depth)
                self.assertEqual(root == CUT, stack[1] == CUT)
                self.assertEqual(root == "_start", stack[1] == "_start")

    def test_frame_pointers_do_not_pass_over_a_caller_in_silence(self):
        source = DEEP.replace("void leaf", '__attribute__((optimize("omit-frame-pointer"))) void leaf')
        stacks = self.folded("--stacks", "fp", "--", self.compile("skip", source, "-O2", "-fno-omit-frame-pointer"), 1)
        self.assertEqual(("main", CUT, "leaf"), max(stacks, key=stacks.get)[-3:])

    def test_recursion_counts_once_in_a_total(self):
        records = self.profile("--", self.hot, "deep", 300, 4)
        self.assertTrue(90 < share(records, "descend", "total_pct") <= 100)

    def test_without_stacks_there_are_no_callers(self):
        records = self.profile("--stacks", "none", "--", self.hot, "sort", 300)
        self.assertEqual(("sixty", None), (hottest(records)["name"], records.one("profile")["whole_stacks_pct"]))
        self.assertEqual([], records.of("profile_row", name="main"))

    def test_kernel_time_is_named_or_its_share_is_stated(self):
        records = self.profile("--", self.hot, "halves", 600)
        summary = records.one("profile")
        if self.privileged:
            self.assertAlmostEqual(50, share(records, "vfs_read", "total_pct", module="[kernel]"), delta=12)
            self.assertAlmostEqual(50, share(records, "read_zeros", "total_pct"), delta=12)
        elif paranoid_level() == 2:
            self.assertEqual(("user", ["unsampleable_pct"]), (summary["scope"], summary["estimated"][:1]))
            self.assertAlmostEqual(50, summary["unsampleable_pct"], delta=15)
            self.assertIn("time in the kernel is not sampled without privilege", records.notices())

    @quick
    def test_any_event_is_sampled_at_a_period(self):
        records = self.profile("-e", "faults", "-c", 10, "--stacks", "fp", "--", self.hot, "fault", 5000)
        self.assertAlmostEqual(500, records.one("profile_row", name="write_pages")["self"], delta=1)
        self.assertEqual((10, None, 0), tuple(map(records.one("profile").get, ("period", "frequency", "lost"))))

    def test_bursts_of_faults_have_enough_samples_and_claim_no_kernel_time(self):
        records = self.profile("-e", "faults", "--stacks", "fp", "--by", "thread", "--", self.hot, "bursts", 5000)
        summary = records.one("profile")
        self.assertIn(summary["samples"], range(300, 20_000 // 3))
        self.assertEqual(0 if self.privileged or paranoid_level() < 2 else None, summary["unsampleable_pct"])
        self.assertNotIn("time in the kernel", records.notices())
        stacks = self.folded("-e", "faults", "--stacks", "fp", "--", self.hot, "bursts", 1500)
        self.assertWithin(6000, sum(stacks.values()), 0.1)  # Each sample weighs as much as its period.

    def test_too_few_samples_are_said_to_be(self):
        for arguments, too_few in (("-c 100", True), ("-c 1", False)):
            records = self.profile("-e", "faults", "--stacks", "none", *arguments.split(), "--",
                                   self.hot, "fault", 1200)
            self.assertEqual(too_few, records.one("profile")["too_few_samples"])
            self.assertEqual(too_few, "too few samples" in records.notices())

    def test_threads_join_a_running_profile_and_their_last_samples_stay(self):
        work = self.waiting(self.hot, "together", 300, 3)
        monitor = self.monitor("profile", "-p", work.pid, "--by", "thread", "-d", "50ms")
        self.go(work)
        records = monitor.wait()
        self.assertEqual(3, len(records.of("profile_row", name="sorter")))
        self.assertEqual((4, 4), tuple(map(records.one("profile").get, ("threads", "threads_sampled"))))

    def test_threads_too_short_to_fill_a_buffer_keep_every_sample(self):
        records = self.profile("-e", "faults", "-c", 1, "--stacks", "fp", "--follow", "exact", "--by", "thread", "--",
                               self.workload_path, *(f"do on t{n} touch 40; on t{n} quit" for n in range(12)))
        for n in range(12):
            self.assertIn(records.one("profile_row", name=f"t{n}")["self"], range(40, 60))

    def test_a_thread_has_its_latest_name(self):
        records = self.profile("--by", "thread", "--", self.workload_path, "spin 50", "name first", "spin 50",
                               "name second", "spin 50")
        self.assertEqual(["second"], [row["name"] for row in records.of("profile_row")])

    def test_recent_shares_fade(self):
        work = self.workload()
        work.warm_thread("early")
        work.warm_thread("late")
        monitor = self.monitor("profile", "-p", work.pid, "--recent", "--by", "thread", "-d", "200ms", "-e", "faults",
                               "-c", 1, "--stacks", "none")
        work("on early do touch 500")
        first = monitor.until(lambda record: record["type"] == "profile_recent")
        monitor.until(lambda record: record["type"] == "profile_recent" and record["time"] > first["time"] + 3)
        work("on late do touch 500")
        monitor.until(lambda record: record.get("name") == "late" and record["self_pct"] > 62)
        self.assertNotIn("self", first)
        records = monitor.stop()
        self.assertEqual([500, 500], [records.one("profile_row", name=name)["self"] for name in ("early", "late")])


@variants()
class Data(Profiles):
    @alone  # Every fault is a sample, and none may be lost.
    def test_each_fault_is_in_its_variable_heap_stack_or_file(self):
        records = self.profile("--by", "data", "-c", 1, "--follow", "exact", "--", self.hot, "touch", 0, "mapped")
        self.assertEqual(("page-faults", 0), tuple(map(records.one("profile").get, ("event", "lost"))))
        rows = {re.sub(r"\d+\]", "TID]", row["name"]): row for row in records.of("profile_row")}
        for name, code, pages in [("zeroed", "write_variables", 400), ("filled", "write_variables", 50),
                                  ("[heap]", "write_pages", 300), ("[anon]", "write_pages", 250),
                                  (f"{self.folder}/mapped", "write_pages", 200),
                                  ("[stack]", "write_pages", 150), ("[stack:TID]", "write_pages", 150)]:
            with self.subTest(name):
                self.assertEqual((code, None, None), tuple(map(rows[name].get, ("function", "levels", "latency"))))
                self.assertEqual(pages, rows[name]["code"][0]["self"])

    def test_memory_that_mremap_has_moved_does_not_count_for_the_file_that_was_there(self):
        self.need_counters()
        work = self.waiting(self.hot, "remap", 0, "mapped")
        monitor = self.monitor("profile", "-p", work.pid, "--by", "data", "-c", 1, "--recent", "-d", "200ms")
        for _ in range(2):
            self.go(work)
            work.stdout.readline()
            now = time.time()
            monitor.until(lambda record: record["type"] == "profile_recent" and record["time"] > now + 0.2)
        rows = monitor.stop().of("profile_row", function="write_pages")
        faults = {row["name"]: row["code"][0]["self"] for row in rows}
        self.assertEqual(100, faults.pop(f"{self.folder}/mapped"))
        self.assertEqual(300, faults.get("[remapped]", 0) + faults.get("[anon]", 0))

    def test_an_event_without_addresses_is_refused(self):
        self.need_counters()
        self.assertRefused(self.run_pfmtop("profile", "--by", "data", "-e", "cpu-clock", "--", "true"), 2, "address")


@variants(user=False)
class Waits(Profiles):
    def test_stacks_weigh_as_long_as_they_were_blocked(self):
        records = self.profile("--off-cpu", "--", self.hot, "nap", 20)
        # A wait for a CPU before or after a nap is in the program's own figure only.
        for name, asked_ns, taken_ns in zip(("long_nap", "short_nap"), (600e6, 200e6), map(int, self.printed.split())):
            self.assertTrue(0.9 * asked_ns < records.one("profile_row", name=name)["total"] <= taken_ns)

    def test_a_wait_that_began_before_the_profile_counts_from_then(self):
        work = self.waiting(self.hot, "sort", 0)
        began = time.monotonic()
        records = self.profile("--off-cpu", "-p", work.pid, "-n", 2, "-d", "250ms")
        self.assertTrue(400e6 < records.one("profile_row", name="wait_for_line")["total"]
                        < 1e9 * (time.monotonic() - began))

    def test_a_time_namespace_neither_shifts_nor_loses_samples(self):
        if not os.path.exists("/proc/self/ns/time"):
            self.skipTest("needs time namespaces")
        for offset in (-5, 100_000):
            inside = ["unshare", "--time", "--fork", "--monotonic", offset, "--boottime", offset]
            records = self.profile("--off-cpu", "--", self.hot, "nap", 3, wrapper=inside)
            self.assertTrue(80e6 < records.one("profile_row", name="long_nap")["total"] <= int(self.printed.split()[0]))
            self.assertGreater(share(self.profile("--", self.hot, "sort", 100, wrapper=inside), "sixty"), 25)


@variants(user=False, sanitized=False)
class Tracepoints(Profiles, Recordings):
    def test_a_sampled_tracepoint_is_followed_again_after_an_idle_interval(self):
        self.mount_tracefs()
        work = self.workload()
        tid = work.warm_thread("sleeper")
        monitor = self.monitor("profile", "-t", tid, "-e", "syscalls:sys_enter_getppid", "-d", "210ms", "--record",
                               self.file)

        def await_steps(count):
            wanted = query(self.file, "SELECT count(*) FROM profile_steps")[0][0] + count
            wait_until(lambda: query(self.file, "SELECT count(*) FROM profile_steps")[0][0] >= wanted)
        self.await_intervals(1)
        await_steps(2)
        work("on sleeper spin 100")  # Under 50 ms of CPU time, the missed share would be unknown.
        wait_until(lambda: query(self.file, "SELECT max(running_ns) FROM profile_steps WHERE running")[0][0] > 80e6)
        self.assertLess(monitor.stop().one("profile")["missed_pct"], 20)


@variants(root=False)
class Formats(Profiles):
    def printed_as(self, *arguments):
        self.need_counters()
        done = self.run_pfmtop("profile", *arguments, "--", self.hot, "sort", 300)
        self.assertEqual(0, done.returncode, done.stderr)
        return done

    def test_text(self):
        text = self.printed_as("--function", "sixty").stdout
        self.assertRegex(text, r"cpu-clock:u at 997 Hz +\d+ samples +\d+ lost .*% in kernel, not sampled.*\n SELF%")
        self.assertRegex(text, r"SELF% +TOTAL% +SAMPLES +FUNCTION +MODULE\n +[\d.]+ +[\d.]+ +\d+ +sixty +hot\n")
        self.assertRegex(text, r"callers of sixty\n +[\d.]+ +compare ")
        self.assertRegex(text, rf"\n *[\d.]+ +[\d.]+ +{line_of('The hottest line.')} +while \(TURN")

    def test_a_total_without_whole_stacks_is_marked(self):
        self.assertRegex(self.printed_as("--stacks", "fp").stdout, r"\n +[\d.]+ +>[\d.]+ +\d+ +sixty ")

    def test_csv(self):
        rows = list(csv.DictReader(io.StringIO(self.printed_as("--format", "csv").stdout), strict=True))
        self.assertEqual(("profile_row", "sixty", "hot"), tuple(map(rows[0].get, ("type", "name", "module"))))
        self.assertAlmostEqual(100, sum(float(row["self_pct"]) for row in rows if row["type"] == "profile_row"), 1)

    def test_folded_has_only_stacks_on_its_output(self):
        done = self.printed_as("--format", "folded")
        stacks = parse_folded(done.stdout)
        self.assertEqual({"hot"}, {stack[0] for stack in stacks})
        self.assertGreater(share_through(stacks, "_start", "main", "sort", "compare"), 90)
        self.assertIn(f" {sum(stacks.values())} samples", done.stderr)

    def test_sorted_by_total(self):
        lines = self.printed_as("--format", "json", "--sort", "total").stdout.splitlines()
        totals = [record["total"] for record in map(json.loads, lines) if record["type"] == "profile_row"]
        self.assertEqual(sorted(totals, reverse=True), totals)

    def test_a_function_without_samples_is_a_failure(self):
        self.need_counters()
        for command, words in (([self.hot, "sort", 100], "'sixtee'; the nearest is sixty"), (["true"], "'sixtee'; ")):
            done = self.run_pfmtop("profile", "--function", "sixtee", "--", *command)
            self.assertEqual(1, done.returncode)
            self.assertIn(words, done.stderr)

    def test_a_rate_above_the_kernel_s_is_lowered_aloud(self):
        records = self.profile("-F", "1e9", "--stacks", "none", "--", "true")
        self.assertIn(f"sampling at {records.one('profile')['frequency']} Hz, the most", records.notices())

    def test_the_command_s_status_is_passed_on(self):
        self.profile("--", "sh", "-c", "exit 7", status=7).one("profile")

    def test_waits_during_calls_need_privilege(self):
        if paranoid_level() < 2:
            self.skipTest("kernel.perf_event_paranoid lets anyone sample the kernel")
        self.assertRefused(self.run_pfmtop("profile", "--off-cpu", "--during", "main", "--", "true"), 1, "CAP_PERFMON")

    def test_refusals(self):
        for arguments, word in [("-e cs,faults", "one event at a time"), ("-F 99 -c 5", "-F and -c"),
                                ("--off-cpu -F 99", "--off-cpu"), ("--format folded --recent", "folded"),
                                ("--wall --off-cpu", "one of them"), ("--wall -e cs", "leave out -e"),
                                ("--wall --during main", "without it"),
                                ("--buffer 1G", "256M"), ("--entries 1e7", "1e6"), ("--by colour", "thread"),
                                ("--stacks lbr", "dwarf"), ("--on-full wait", "restart"), ("--sort cpu", "TOTAL%"),
                                ("-F 0", "0"), ("--buffer lots", "lots"), ("-e cycels", "cycles"),
                                ("--on-full stop --buffer 4K --entries 5000", "need a buffer of")]:
            with self.subTest(arguments):
                done = self.run_pfmtop("profile", *arguments.split(), "--", "touch", "ran")
                self.assertRefused(done, 2, word)
        self.assertRefused(self.run_pfmtop("-F", 99, "--", "touch", "ran"), 2, "pfmtop profile")
        self.assertFalse((self.folder / "ran").exists())
