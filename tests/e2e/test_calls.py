"""`pfmtop calls` and --every on programs whose answers are known; every entry must be accounted for."""
import csv
import io
import os
import re
import subprocess
from pathlib import Path

from harness import PATIENCE, Records, alone, paranoid_level, quick, variants, wait_until
from call_helpers import Probes


@variants()
class Answers(Probes):
    def test_k_pages_are_k_faults_in_each_of_a_thousand_calls_on_two_threads(self):
        for method in self.methods:
            with self.subTest(method):
                records = self.calls("touch", *self.on_command(method), "--", self.called, "touch", 1000, 2)
                self.assertEqual(method, records.one("probe")["method"])
                self.assertTotal(records, entries=2000, exits=2000, measured=2000)
                threads = records.of("call_total", name="toucher", entries=1000, exits=1000)
                self.assertEqual(2, len(threads))
                for thread in threads:
                    first, *faults = [call["counts"]["page-faults"] for call in records.of("call", tid=thread["tid"])]
                    self.assertEqual([n % 50 for n in range(2, 1001)], faults)
                    self.assertIn(first, (1, 2) if method == "uprobe" else (1,))

    def test_the_totals_are_those_of_the_listed_calls(self):
        records = self.calls("touch", "-m", "twice=2*faults", "--", self.called, "touch", 500, 2)
        calls, total = records.of("call"), records.one("call_total", tid=None)
        walls = sorted(call["wall_ns"] for call in calls)
        self.assertEqual((walls[0], walls[-1], sum(walls)),
                         (total["wall_ns"]["min"], total["wall_ns"]["max"], total["wall_sum_ns"]))
        for name, rank in (("p50", 499), ("p99", 989)):
            self.assertIn(total["wall_ns"][name], walls)
            self.assertWithin(walls[rank], total["wall_ns"][name], 0.008)
        self.assertEqual({"min": 0, "p50": 24, "p99": 49, "max": 49}, total["spreads"]["page-faults"])
        self.assertEqual((24500, 49000), (total["counts"]["page-faults"], total["metrics"]["twice"]))
        self.assertEqual([2 * call["counts"]["page-faults"] for call in calls], [c["metrics"]["twice"] for c in calls])

    def test_switches_and_time_off_the_cpu_are_known_to_any_user(self):
        calls = self.calls("nap", "--", self.called, "nap", 40).of("call")
        self.assertEqual(40, len(calls))
        for call in calls:
            self.assertGreater(call["wall_ns"], call["n"] % 4 * 1e6)
        # A busy machine adds switches, and a nap may be over before it has begun.
        self.assertGreater(sum(call["counts"]["context-switches"] == call["n"] % 4 for call in calls), 20)

    def test_the_floor_is_shown_and_left_in(self):
        records = self.calls("tiny", "--", self.called, "repeat", 200)
        floor = records.one("probe")["floor"]
        self.assertEqual(0, floor["counts"]["page-faults"])
        self.assertGreater(min(floor["wall_ns"], records.one("call_total", tid=None)["wall_ns"]["min"]), 0)

    def test_skip_and_limit_go_by_thread(self):
        records = self.calls("touch", "--skip", 10, "--limit", 5, "--", self.called, "touch", 100, 2)
        total = records.one("call_total", tid=None)
        self.assertEqual((20, 10), (total["skipped"], total["measured"]))
        self.assertIn("past_limit", total["estimated"])  # A thread may have lost its probes before its last call.
        self.assertEqual(sorted(2 * [(n, n) for n in range(11, 16)]),
                         sorted((call["n"], call["counts"]["page-faults"]) for call in records.of("call")))

    def test_a_shorter_list_leaves_the_totals_whole(self):
        records = self.calls("nap", "--slower-than", "2ms", "--", self.called, "nap", 20)
        self.assertTotal(records, measured=20)
        self.assertLessEqual({n for n in range(1, 21) if n % 4 > 1}, {call["n"] for call in records.of("call")})
        self.assertGreaterEqual(min(call["wall_ns"] for call in records.of("call")), 2e6)
        records = self.calls("nap", "--summary", "--", self.called, "nap", 20)
        self.assertTotal(records, measured=20)
        self.assertEqual([], records.of("call"))

    def test_until_another_function_or_the_next_call(self):
        for method in self.methods:
            for until, measured in (("finish", 100), ("tiny", 99)):
                with self.subTest(method=method, until=until):
                    records = self.calls("tiny", "--until", until, "--probe", method, "--", self.called, "span", 100)
                    self.assertTotal(records, entries=100, measured=measured, abandoned=100 - measured)
                    self.assertEqual([n % 50 for n in range(2, measured + 1)],
                                     [call["counts"]["page-faults"] for call in records.of("call")[1:]])

    @quick
    def test_several_functions_at_once(self):
        records = self.calls("tiny,finish", "tiny", "--", self.called, "span", 30)
        self.assertEqual(["tiny", "finish"] * 30, [call["function"] for call in records.of("call")])

    def test_a_function_of_a_library_from_the_program_s_start(self):
        self.assertTotal(self.calls("libc:usleep", "--", "sh", "-c", f"true; {self.called} nap 8"), measured=12)

    def test_a_running_program_with_only_one_of_its_threads(self):
        work = self.workload()
        tids = [work.warm_thread(name) for name in ("watched", "other")]
        self.need_counters()
        monitor = self.monitor("calls", "syscall", "-t", tids[0])
        monitor.until(lambda record: record["type"] == "probe")
        work("each call 25")
        self.assertEqual([tids[0]] * 25, [call["tid"] for call in self.balanced(monitor.stop()).of("call")])

    def test_a_new_thread_of_a_running_program_joins(self):
        work = self.workload()
        monitor = self.attach(work, "syscall")
        tid = work("on late tid")
        wait_until(lambda: work("on late call 1") == 0 and monitor.has_unread("call"))
        self.assertEqual(tid, monitor.until(lambda record: record["type"] == "call")["tid"])
        self.assertIn("their first calls may be missing", monitor.records.notices())

    def test_a_command_that_is_not_traced(self):
        self.need_counters()
        monitor = self.monitor("calls", "handle_request", "--follow", "async", "--", self.called, "serve")
        monitor.until(lambda record: record["type"] == "call")
        self.assertIn("their first calls may be missing", monitor.records.notices())


