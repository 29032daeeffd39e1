"""The figures that the kernel accounts without a counter are named and used as events are."""
from harness import Records, variants


@variants()
class Figures:
    def test_a_figure_is_counted_in_sets_and_formulas_and_replayed(self):
        (self.folder / "my.ini").write_text("[set mine]\nevents = wait-time\nmetric twice = 2 * Wait-Time\n")
        work = self.workload(prefix=[*self.as_user, "taskset", "-c", "0"])
        self.spawn(["taskset", "-c", "0", self.workload_path, "spin 60000"])
        monitor = self.monitor("--config", "my.ini", "-S", "mine", "--sort", "wait-time", "--record", "run.db",
                               "-d", "50ms", "-p", work.pid)
        monitor.next_interval()
        work("spin 100")
        records = monitor.stop()
        self.assertEqual("ns", records.event("wait-time")["unit"])
        total = records.one("process_total")
        self.assertGreater(total["wait_ns"], 1e7)
        self.assertEqual(total["wait_ns"], total["counts"]["wait-time"])
        self.assertEqual(2 * total["wait_ns"], total["metrics"]["twice"])
        self.assertEqual(total, self.run_json("replay", "run.db").one("process_total"))
        self.assertRefused(self.run_pfmtop("replay", "run.db", "-e", "cycles"), 1, "not in the recording")

    def test_the_catalog_finds_a_figure_by_its_description(self):
        found = Records.parse(self.run_pfmtop("events", "--format", "json", "waiting", "CPU").stdout)
        found.one("event", name="wait-time", source="proc", available=True, modifiers=[])

    def test_what_needs_a_counter_is_refused(self):
        for arguments, status, words in (("-e wait-time:u", 2, "leave out :u"), ("-e wiat-time", 2, "mean wait-time"),
                                         ("profile -e wait-time", 1, "only a counter gives samples"),
                                         ("--every wait-time=1ms", 1, "only a counter can end a slice")):
            with self.subTest(arguments):
                self.assertRefused(self.run_pfmtop(*arguments.split(), "--", "true"), status, words)

    def test_a_figure_is_unknown_for_single_slices(self):
        self.need_counters()
        records = self.run_json("--every", "task-clock=5ms", "-e", "wait-time", "--", self.workload_path, "spin 50")
        self.assertIn("not counting wait-time for single slices: it is read from /proc", records.notices())
        self.assertEqual({None}, {record["counts"]["wait-time"] for record in records.of("slice")})
