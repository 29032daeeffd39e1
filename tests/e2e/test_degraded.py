"""Without a PMU, privilege, descriptors or locked memory, pfmtop works, says what is missing and shows no false 0."""
import os
import shutil

from harness import AS_NOBODY, EXPECTED_SKIP, Records, alone, paranoid_level, programs, variants


def refusing(call):
    return [programs() / "refuse", call]


class Doctor:
    def doctor(self, wrapper=()):
        done = self.run_pfmtop("doctor", "--format", "json", wrapper=wrapper)
        self.assertEqual(0, done.returncode)
        findings = {record["name"]: record for record in Records.parse(done.stdout)}
        for finding in findings.values():
            self.assertEqual(finding["available"], not finding["cause"] and not finding["remedy"], finding)
            self.assertEqual(finding["available"], not (finding["cause"] and finding["remedy"]), finding)
        return findings


@variants()
class Degraded(Doctor):
    def test_the_doctor_agrees_with_what_happens(self):
        self.need_counters()
        findings = self.doctor()
        self.assertTrue(findings["counters"]["available"])
        self.assertEqual(self.privileged, findings["other-users"]["available"])
        self.assertEqual(self.privileged or paranoid_level() < 2, findings["kernel-mode"]["available"])
        counts_cycles = self.run_pfmtop("-e", "cycles", "--", "true").returncode == 0
        self.assertEqual(counts_cycles, findings["hardware"]["available"])
        self.assertEqual(self.run_pfmtop("profile", "--", "true").returncode == 0, findings["samples"]["available"])
        self.assertNotEqual(self.run_json("profile", "--off-cpu", "--", "true").one("profile")["polls_waits"],
                            findings["off-cpu"]["available"])
        text = self.run_pfmtop("doctor").stdout
        self.assertEqual(sum(not finding["available"] for finding in findings.values()), text.count("remedy:"))

    def test_without_a_pmu_the_defaults_fall_back_and_a_named_event_is_refused(self):
        self.need_counters()
        if self.doctor()["hardware"]["available"]:
            self.skipTest(EXPECTED_SKIP + "this machine has a PMU")
        records = self.run_json("--", "true")
        self.assertEqual(["task-clock", "page-faults", "context-switches", "rss", "read-bytes", "write-bytes"],
                         list(records.one("process_total")["counts"]))
        self.assertRegex(records.notices(), "not counting cycles, instructions.*no PMU")
        self.assertRefused(self.run_pfmtop("-e", "cycles", "--", "true"), 1, "cannot count cycles", "no PMU")

    def test_with_perf_event_open_refused_the_figures_come_from_proc(self):
        work = self.workload()
        work("do churn 2; usage cpu")
        tid = work.warm_thread("toucher")
        monitor = self.monitor("-H", "-d", "100ms", "-p", work.pid, wrapper=refusing("perf_event_open"))
        cpu, faults = work("usage cpu"), work("usage faults")
        work("do on toucher touch 1234; churn 300")
        cpu, faults = work("usage cpu") - cpu, work("usage faults") - faults
        records = monitor.stop()
        self.assertIn("seccomp", records.notices())
        self.assertEqual({("proc", "user+kernel")}, {(e["via"], e["scope"]) for e in records.one("events")["events"]})
        self.assertEqual(1234, records.one("thread_total", tid=tid)["counts"]["page-faults"])
        self.assertTotalsAddUp(cpu, faults, records.one("process_total")["counts"])
        self.assertEqual(0, records.one("end")["threads_counted"])

    def test_without_counters_a_vanished_thread_s_last_stretch_is_unknown(self):
        work = self.workload()
        tid = work.warm_thread("leaver")
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, wrapper=refusing("perf_event_open"))
        work("do on leaver touch 800; on leaver quit; sleep 50")
        records = monitor.stop()
        self.assertIsNone(records.one("thread_total", tid=tid)["counts"]["page-faults"])
        self.assertGreaterEqual(records.one("thread_total", tid=None)["counts"]["page-faults"], 800)

    def test_without_counters_a_command_s_descendants_still_add_up(self):
        records = self.run_json("--", self.workload_path, "children 50 touch 1000", wrapper=refusing("perf_event_open"))
        self.assertIn(sum(r["counts"]["page-faults"] or 0 for r in records.of("process_total")), range(50000, 52500))

    def test_refusals_name_the_filter(self):
        no_perf, no_ptrace = refusing("perf_event_open"), refusing("ptrace")
        self.assertRefused(self.run_pfmtop("-e", "cpu-clock", "--", "true", wrapper=no_perf), 1, "seccomp")
        self.assertIn("seccomp", self.doctor(no_perf)["counters"]["cause"])
        self.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # The leak checker needs ptrace itself.
        self.assertRefused(self.run_pfmtop("--follow", "exact", "--", "touch", "ran", wrapper=no_ptrace), 1, "--follow")
        self.assertFalse((self.folder / "ran").exists())
        self.assertFalse(self.doctor(no_ptrace)["follow-exact"]["available"])

    def test_out_of_descriptors_every_thread_is_still_listed(self):
        self.need_counters()
        work = self.workload()
        work("sleepers 60")
        last = work.warm_thread("last")
        monitor = self.monitor("-H", "-d", "50ms", "-p", work.pid, "-e", "task-clock,cpu-clock",
                               wrapper=["prlimit", "--nofile=64:64"])
        work("on last spin 100")
        work("start last spin 0")
        monitor.until(lambda record: record.get("tid") == last and record["counts"]["cpu-clock"])
        records = monitor.stop()
        self.assertRegex(records.notices(), "some threads have no counters.*ulimit")
        self.assertEqual(62, records.one("end")["threads"])
        self.assertIn(records.one("end")["threads_counted"], range(1, 30))
        total = records.one("thread_total", tid=last)
        self.assertIn("cpu-clock", total["coverage"])
        self.assertGreater(total["counts"]["task-clock"], 100e6)
        self.assertIn("cpu-clock", records.one("process_total")["coverage"])