@variants()
class Pairing(Probes):
    def test_recursion_far_deeper_than_a_return_probe_goes(self):
        for method in self.methods:
            with self.subTest(method):
                records = self.calls("recurse", "--probe", method, "--", self.called, "recurse", 2000)
                self.assertTotal(records, entries=2000, exits=2000, measured=2000)
                calls = records.of("call")
                self.assertEqual([(n, n - 1) for n in range(2000, 0, -1)], [(c["n"], c["depth"]) for c in calls])
                self.assertEqual(sorted(call["wall_ns"] for call in calls), [call["wall_ns"] for call in calls])

    def test_longjmp_abandons_a_call(self):
        for method in self.methods:
            with self.subTest(method):
                records = self.calls("leap", "--probe", method, "--", self.called, "leap", 101)
                self.assertTotal(records, entries=101, exits=50, measured=50, abandoned=51)
                self.assertEqual(list(range(2, 101, 2)), [call["n"] for call in records.of("call")])

    def test_a_signal_handler_s_calls_nest(self):
        for method in self.methods:
            with self.subTest(method):
                records = self.calls("tiny", "--probe", method, "--", self.called, "interrupt", 1500)
                self.assertTotal(records, measured=len(records.of("call")))
                self.assertGreater(len(records.of("call")), 1500)
                self.assertEqual({0, 1}, {call["depth"] for call in records.of("call")})

    def test_children_and_new_programs_have_their_own_calls(self):
        for method in self.methods:
            with self.subTest(method):
                records = self.calls("tiny", "--probe", method, "--follow", "exact", "--", self.called, "multiply", 50)
                self.assertTotal(records, measured=150, pid=None)
                self.assertEqual(3, len({total["pid"] for total in records.of("call_total", measured=50)}))

    def test_a_call_under_way_at_either_end(self):
        work = self.running("await", waits=False)
        monitor = self.attach(work, "await_line")
        for _ in range(4):
            self.go(work)
            work.stdout.readline()
        records = self.balanced(monitor.stop())
        self.assertTotal(records, entries=4, exits=4, measured=3, open=1)
        self.assertGreater(records.one("call_total", tid=None)["open_ns"], 0)

    def test_nothing_is_paired_across_a_loss(self):
        work = self.workload()
        work.warm_thread("caller")
        monitor = self.attach(work, "syscall", "--budget", "off")
        for calls in (40_001, 40_002):
            monitor.suspend()
            work(f"on caller call {calls}")
            monitor.resume()
            work("on caller do sleep 300; call 1")
        monitor.suspend()
        work("on caller call 40000")
        monitor.resume()
        records = self.balanced(monitor.stop())
        total = records.one("call_total", tid=None)
        self.assertEqual((120_005, 120_005), (total["entries"], total["exits"]))
        self.assertGreater(total["lost"], 0)
        self.assertAlmostEqual(total["lost"] / 2, total["abandoned"], delta=3)
        listed = {call["n"]: call["time"] for call in records.of("call")}
        for call in records.of("call"):  # One that spanned a loss would last until the next entry that is listed.
            self.assertTrue(call["n"] + 1 in listed or call["wall_ns"] < 250e6, call)
        self.assertIn("records were lost", records.notices())


