"""profile --wall, and --off-cpu without privilege, on threads that run and wait for known shares of their time."""
import csv

from harness import Case, paranoid_level, programs, variants, wait_until
from profile_helpers import Profiles, fields, parse_folded
from terminal import Terminal
from test_screen import Opens
from test_waits import Scenes

PLANTED_MS = {"compute_thirty": 30, "sleep_sixty": 60, "poll_forty": 40}


def own_shares(records, names):
    """The percentages among these functions alone, since a busy machine adds any amount of waiting for a CPU."""
    weights = {name: sum(row["own"] for row in records.of("profile_row", name=name)) for name in names}
    return {name: 100 * weight / max(sum(weights.values()), 1) for name, weight in weights.items()}


class WallProfiles(Scenes, Profiles):
    def planted(self, work, *arguments, names, **options):
        """A run whose shares are within 5 points of the planted ones. They are samples, so a longer run may follow."""
        runs = []
        whole = sum(PLANTED_MS[name] for name in names)

        def is_close():
            (self.folder / "run.db").unlink(missing_ok=True)
            runs.append(self.run_json("profile", *arguments, "-p", work.pid, "-d", "500ms", "--duration",
                                      2 << len(runs), **options))
            return all(abs(share - 100 * PLANTED_MS[name] / whole) <= 5
                       for name, share in own_shares(runs[-1], names).items())
        self.assertTrue(any(is_close() for _ in range(4)), [own_shares(run, names) for run in runs])
        return runs[-1]


@variants()
class WallTime(WallProfiles):
    def test_running_and_waiting_have_their_planted_shares_in_every_format(self):
        self.need_counters()
        work = self.stage("turns", "chain")
        self.settle(work.pid, "first", "second")
        records = self.planted(work, "--wall", "--record", "run.db", names=PLANTED_MS)
        self.assertEqual(("cpu-clock", True, True, False), fields(records, "event", "wall", "polls_waits", "off_cpu"))
        self.assertIn("own", records.one("profile")["estimated"])
        self.assertEqual(["running", "sleep", "poll", "lock outer_lock"],
                         [records.one("profile_row", name=name)["mostly_in"] for name in (*PLANTED_MS, "take_outer")])
        # Samples and waits have the very same frames.
        self.assertGreater(records.one("profile_row", name="play")["total"],
                           sum(records.one("profile_row", name=name)["own"] for name in PLANTED_MS))

        def replay(*arguments):
            return self.run_pfmtop("replay", "run.db", *arguments).stdout
        self.assertEqual(records.of("profile_row"), self.run_json("replay", "run.db").of("profile_row"))
        times = [row["self"] for row in self.run_json("replay", "run.db", "--by", "thread").of("profile_row")]
        self.assertEqual(5, len(times))
        self.assertWithin(max(times), min(times), 0.01)
        stacks = parse_folded(replay("--format", "folded"))
        self.assertWithin(sum(times), sum(stacks.values()), 0.001)
        self.assertIn(("first", "[lock outer_lock]"), {(stack[0], stack[-1]) for stack in stacks
                                                       if "take_outer" in stack})
        self.assertRegex(replay("-b"), r"OWN% +TOTAL% +TIME +FUNCTION +MOSTLY IN +MODULE\n(.*waiting]?\n)* *~.* "
                                       r"take_outer +lock outer_lock +waiting\n")
        row, = [row for row in csv.DictReader(replay("--format", "csv").splitlines()) if row["name"] == "take_both"]
        self.assertEqual("lock inner_lock", row["mostly_in"])


@variants(sanitized=False)
class BlockedTime(WallProfiles):
    def test_only_blocked_time_counts_and_the_own_function_comes_first(self):
        self.need_counters()
        work = self.stage("turns")
        records = self.planted(work, "--off-cpu", "--record", "run.db",
                               names=["sleep_sixty", "poll_forty"])
        is_polled = not self.privileged and paranoid_level() >= 2
        self.assertEqual((True, is_polled), fields(records, "off_cpu", "polls_waits"))
        self.assertEqual(not is_polled, bool(records.of("profile_row", module="[kernel]")))
        self.assertFalse(records.of("profile_row", name="[waiting for a CPU]"))
        self.assertLess(sum(row["own_pct"] for row in records.of("profile_row", name="compute_thirty")), 2)
        self.assertRegex(self.run_pfmtop("replay", "run.db", "-b").stdout,
                         r"MODULE\n(.*waiting]?\n)*.* sleep_sixty +u?sleep +waiting\n")


class WithoutPerf(WallProfiles, Case):
    def test_wall_time_adds_up_where_perf_is_refused(self):
        work = self.stage("turns")
        records = self.planted(work, "--wall", names=["sleep_sixty", "poll_forty"],
                               wrapper=[programs() / "refuse", "perf_event_open"])
        self.assertIn("the time on a CPU has no stacks", records.notices())
        waits = sum(records.one("profile_row", name=name)["own"] for name in ("sleep_sixty", "poll_forty"))
        self.assertLess(0.2 * waits, records.one("profile_row", name="[running, not sampled]")["self"])

    def test_a_function_of_processes_that_have_gone_has_one_row(self):
        def has_stacks():
            self.records = self.run_json("profile", "--off-cpu", "-d", "600ms", "--follow", "exact", "--", "sh", "-c",
                                         "sleep 0.4; sleep 0.4; sleep 0.4", wrapper=[programs() / "refuse",
                                                                                     "perf_event_open"])
            return self.records.of("profile_row", module="sleep")
        wait_until(has_stacks)
        rows = [(row["name"], row["module"]) for row in self.records.of("profile_row")]
        self.assertEqual(len(set(rows)), len(rows))
        self.assertFalse(self.records.of("profile_row", module="pfmtop"))


@variants(root=False)
class WallScreens(Scenes, Opens):
    def test_a_flame_graph_of_a_wait_live_and_in_a_replay(self):
        self.need_counters()
        work = self.stage("chain")
        self.settle(work.pid, "first", "second")
        in_flame = r"\[take_outer.*\n(.*\n)+.*\[\[lock outer_lock\]"
        screen = self.open("waits", "-p", work.pid, "--record", "run.db", height=30)
        screen.expect("outer_lock +take_outer")
        screen.expect("inner_lock +take_both")
        screen.answer("/", "outer_lock")
        screen.expect_selected("first ")
        screen.keys("f")
        screen.expect(r"> first (.*\n)+ wall time (.*\n)+.*" + in_flame)
        screen.expect("itself: take_outer in waiting")
        screen.back("THREADS +WALL%")
        screen.quit()
        screen = Terminal(self, [*self.as_user, self.pfmtop, "replay", "run.db"], height=30)
        screen.expect("take_both")
        screen.answer("/", "inner_lock")
        screen.expect_selected("second ")
        screen.keys("f")
        screen.expect(r"from the waits(.*\n)+.*\[take_both.*\n(.*\n)+.*\[\[lock inner_lock\]")
        screen.back("THREADS +WALL%")
        screen.quit()
