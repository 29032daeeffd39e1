"""Names, groups and live switching on the kernel's driver for a PMU with six counters and a cycle counter."""
import json

from guest import JSON, TURNS, GuestCase
from harness import Records

LOOP = f"./workload 'loop {5 * TURNS}'"
INSTRUCTIONS = 10 * TURNS


def copies(first, count):
    """Names that all count instructions in user mode."""
    return ["instructions" + ":u" * n for n in range(first, first + count)]


class GuestPmu(GuestCase):
    def test_every_spelling_counts_the_loop_as_perf_does(self):
        names = ["arm_ac57::INST_RETIRED:u", "inst_retired:uH", "r8:u", "armv8_pmuv3/inst_retired/u",
                 "cpu/event=0x8/u", "papi_tot_ins:u"]
        output, peer, listing = self.boot(f"{JSON} -H -e {','.join(names)},CYCLES:upp -- {LOOP}",
                                          f"perf stat -x, -e instructions:u {LOOP}",
                                          "./pfmtop events --format json --pmu arm_ac57 inst retired")
        thread = Records.parse(output).one("thread_total", name="workload")
        for name in names:
            self.assertWithin(INSTRUCTIONS, thread["counts"][name], 0.001)
            self.assertWithin(int(peer.split(",")[0]), thread["counts"][name], 0.0001)
        self.assertEqual({}, thread["coverage"])
        self.assertAlmostEqual(0.5, thread["metrics"]["ipc"], delta=0.0001)
        best = Records.parse(listing)[0]
        self.assertEqual(("arm_ac57::INST_RETIRED", True), (best["name"], best["available"]))

    def test_the_ipc_set(self):
        output, = self.boot(f"{JSON} -S ipc -- {LOOP}")
        metrics = Records.parse(output).one("process_total")["metrics"]
        for name, answer in {"ipc": 0.5, "cpi": 2, "ghz": 1}.items():
            self.assertWithin(answer, metrics[name], 0.01)

    def test_a_metric_s_events_run_together_when_counters_are_short(self):
        events = copies(1, 12)
        pairs = list(zip(events[:6], events[6:]))
        metrics = " ".join(f"-m 'm{n}={a} - {b}'" for n, (a, b) in enumerate(pairs))
        output, = self.boot(f"{JSON} -H -d 100ms -e {','.join(events)} {metrics} -- {LOOP}")
        records = Records.parse(output)
        busy = [record for record in records.of("thread", name="workload") if record["cpu_pct"] > 90]
        self.assertGreaterEqual(len(busy), 3)
        for record in busy:
            for n, (a, b) in enumerate(pairs):
                self.assertEqual((0, record["coverage"][a]), (record["metrics"][f"m{n}"], record["coverage"][b]))
                self.assertIn(f"m{n}", record["estimated"])
        for event in events:
            self.assertWithin(INSTRUCTIONS, records.one("thread_total", name="workload")["counts"][event], 0.01)

    def test_an_event_that_many_metrics_share_runs_with_each(self):
        shared, *others = copies(1, 12)
        metrics = " ".join(f"-m 'm{n}={other} - {shared}'" for n, other in enumerate(others))
        loop = f"./workload 'loop {8 * TURNS}'"  # On the only CPU, recording takes over a tenth of some intervals.
        output, replayed, table = self.boot(f"{JSON} -H -d 100ms -e {shared} {metrics} --record /tmp/r -- {loop}",
                                            f"{JSON} replay /tmp/r",
                                            f"./pfmtop --format csv -e {shared} {metrics} -- true")
        self.assertEqual(output.splitlines(), replayed.splitlines())
        records = Records.parse(output)
        self.assertEqual("", records.notices())
        self.assertEqual([shared, *others], [event["name"] for event in records.one("events")["events"]])
        self.assertEqual(1, table.splitlines()[0].split(",").count(shared))
        busy = [record for record in records.of("thread", name="workload") if record["cpu_pct"] > 90][:-1]
        self.assertGreaterEqual(len(busy), 3)
        for record in busy:
            self.assertEqual(([shared, *others], [0] * 11), (list(record["counts"]), list(record["metrics"].values())))
            self.assertGreater(len(set(record["counts"].values())), 1)  # Different groups see different times.

    def test_a_group_too_big_for_the_pmu_is_split_from_the_start(self):
        """The driver accepts seven events in a group, and then never runs it."""
        events = copies(1, 7)
        braced, summed = map(Records.parse, self.boot(f"{JSON} -e '{{{','.join(events)}}}' -- {LOOP}",
                                                      f"{JSON} -e cs -m 'sum={' + '.join(events)}' -- {LOOP}"))
        for event in events:
            self.assertWithin(INSTRUCTIONS, braced.one("process_total")["counts"][event], 0.01)
        self.assertIn("is split", braced.notices())
        self.assertWithin(7 * INSTRUCTIONS, summed.one("process_total")["metrics"]["sum"], 0.01)
        self.assertIn("the events of sum take turns", summed.notices())

    def test_a_group_that_loses_its_counters_is_split(self):
        events, pinned = copies(1, 4), ",".join(name + ":D" for name in copies(1, 4))
        output, = self.boot(f"""(sleep 0.3; exec ./pfmtop -C all -e {pinned} >/dev/null) &
                                {JSON} -H -d 100ms -e '{{{','.join(events)}}}' -- ./workload 'loop {15 * TURNS}'""")
        records = Records.parse(output)
        self.assertIn("got no turn on the counters and was split", records.notices())
        intervals = [record for record in records.of("thread", name="workload") if record["cpu_pct"] > 90]
        self.assertEqual({}, intervals[1]["coverage"])
        self.assertIn(None, [record["counts"][events[0]] for record in intervals])
        for event in events:
            self.assertAlmostEqual(0.5, intervals[-1]["coverage"][event], delta=0.1)
            self.assertWithin(intervals[-1]["cpu_pct"] * intervals[-1]["interval"] * 1e7 / 2,
                              intervals[-1]["counts"][event], 0.05)

    def test_an_event_keeps_its_count_as_it_moves_from_group_to_group(self):
        choices = "r8:u 'r8:u,cycles:u' '{r8:u,instructions}' 'r8:u;x=cycles / r8:u'"
        output, = self.boot(f"""./workload 'sleep 1000' 'loop {TURNS}' 'sleep 60000' & sleep 0.1
                                sleep 2 | ./switch_events 100 $! {choices}""")
        seen = json.loads(output.splitlines()[-1])
        self.assertEqual((0, seen["intervals"], True), (seen["descriptors"], seen["total"], seen["exact"]))
        self.assertWithin(2 * TURNS, seen["total"], 0.001)

    def test_a_native_event_and_a_formula_added_on_the_screen(self):
        screen = self.last_screen(f"./workload 'name looper' 'loop {100 * TURNS}' &", "-e cycles -p looper",
                                  r"einst ret\r", r"=x=cycles / r8\r")
        screen.expect(r"PID.* x +cycles/s +INST_RETIRED/s.*\n +\d+ looper .* 2\.00 +9\d\dM +4\d\dM")