@variants(sanitized=False)
class Harmless(Probes):
    def test_nothing_is_left_behind_when_we_are_killed(self):
        for method in self.methods:
            with self.subTest(method):
                work = self.running("await", waits=False)
                code = self.code_of(work)
                monitor = self.attach(work, "await_line", "--probe", method)
                self.go(work)
                work.stdout.readline()
                self.assertEqual(method == "breakpoint", code == self.code_of(work))
                monitor.process.kill()
                monitor.process.wait()
                self.assertEqual(code, self.code_of(work))
                self.assertEqual((b"ready\n", 0), (work.communicate(b"\n")[0], work.returncode))

    def test_a_running_program_forks_and_executes_unharmed(self):
        for method in self.methods:
            with self.subTest(method):
                work = self.running("multiply", 2000)
                monitor = self.attach(work, "tiny", "--probe", method, "--summary", "--budget", "off")
                self.go(work)
                self.assertEqual(0, work.wait(PATIENCE))
                self.assertEqual(2000, self.balanced(monitor.wait()).one("call_total", tid=work.pid)["entries"])

    def test_a_running_program_is_probed_again_after_exec(self):
        work = self.workload()
        monitor = self.attach(work, "syscall")
        work("exec")
        wait_until(lambda: work("call 1") == 0 and monitor.has_unread("call"))
        self.assertEqual(work.pid, monitor.until(lambda record: record["type"] == "call")["tid"])

    def test_commands_outlive_us_while_they_are_held_or_stepped(self):
        self.need_counters()
        script = f"for i in $(seq 60); do {self.called} repeat 3 || exit; echo >>progress; done; echo >done"
        monitor = self.monitor("calls", "tiny", "--follow", "exact", "--", "sh", "-c", script)
        wait_until((self.folder / "progress").exists)
        monitor.process.kill()
        wait_until((self.folder / "done").exists)

    def test_the_probes_share_is_of_the_cpu_time_of_a_thread_that_works_in_bursts(self):
        program = self.compile("bursts", """#include <time.h>
#include <unistd.h>
__attribute__((noipa)) void tiny(void) { __asm__(""); }
int main(void) { while (clock() < CLOCKS_PER_SEC / 4) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;) for (int i = 0; i < 50; i++) tiny();
    usleep(30000); } }""", "-O2")
        self.assertIn("the probes take most", self.calls("tiny", "--summary", "--", program).notices())

    def test_a_warning_when_the_probes_take_much_of_the_time(self):
        self.assertRegex(self.calls("tiny", "--summary", "--", self.called, "repeat", 30_000).notices(),
                         r"the probes take (most|over 10%) of the time of called")
        self.assertNotIn("the probes take", self.calls("nap", "--", self.called, "nap", 40).notices())


@alone
@variants(sanitized=False)
class Volume(Probes):
    def test_fifty_thousand_calls_a_second_are_listed_without_loss(self):
        records = self.calls("tiny", "--", self.called, "repeat", 100_000, 50_000)
        self.assertTotal(records, measured=100_000, unlisted=0)
        self.assertEqual(list(range(1, 100_001)), [call["n"] for call in records.of("call")])


@alone
@variants(user=False, sanitized=False)
class StalledReader(Probes):
    def test_memory_stays_bounded_and_the_totals_whole(self):
        process = self.spawn([self.pfmtop, "calls", "tiny", "--format", "json", "--", "sh", "-c",
                              f"{self.called} repeat 300000; echo >done; read end"], stdin=subprocess.PIPE)
        wait_until((self.folder / "done").exists)
        peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
        lines = process.communicate(b"\n")[0].decode().splitlines()
        records = Records.parse("\n".join(lines[-6:]))
        total = records.one("call_total", tid=None)
        self.assertLess(peak_kib, 120 << 10)
        self.assertEqual(300_000, total["entries"])
        self.assertTrue(0 < total["unlisted"] == total["measured"] - sum('"type":"call",' in line for line in lines))
        self.assertIn("in the totals but not listed", records.notices())


@variants(user=False)
class LockedMaps(Probes):
    def test_a_process_whose_maps_never_answer_stalls_nothing_and_is_named(self):
        work = self.running("repeat", "20")
        os.mkfifo(self.folder / "never")
        self.mount("--bind", self.folder / "never", f"/proc/{work.pid}/task/{work.pid}/maps")
        done = self.run_pfmtop("calls", "tiny", "-b", "-e", "task-clock", "--duration", "0.3", "-p", work.pid)
        self.assertIn(f"process {work.pid} keeps its memory map locked", done.stderr)
        self.assertIn(f"process {work.pid} kept its memory map locked", done.stderr)
        self.assertEqual(1, done.returncode)


