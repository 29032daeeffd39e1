"""Single calls on real counters and on AArch64, in the emulated machine."""
from argument_helpers import NEVER_KNOWN, PLANTED, unknown_values
from guest import JSON, GuestCase, as_user
from harness import Records

CALLS = f"{JSON} calls"
OPEN = "echo 2 >/proc/sys/kernel/perf_event_paranoid; "


class GuestCalls(GuestCase):
    def test_instructions_are_right_to_within_four(self):
        count = "count_down -e instructions:u,cycles:u -m ipc=instructions:u/cycles:u"
        for output in self.boot(f"{CALLS} {count} --probe uprobe -- ./called count 30",
                                f"{CALLS} {count} --probe breakpoint -- ./called count 30",
                                OPEN + as_user(f"{CALLS} {count} -- ./called count 30")):
            calls = Records.parse(output).of("call")
            self.assertEqual(30, len(calls))
            for call in calls:
                self.assertAlmostEqual(2000 * call["n"] + 2, call["counts"]["instructions:u"], delta=4)
                self.assertAlmostEqual(0.5, call["metrics"]["ipc"], delta=0.01)

    def test_pairing_and_exits(self):
        touched, deep, leapt, forked, circled = map(Records.parse, self.boot(
            OPEN + as_user(f"{CALLS} touch -e faults -- ./called touch 100 2"),
            f"{CALLS} recurse -e faults --summary -- ./called recurse 300",
            f"{CALLS} leap -e faults --probe uprobe -- ./called leap 20",
            f"{CALLS} tiny -e faults --follow exact -- ./called multiply 10",
            f"{CALLS} circle -e instructions:u -- ./called circle 10"))
        self.assertEqual(2, circled.one("probe")["exit_probes"])
        self.assertEqual(list(range(1, 11)),
                         [round(call["counts"]["instructions:u"] / 2000, 2) for call in circled.of("call")])
        self.assertEqual(sorted(2 * [n % 50 for n in range(1, 101)]),
                         sorted(call["counts"]["faults"] for call in touched.of("call")))
        for records, expected in ((deep, (300, 0)), (leapt, (10, 10)), (forked, (30, 0))):
            self.assertEqual(expected, tuple(map(records.one("call_total", tid=None).get, ("measured", "abandoned"))))

    def test_arguments_and_stacks(self):
        arguments, slow = map(Records.parse, self.boot(
            f"{CALLS} {' '.join(PLANTED)} -e faults --args -- ./arguments",
            OPEN + as_user(f"{CALLS} handle -e faults --slower-than 250ms -- ./slow_calls 1")))
        self.assertLessEqual({name for name in unknown_values(arguments, PLANTED) if "rewritten" not in name},
                             NEVER_KNOWN - {"shifted.mixed.weight"})
        sleeps = slow.one("call", n=21)
        self.assertEqual(["main", "serve_commit", "handle"], sleeps["stack"][-3:])
        self.assertEqual(("blocked", ["handle", "flush_log"]),
                         (sleeps["places"][0]["state"], sleeps["places"][0]["stack"][:2]))

    def test_events_beyond_the_counters_are_unknown_and_no_call_is_missed(self):
        events = ["instructions" + ":u" * n for n in range(1, 9)]
        output, = self.boot(f"{CALLS} count_down -e {','.join(events)} -- ./called count 10")
        records = Records.parse(output)
        self.assertEqual([2] * 10, [list(call["counts"].values()).count(None) for call in records.of("call")])
        self.assertIn(f"not counting {events[6]}, {events[7]} for single calls", records.notices())

    def test_slices_of_cycles(self):
        output, = self.boot(f"{JSON} --every cycles:u=1e6 -e instructions:u -- ./workload 'sleep 500' 'loop 5000000'")
        slices = Records.parse(output).of("slice")
        self.assertEqual(20, len(slices))
        for row in slices:
            self.assertWithin(1e6, row["counts"]["cycles:u"], 0.005)
            self.assertWithin(5e5, row["counts"]["instructions:u"], 0.005)