@variants(root=False)
class Unprivileged(Doctor):
    def test_an_event_that_would_read_0_is_refused(self):
        self.need_counters()
        self.assertRefused(self.run_pfmtop("-e", "context-switches:u", "--", "true"), 1, "always 0")
        if paranoid_level() == 2:
            for event in ("page-faults:k", "cgroup-switches"):
                self.assertRefused(self.run_pfmtop("-e", event, "--", "true"), 1, "perf_event_paranoid is 2")
            both = self.run_json("-e", "page-faults:u:k", "--", "true").event("page-faults:u:k")
            self.assertEqual(("user+kernel", "proc"), (both["scope"], both["via"]))

    def test_another_user_s_process(self):
        self.need_root()
        self.need_counters()
        work = self.workload(prefix=[])
        tid = work.warm_thread("theirs")
        self.assertRefused(self.run_pfmtop("-e", "cpu-clock", "-p", work.pid), 1, "another user")
        monitor = self.monitor("-H", "-d", "50ms", "-p", work.pid)
        work("on theirs touch 654")
        records = monitor.stop()
        self.assertIn("another user", records.notices())
        self.assertEqual(654, records.one("thread_total", tid=tid)["counts"]["page-faults"])

    def test_among_our_own_another_user_s_counters_are_unknown(self):
        self.need_root()
        self.need_counters()
        theirs, ours = self.workload(prefix=[]), self.workload()
        records = self.run_json("-n", "2", "-d", "10ms", "-p", f"{theirs.pid},{ours.pid}", "-e", "faults:u,faults")
        self.assertIsNone(records.one("process_total", pid=theirs.pid)["counts"]["faults:u"])
        for record in records.of("process") + records.of("process_total"):
            self.assertEqual(record["pid"] == theirs.pid, record["counts"]["faults:u"] is None)
            self.assertIsNotNone(record["counts"]["faults"])
        self.assertIn("some threads have no counters", records.notices())

    @alone  # It uses up the user's locked memory.
    def test_out_of_locked_memory_figures_stay_exact(self):
        self.need_counters()
        work = self.workload()
        work(f"sleepers {70 * os.cpu_count()}")  # Each takes two pages, and the allowance is 129 for each CPU.
        last = work.warm_thread("last")
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, "-e", "faults", wrapper=["prlimit", "--memlock=0:0"])
        work("on last touch 432")
        child = work("on last children 1 sleep 300")
        records = monitor.stop()
        self.assertIn("locked memory", records.notices())
        self.assertIn(records.one("thread_total", tid=last)["counts"]["faults"], range(432, 460))
        self.assertTrue(records.one("process_total", pid=child)["exited"])

    def test_hidepid(self):
        inside = self.namespace()
        self.execute([*inside, "mount", "-t", "proc", "-o", "hidepid=2", "proc", "/proc"])
        run = [*inside, *AS_NOBODY, self.pfmtop]
        records = Records.parse(self.execute([*run, "--format", "json", "-n", "1", "-d", "10ms"]).stdout)
        self.assertIn("hidepid", records.notices())
        self.assertEqual(["pfmtop"], [record["name"] for record in records.of("process")])
        self.assertRefused(self.execute([*run, "-p", "1"]), 1, "hidepid")

    def test_proc_of_another_namespace_is_refused(self):
        self.need_root()
        self.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # The leak checker needs /proc itself.
        self.assertRefused(self.execute(["unshare", "--pid", "--fork", *AS_NOBODY, self.pfmtop, "-n", "1"]), 1, "/proc")


@variants()
class Setuid:
    def setuid_program(self):
        self.need_root()
        self.need_counters()
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest(EXPECTED_SKIP + "the temporary folder is mounted nosuid")
        program = shutil.copy(self.workload_path, self.folder / "raised")
        os.chown(program, 65533, 65533)  # Nobody's, so that the test leaves no way to gain anything.
        os.chmod(program, 0o4755)
        return program

    def test_a_setuid_descendant_does_not_hide_the_rest_of_the_tree(self):
        script = f'{self.setuid_program()} "sleep 200" "touch 30000"; "$0" "children 500 touch 100"'
        records = self.run_json("-e", "faults", "--", "sh", "-c", script, self.workload_path)
        if self.privileged:
            self.assertGreater(sum(row["counts"]["faults"] or 0 for row in records.of("process_total")), 80000)
        else:
            raised = records.one("process_total", name="raised")
            self.assertTrue(raised["counts"]["faults"] is None or "faults" in raised["coverage"], raised)

    def test_counters_that_an_exec_removes_are_reopened_or_unknown(self):
        program = self.setuid_program()
        work = self.workload(prefix=AS_NOBODY)
        monitor = self.monitor("-H", "-d", "50ms", "-p", work.pid, "-e", "faults:u,task-clock")
        work(f"exec {program}")
        monitor.next_interval()
        seen = len(monitor.records)
        work("do touch 3000; spin 100")
        later = Records(monitor.stop()[seen:])
        self.assertFalse(later.one("process_total")["exited"])
        for kind in ("process", "thread"):
            faults = [r["counts"]["faults:u"] for r in later.of(kind, name="raised") if r["cpu_pct"] > 0]
            if self.privileged:
                self.assertIn(sum(faults), range(3000, 3020))
            else:
                self.assertEqual({None}, set(faults))
        self.assertGreater(later.one("process_total")["counts"]["task-clock"], 100e6)