@variants()
class Slices(Probes):
    def test_each_slice_has_exactly_its_events(self):
        self.need_counters()
        records = self.run_json("--every", "faults=100", "-m", "half=faults/2", "--", self.hot, "fault", 5000)
        slices = records.of("slice")
        self.assertEqual([(n, 100, 50) for n in range(1, len(slices) + 1)],
                         [(row["n"], row["counts"]["faults"], row["metrics"]["half"]) for row in slices])
        self.assertIn(len(slices), (50, 51, 52))
        self.assertEqual(len(slices), records.one("slice_total", tid=None)["measured"])

    def test_time_is_the_thread_s_own_and_a_sleeper_is_left_alone(self):
        self.need_counters()
        work = self.workload()
        spinner, _ = work.warm_thread("spinner"), work.warm_thread("sleeper")
        monitor = self.monitor("--every", "task-clock=10ms", "-p", work.pid)
        work("on spinner spin 305")
        work("on sleeper sleep 300")  # It fails if it is interrupted.
        slices = monitor.stop().of("slice")
        self.assertEqual({spinner}, {row["tid"] for row in slices})
        self.assertCpuTime(300e6, sum(row["counts"]["task-clock"] for row in slices), 0.15)
        if self.privileged or paranoid_level() < 2:
            self.assertAlmostEqual(30, len(slices), delta=30 * 0.15 + self.stolen_ns(300e6) / 10e6)


@variants(user=False, sanitized=False)
class LostSlices(Probes):
    def test_slices_that_are_lost_last_are_counted(self):
        work = self.workload()
        tid = work.warm_thread("toucher")
        monitor = self.monitor("--every", "faults=2", "-e", "faults", "--summary", "-t", tid)
        monitor.suspend()
        work("on toucher touch 12000")
        monitor.resume()
        total = monitor.stop().one("slice_total", tid=None)
        self.assertEqual(6000, total["measured"] + total["lost"])
        self.assertGreater(total["lost"], 1000)


@variants(root=False)
class Formats(Probes):
    def printed_as(self, *arguments):
        self.need_counters()
        done = self.run_pfmtop("calls", "touch", "-e", "faults:u", *arguments, "--", self.called, "touch", 100, 2)
        self.assertEqual(0, done.returncode, done.stderr)
        return done.stdout

    def test_text(self):
        text = self.printed_as()
        self.assertRegex(text, r"\Atouch in called +breakpoints +probe floor \S+s .*\n"
                               r"TIME +TID +N +WALL +CPU +WAIT +BLOCKED +faults")
        self.assertEqual(2, len(re.findall(r"^[\d:.]+ +\d+ +49 +\S+s +\S+s +\S+ +\S+ +49$", text, re.M)))
        self.assertRegex(text, r"\nentries 200 +exits 200 +measured 200 +open 0 +abandoned 0 +lost 0\n")
        self.assertRegex(text, r"\d+ toucher +entries 100 +exits 100 ")
        self.assertRegex(text, r"\n +0 +24 +49 +49 +4900  faults")

    def test_csv(self):
        rows = list(csv.DictReader(io.StringIO(self.printed_as("--format", "csv")), strict=True))
        self.assertEqual(["call"] * 200 + ["call_total"] * 3, [row["type"] for row in rows])
        self.assertEqual(("touch", "1", "1", "faults:u=user"), tuple(map(rows[0].get, ("function", "n", "faults:u",
                                                                                       "scope"))))
        self.assertEqual(("", "200", "4900"), tuple(map(rows[-1].get, ("tid", "measured", "faults:u"))))
        self.assertEqual(max(int(row["wall_ns"]) for row in rows[:200]), int(rows[-1]["max"]))

    def test_wrong_command_lines(self):
        for arguments, word in [("calls", "no function"), ("--skip 3", "pfmtop calls"), ("calls f --probe int3", "upr"),
                                ("calls a b c d e f g h i", "at most 8"), ("calls f --limit 0", "--limit"),
                                (f"calls {'x' * 2000}", "at most 1023"), ("calls f --every cs=1", "--every"),
                                ("--every task-clock", "EVENT=AMOUNT"), ("--every task-clock=10", "10ms"),
                                ("--every falts=10", "faults"), ("--every faults=1ms", "1ms"),
                                ("--every faults=9 --until f", "pfmtop calls"), ("calls f -F 9", "option of profile")]:
            with self.subTest(arguments[:40]):
                self.assertRefused(self.run_pfmtop(*arguments.split(), "--", "touch", "ran"), 2, word)
        self.assertFalse((self.folder / "ran").exists())
        self.assertRefused(self.run_pfmtop("calls", "f"), 2, "named target")
