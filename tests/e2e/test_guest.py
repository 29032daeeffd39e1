"""In an emulated Arm machine: real hardware counters, a second kernel, and what would change a whole host."""
from guest import JSON, TURNS, GuestCase, as_user
from harness import Records


class Guest(GuestCase):
    def test_hardware_defaults_count_a_known_loop(self):
        loop = f"./workload 'on looper loop {TURNS}'"
        output, peer = self.boot(f"{JSON} -H --follow exact -- {loop}", f"perf stat -x, -e instructions {loop}")
        records = Records.parse(output)
        self.assertEqual(["task-clock", "cycles", "instructions", "page-faults", "context-switches", "rss",
                          "read-bytes", "write-bytes"],
                         [event["name"] for event in records.one("events")["events"]])
        self.assertIn("not counting cache-misses, branch-misses: this CPU or kernel has no such", records.notices())
        thread = records.one("thread_total", name="looper")
        self.assertWithin(2 * TURNS, thread["counts"]["instructions"], 0.02)
        self.assertAlmostEqual(0.5, thread["metrics"]["ipc"], delta=0.001)
        self.assertEqual({}, thread["coverage"])
        self.assertWithin(int(peer.split(",")[0]), records.one("process_total")["counts"]["instructions"], 0.02)

    def test_totals_do_not_use_a_hardware_counter_twice(self):
        """The PMU has six counters and a cycle counter; a second copy of any event would start multiplexing."""
        events = ["instructions" + ":u" * n for n in range(1, 7)]
        output, = self.boot(f"{JSON} -H -e cycles,{','.join(events)},faults -- ./workload 'churn 20' 'loop {TURNS}'")
        records = Records.parse(output)
        process = records.one("process_total")
        thread = records.one("thread_total", tid=process["pid"])
        self.assertEqual({}, thread["coverage"])
        for event in events:
            self.assertWithin(2 * TURNS, thread["counts"][event], 0.005)
        self.assertGreater(process["counts"]["faults"], 2000)
        self.assertNotIn("faults", process["coverage"])

    def test_multiplexed_counts_are_scaled_and_marked(self):
        events = ["instructions" + ":u" * n for n in range(1, 13)]
        # 10 ms is less than an event's wait for its turn, so many of those intervals have no figure for it.
        errors = {"1s": 0.01, "200ms": 0.01, "10ms": 0.1}
        runs = [f"{JSON} -d {interval} -e {','.join(events)} -- ./workload 'loop {5 * TURNS}'" for interval in errors]
        for output, error in zip(self.boot(*runs), errors.values()):
            total = Records.parse(output).one("process_total")
            for event in events:
                self.assertWithin(10 * TURNS, total["counts"][event], error)
                self.assertAlmostEqual(0.5, total["coverage"][event], delta=0.1)

    def test_each_paranoid_level_as_an_ordinary_user(self):
        def at(level, command):
            return f"echo {level} >/proc/sys/kernel/perf_event_paranoid; {as_user(command)}"
        run = f"{JSON} -- ./workload 'touch 3000' 'nap 20' 'loop {TURNS}'"
        *outputs, doctor = self.boot(at(1, run), at(2, run), at(3, run), at(3, "./pfmtop doctor"))
        allowed, narrowed, refused = map(Records.parse, outputs)
        for records in (allowed, narrowed, refused):
            self.assertIn(records.one("process_total")["counts"]["page-faults"], range(3000, 3200))
            self.assertGreaterEqual(records.one("process_total")["counts"]["context-switches"], 20)
        self.assertEqual(("user+kernel", "user"), (allowed.event("cycles")["scope"], narrowed.event("cycles")["scope"]))
        self.assertWithin(2 * TURNS, narrowed.one("process_total")["counts"]["instructions"], 0.02)
        self.assertEqual({"proc"}, {event["via"] for event in refused.one("events")["events"]})
        self.assertIn("perf_event_paranoid is 3", refused.notices())
        self.assertRegex(doctor, r"NO +counters .*\n +cause: +kernel.perf_event_paranoid is 3.*\n +remedy: .*sysctl")

    def test_the_doctor_s_verdict_at_each_paranoid_level(self):
        levels = (-1, 0, 1, 2, 3)
        tries = {"counters": "-e cpu-clock -- true", "hardware": "-e instructions -- true",
                 "kernel-mode": "-e instructions:k -- true", "cpus": "-C all -n 1"}
        script = "; ".join(["./pfmtop doctor --format json",
                            *(f"./pfmtop {words} >/dev/null 2>&1; echo $?" for words in tries.values())])
        outputs = self.boot(*(f"echo {level} >/proc/sys/kernel/perf_event_paranoid; {as_user(script)}"
                              for level in levels))
        for level, output in zip(levels, outputs):
            findings, statuses = output.splitlines()[:-len(tries)], output.splitlines()[-len(tries):]
            findings = Records.parse("\n".join(findings))
            for name, highest, status in zip(tries, (2, 2, 1, 0), statuses):
                finding = findings.one("capability", name=name)
                self.assertEqual((level <= highest, "0" if level <= highest else "1"), (finding["available"], status))
                self.assertIn("" if level <= highest else f"perf_event_paranoid is {level}", finding["cause"] or "")

    def test_a_cgroup_with_those_below_it_as_members_come_and_go(self):
        setup = """
            mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir -p app/inner; cd /payload
            member() { sh -c 'echo $$ >/sys/fs/cgroup/$0/cgroup.procs; exec ./workload "$@"' "$@"; }
            ./workload 'name outsider' 'sleep 9000' &
            member app 'name leaver' 'sleep 9000' &
            member app/inner 'name inner' 'sleep 1500' 'touch 2000' 'sleep 9000' &
            (sleep 2; pidof leaver >/sys/fs/cgroup/cgroup.procs; member app 'name later' 'sleep 9000') &
            sleep 0.5"""
        _, by_name, by_folder = self.boot(setup, f"{JSON} --cgroup /app -n 4",
                                          f"{JSON} --cgroup /sys/fs/cgroup/app/inner/ -n 1")
        records = Records.parse(by_name)
        self.assertCountEqual(["leaver", "inner", "later"], [r["name"] for r in records.of("process_total")])
        self.assertIn(records.one("process_total", name="inner")["counts"]["page-faults"], range(2000, 2010))
        self.assertFalse(records.one("process_total", name="leaver")["exited"])
        self.assertLess(len(records.of("process", name="leaver")), 4)
        self.assertEqual(["inner"], [r["name"] for r in Records.parse(by_folder).of("process")])

    def test_yama_withholds_the_system_call_and_the_doctor_says_so(self):
        doctor, = self.boot("echo 1 >/proc/sys/kernel/yama/ptrace_scope; " + as_user("./pfmtop doctor"))
        self.assertRegex(doctor, r"NO +blocked-in .*\n +cause: +kernel.yama.ptrace_scope is 1")
        self.assertRegex(doctor, "yes +follow-exact")

    def test_the_whole_machine_on_screen_with_hardware_columns(self):
        pauses = [""] * 8  # Loading the BPF programs takes this slow machine a second or two.
        screen = self.last_screen(f"./workload 'name looper' 'loop {100 * TURNS}' &", "", *pauses)
        screen.expect(r"no cache-misses, branch-misses; see pfmtop doctor\n.* IPC +RSS +RSS/s ")
        screen.expect(r"\d+ looper .* 0\.50 +\d+(\.\d+)?[KM] ")
        screen.expect(r"\d+ kthreadd ")
