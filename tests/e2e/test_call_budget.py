"""The budget of `pfmtop calls`: probes that are in place only part of the time, and their removal at --limit."""
import csv
import io
from pathlib import Path

from harness import PATIENCE, variants, wait_until
from call_helpers import Probes

WINDOWS = "measured in short windows"
# In a second of its own time the hot loop makes far more than this, and with probes far fewer.
UNHINDERED_ROUNDS = 20_000_000


class Rounds(Probes):
    def busy_with(self, *arguments):
        return self.running(*arguments, waits=False)

    def progress(self, work):
        """Its rounds so far, and its CPU time."""
        self.go(work)
        return tuple(map(int, work.stdout.readline().split()))

    def rounds_in_a_tenth_of_a_second(self, work):
        """Of its CPU time."""
        rounds, cpu_ns = self.progress(work)
        return wait_until(lambda: (now := self.progress(work))[1] > cpu_ns + 1e8 and now)[0] - rounds

    def until_windows(self, monitor):
        monitor.until(lambda record: WINDOWS in record.get("message", ""))

    def total_of(self, monitor, kind="call_total"):
        return self.balanced(monitor.stop()).one(kind, tid=None)


@variants()
class Windows(Rounds):
    def test_a_hot_function_runs_on_and_its_totals_are_lower_bounds(self):
        for method in self.methods:
            with self.subTest(method):
                work = self.busy_with("rounds", 0)
                monitor = self.attach(work, "tiny", "--probe", method, "--summary")
                self.until_windows(monitor)
                rounds = self.progress(work)[0]
                wait_until(lambda: self.progress(work)[0] > rounds + UNHINDERED_ROUNDS)
                total = self.total_of(monitor)
                work.kill()
                self.assertLess(total["probed_share"], 0.7)
                self.assertIsNone(total["scaled_entries"])
                self.assertIn("entries", total["estimated"])
                self.assertEqual(total["probed_share"], total["coverage"]["page-faults"])
                self.assertGreater(monitor.records.one("end")["estimated_target_cpu_s"], 0.2)

    def test_no_call_spans_a_gap(self):
        work = self.busy_with("rounds", 1000)
        monitor = self.attach(work, "tiny", "--until", "tiny", "--summary")
        self.until_windows(monitor)
        cpu_ns = self.progress(work)[1]
        wait_until(lambda: self.progress(work)[1] > cpu_ns + 5e8)
        total = self.total_of(monitor)
        # Each window leaves its last entry without an end, and a thread's entries each end the call before.
        self.assertGreater(total["abandoned"], 1)
        self.assertEqual(total["measured"], total["exits"] - total["abandoned"] - total["open"])


@variants(sanitized=False)
class Costs(Rounds):
    def test_the_kernel_ends_a_window_while_we_are_stopped(self):
        work = self.running("repeat", 10 ** 8)
        monitor = self.attach(work, "tiny", "--summary")
        monitor.suspend()
        self.go(work)
        self.assertEqual(0, work.wait(PATIENCE))  # With its probes that would take a quarter of an hour.
        monitor.resume()
        total = self.balanced(monitor.wait()).one("call_total", tid=None)
        self.assertLess(total["probed_share"], 1)
        self.assertIn(WINDOWS, monitor.records.notices())

    def test_switches_count_as_cost_though_calls_are_rare(self):
        work = self.busy_with("pingpong", 10_000)
        monitor = self.attach(work, "tiny", "--summary")
        self.until_windows(monitor)
        self.assertLess(self.total_of(monitor)["entries"], 1000)

    def test_a_loop_in_the_cache_line_of_a_breakpoint_counts_as_cost_on_amd(self):
        if "AuthenticAMD" not in Path("/proc/cpuinfo").read_text():
            self.skipTest("expected: only the breakpoints of AMD's CPUs slow the code beside them")
        work = self.busy_with("tight", 10 ** 7)
        for options in ([], ["--summary"]):
            with self.subTest(options):
                monitor = self.attach(work, "count_up", "--probe", "breakpoint", *options)
                self.until_windows(monitor)
                self.assertLess(self.total_of(monitor)["entries"], 1000)
                self.assertIn("in the cache line of a breakpoint", monitor.records.notices())

    def test_a_thread_pays_nothing_once_it_has_reached_the_limit(self):
        for method in self.methods:
            with self.subTest(method):
                work = self.busy_with("rounds", 0)
                code = self.code_of(work)
                monitor = self.attach(work, "tiny", "--probe", method, "--limit", 10, "--budget", "off")
                wait_until(lambda: self.code_of(work) == code
                           and self.rounds_in_a_tenth_of_a_second(work) > UNHINDERED_ROUNDS / 10)
                total = self.total_of(monitor)
                work.kill()
                self.assertEqual((10, None), (total["measured"], total["scaled_entries"]))
                self.assertIn("entries", total["estimated"])

    def test_a_command_pays_nothing_past_the_limit_either(self):
        records = self.calls("tiny", "--limit", 10, "--", self.called, "repeat", 10 ** 8)
        self.assertEqual(list(range(1, 11)), [call["n"] for call in records.of("call")])
        self.assertEqual(1, len(records.of("call_total", name="called")))

    def test_a_command_is_measured_in_full_unless_it_has_a_budget(self):
        total = self.calls("tiny", "--summary", "--", self.called, "repeat", 60_000).one("call_total", tid=None)
        self.assertEqual((60_000, 1, []), (total["entries"], total["probed_share"], total["estimated"]))
        self.assertIn(WINDOWS, self.calls("tiny", "--summary", "--budget", 10, "--", self.called, "repeat",
                                          10 ** 8).notices())


@variants(user=False, sanitized=False)
class Further(Rounds):
    def test_what_uprobes_cost_an_unwatched_thread_counts(self):
        work = self.busy_with("rounds", 0)
        monitor = self.monitor("calls", "tiny", "--probe", "uprobe", "-t", work.pid)
        self.until_windows(monitor)
        self.assertEqual(0, self.total_of(monitor)["entries"])

    def test_slices_keep_to_the_budget(self):
        monitor = self.monitor("--every", "task-clock=1ms", "--summary", "-p", self.busy_with("pingpong", 10_000).pid)
        self.until_windows(monitor)
        self.assertLess(self.total_of(monitor, "slice_total")["probed_share"], 1)

    def test_coverage_is_in_every_format_and_in_a_replay(self):
        live = self.run_pfmtop("calls", "tiny", "--summary", "--budget", 5, "--record", "run.db", "--", self.called,
                               "repeat", 10 ** 8).stdout
        self.assertRegex(live, r"windows cover (under 1|~[\d.]+)%.*\nentries >\d+ +exits >\d+ +measured \d+ ")
        self.assertRegex(live, r" >\S+s  WALL\n")
        self.assertEqual(live, self.run_pfmtop("replay", "run.db", "--view", "calls").stdout)
        table = self.run_pfmtop("replay", "run.db", "--view", "calls", "--format", "csv").stdout
        total = list(csv.DictReader(io.StringIO(table)))[-1]
        self.assertLess(float(total["probed_share"]), 0.7)
        self.assertIn("entries", total["estimated"].split())
        self.assertIn(f"page-faults={total['probed_share']}", total["coverage"])
