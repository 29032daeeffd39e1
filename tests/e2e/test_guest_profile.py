"""Sampling on real counters, on AArch64, and on whole CPUs, in the emulated machine."""
from guest import JSON, TURNS, GuestCase, as_user
from harness import Records
from profile_helpers import fields, share

PROFILE = f"{JSON} profile"
ONLINE = "/sys/devices/system/cpu/cpu1/online"


class GuestProfile(GuestCase):
    def test_cycles_overflow_and_restart(self):
        loop = f"-e cycles:u -c 100000 --stacks none -- ./workload 'loop {TURNS}'"
        drained, restarted, stopped, throttled = map(Records.parse, self.boot(
            f"{PROFILE} {loop}", f"{PROFILE} --on-full restart --buffer 4K --entries 7 {loop}",
            f"{PROFILE} --on-full stop --entries 7 {loop}",
            f"echo 2000 >/proc/sys/kernel/perf_event_max_sample_rate; {PROFILE} {loop}"))
        self.assertWithin(4 * TURNS / 100000, drained.one("profile_row", name="loop")["self"], 0.01)
        summary = restarted.one("profile")
        self.assertEqual((7, 7, 0, 0),
                         tuple(map(summary.get, ("smallest_batch", "largest_batch", "lost", "overshoot"))))
        self.assertGreater(summary["restarts"], 40)
        self.assertIn(summary["samples"] - 7 * summary["restarts"], range(8))
        self.assertEqual((7, 0), tuple(map(stopped.one("profile").get, ("samples", "restarts"))))
        self.assertGreater(throttled.one("profile")["throttled"], 0)
        self.assertIn("the kernel held samples back", throttled.notices())

    def test_a_process_that_starts_after_the_highest_rate_has_dropped_is_sampled(self):
        drop = "echo 250 >/proc/sys/kernel/perf_event_max_sample_rate"
        records = Records.parse(*self.boot(
            f"{PROFILE} -e cycles --stacks fp --on-full restart -- sh -c '{drop}; ./hot sort 400; true'"))
        self.assertNotIn("not sampled", records.notices())
        self.assertLessEqual(records.one("profile")["frequency"], 250)
        self.assertGreater(records.one("profile_row", name="sixty")["self"], 0)

    def test_whole_stacks_through_qsort_for_an_ordinary_user(self):
        output, annotated, signalled = self.boot(
            "echo 2 >/proc/sys/kernel/perf_event_paranoid; "
            + as_user(f"{PROFILE} -e cycles -c 75629 -- ./hot sort 600"),
            f"{PROFILE} -e cycles --function compare -- ./hot sort 200",
            f"{PROFILE} -e cycles -- ./hot signal 200")
        for name in ("on_signal", "interrupted", "main"):
            self.assertGreater(share(Records.parse(signalled), name, "total_pct"), 80)
        records = Records.parse(output)
        for name, expected in (("sixty", 60), ("thirty", 30), ("ten", 10)):
            self.assertAlmostEqual(expected, share(records, name), delta=3)
        self.assertGreater(records.one("profile")["whole_stacks_pct"], 97)
        for name in ("compare", "sort", "main"):
            self.assertGreater(share(records, name, "total_pct"), 97)
        self.assertRegex(max(Records.parse(annotated).of("profile_instruction"), key=lambda row: row["total"])["text"],
                         r"^bl .*sixty")

    def test_system_calls_have_the_names_and_errors_of_aarch64(self):
        records = Records.parse(*self.boot(f"{JSON} syscalls --budget off -o /tmp/calls -- sh -c "
                                           "\"./workload 'call 300' 'on other call 20'; cd /none\" 2>/dev/null; "
                                           "cat /tmp/calls"))
        records.one("syscall_total", name="getppid", errors=0, estimated=[])
        self.assertIn(records.one("syscall_total", name="getppid")["calls"], (320, 321))  # The shell may ask too.
        records.one("syscall_total", name="chdir", calls=1, errors_by_name={"ENOENT": 1})

    def test_without_a_target_each_cpu_is_sampled(self):
        work = "(until [ -e profiled ]; do ./hot sort 300; done) &"
        # The clock comes first: the slow interrupts of emulated cycles make the kernel lower its highest sample rate.
        # pfmtop is sampled too, and in the first second its own start can outdo the workload.
        plugged, everything, refused = self.boot(
            f"echo 0 >{ONLINE}; (sleep 0.3; echo 1 >{ONLINE}; sleep 0.6; ./workload 'pin 1' 'spin 200') & "
            f"{PROFILE} -e cpu-clock --stacks fp -C all -d 250ms -n 8 --by thread",
            f"{work} {PROFILE} --duration 4s; : >profiled; wait",
            as_user("./pfmtop profile -b -C 0; echo $?"), cpus=2)
        records = Records.parse(everything)
        self.assertEqual(("cycles", 2, 2), fields(records, "event", "cpus", "cpus_sampled"))
        self.assertEqual(0, records.one("end")["threads"])  # No engine for tasks was started.
        # The emulated CPUs take turns on one clock, so one that waits for the other in the kernel can outdo sixty().
        # And a sample that follows throttling can have the period of hundreds, so the rows are ranked by samples.
        first = max((row for row in records.of("profile_row") if row["module"] != "[kernel]"),
                    key=lambda row: row["self"])
        self.assertEqual(("sixty", "hot"), (first["name"], first["module"]))
        self.assertLess(sum(row["self"] for row in records.of("profile_row", module="[unknown]")), first["self"] / 10)
        self.assertWithin(*(share(records, name, "total_pct", module="hot") for name in ("compare", "sort")), 0.02)
        self.assertGreater(len(records.of("profile_row", module="[kernel]")), 5)
        self.assertRegex(refused, r"; .*\n1\n")
        self.assertWithin(200, Records.parse(plugged).one("profile_row", name="workload")["self"], 0.15)
