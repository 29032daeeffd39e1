"""Which processes and threads each kind of target covers, as they start, exec and exit."""
import os
import shutil
import signal
from pathlib import Path

from harness import (AS_NOBODY, NOBODY, PROMISED_ERROR, SESSIONS, children_of, state_of, variants, wait_for_state,
                     wait_until)

EVENTS = ("-e", "page-faults,task-clock")


@variants()
class Targets:
    def setUp(self):
        super().setUp()
        self.need_counters()

    def program_called(self, name):
        return shutil.copy(self.workload_path, self.folder / name)

    def test_several_ids_as_pidof_prints_them(self):
        one, two, three, _ = (self.workload() for _ in range(4))
        records = self.run_json("-n", "1", "-d", "10ms", "-p", f"{one.pid} {two.pid}\n",
                                "-p", f"{three.pid}, {one.pid}")
        self.assertCountEqual([one.pid, two.pid, three.pid], [r["pid"] for r in records.of("process")])

    def test_threads_by_id(self):
        work = self.workload()
        chosen = work.warm_thread("chosen")
        monitor = self.monitor("-d", "50ms", "-t", chosen, *EVENTS)
        for command in ("on other touch 50", "on chosen touch 321"):
            work(command)
        monitor.next_interval()
        self.assertEqual(321, sum(r["counts"]["page-faults"] for r in monitor.records.of("thread")))
        work("on chosen quit")
        records = monitor.wait()  # The run ends with its last thread.
        self.assertEqual({chosen}, {r["tid"] for r in records if "pid" in r})
        self.assertTrue(records.one("thread_total")["exited"])

    def test_new_threads_and_children_are_caught_long_before_the_next_refresh(self):
        work = self.workload()
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, *EVENTS)
        tid = work("on brief do sleep 300; touch 2000; tid")
        work("on brief quit")
        child = work("children 1 do name kid; sleep 300; touch 1500")
        records = monitor.stop()
        thread, process = records.one("thread_total", tid=tid), records.one("process_total", pid=child)
        self.assertEqual(("brief", "kid", True), (thread["name"], process["name"], process["exited"]))
        self.assertIn(thread["counts"]["page-faults"], range(2000, 2020))
        self.assertIn(process["counts"]["page-faults"], range(1500, 1560))
        self.assertLess(records.one("process_total", pid=work.pid)["counts"]["page-faults"], 2100)

    def test_daemons_that_a_command_starts_are_found(self):
        script = 'for i in 1 2 3 4 5 6 7 8; do ("$0" "name daemon" "sleep 500" &); done | cat'
        records = self.run_json(*EVENTS, "--", "sh", "-c", script, self.workload_path)
        self.assertEqual(8, len(records.of("process_total", name="daemon")))

    def test_children_that_were_missed_are_owned_up_to(self):
        work = self.workload()
        monitor = self.monitor("-d", "1h", "-p", work.pid, *EVENTS)
        monitor.suspend()
        work("children 3 touch 100")
        monitor.resume()
        self.assertEqual([None, None], list(monitor.stop().one("process_total", pid=None)["counts"].values()))

    def test_a_process_that_is_reaped_unseen_has_no_exact_total(self):
        inside = self.namespace()
        work = self.workload(prefix=[*inside, *self.as_user])
        pid = work("do sleep 30; tid")
        monitor, monitor_pid = self.monitor_inside(inside, *SESSIONS, "-d", "1h", *EVENTS)
        os.kill(monitor_pid, signal.SIGSTOP)
        wait_for_state(monitor_pid, "T")
        work("churn 50")
        work.finish()
        monitor.resume()
        os.kill(monitor_pid, signal.SIGCONT)
        total = monitor.stop(monitor_pid).one("process_total", pid=pid)
        for event, count in total["counts"].items():
            self.assertTrue(count is None or event in total["coverage"], total)

    def test_a_name_matches_present_and_later_processes(self):
        name = f"w{os.getpid()}-with-a-long-name"
        program = self.program_called(name)
        present, _ = self.workload(program), self.workload()
        monitor = self.monitor("-d", "1h", "-p", name, *EVENTS)
        later = self.workload(program)
        later("do sleep 500; touch 4000")
        later.finish()
        records = monitor.stop()
        self.assertCountEqual([present.pid, later.pid], [r["pid"] for r in records.of("process_total")])
        self.assertIn(records.one("process_total", pid=later.pid)["counts"]["page-faults"], range(4000, 4500))

    def test_a_name_that_matches_nothing_yet_is_waited_for(self):
        records = self.run_json("-n", "2", "-d", "10ms", "-p", f"absent{os.getpid()}")
        self.assertIn("waiting for one", records.notices())
        self.assertEqual([], records.of("process"))

    def test_the_run_ends_with_its_target(self):
        work = self.workload()
        monitor = self.monitor("-d", "1h", "-p", work.pid, *EVENTS)
        work("touch 900")
        work.process.kill()
        total = monitor.wait().one("process_total")
        self.assertEqual((0, True), (monitor.process.returncode, total["exited"]))
        self.assertIn(total["counts"]["page-faults"], range(900, 910))

    def test_a_process_outlives_its_main_thread(self):
        work = self.workload()
        monitor = self.monitor("-H", "-d", "50ms", "-p", work.pid, *EVENTS)
        work.tell("do start heir do sleep 100; end-thread")
        wait_until(lambda: state_of(work.pid) == "Z")
        monitor.until(lambda r: r.get("tid") == work.pid and r.get("state") == "X")
        monitor.next_interval()
        records = monitor.stop()
        self.assertFalse(records.one("process_total")["exited"])
        self.assertTrue(records.one("thread_total", tid=work.pid)["exited"])
        late = self.run_json("-H", "-n", "2", "-d", "10ms", "-p", work.pid)
        self.assertEqual([(1, "S")] * 2, [(r["threads"], r["state"]) for r in late.of("process")])

    def test_exec_by_another_thread_counts_nothing_twice(self):
        for stalled in (False, True):
            with self.subTest(stalled=stalled):
                self.exec_by_another_thread(stalled)

    def test_exec_by_another_thread_just_before_the_end_counts_nothing_twice(self):
        work = self.workload()
        work("on heir spin 200")
        monitor = self.monitor("-d", "1h", "-p", work.pid, *EVENTS)
        monitor.suspend()
        work("on heir exec")
        work.tell("exit 0")
        wait_until(lambda: state_of(work.pid) == "Z")
        monitor.resume()
        self.assertLess(monitor.wait().one("process_total")["counts"]["task-clock"], 100e6)

    def exec_by_another_thread(self, stalled):
        work = self.workload()
        work("on heir do touch 3000; spin 200")
        monitor = self.monitor("-H", "-d", "50ms", "-p", work.pid, *EVENTS)
        faults, cpu = work("usage faults"), work("usage cpu")
        if stalled:
            monitor.suspend()
        work("on heir exec")
        monitor.resume()
        monitor.next_interval()
        work("do touch 20000; spin 300")
        faults, cpu = work("usage faults") - faults, work("usage cpu") - cpu
        records = monitor.stop()
        total = records.one("process_total")
        self.assertWithin(faults, total["counts"]["page-faults"], 0.003)  # Only /proc has those that exec fills in.
        self.assertCpuTime(cpu, total["counts"]["task-clock"], 0.01)
        self.assertIn(records.one("thread_total", exited=False)["counts"]["page-faults"], range(20000, 20300))

    def test_follow_exact_passes_on_signals_and_stops(self):
        script = 'trap "echo got; exit 9" USR1; echo $$ >pid; while :; do sleep 0.01; done >/dev/null'
        monitor = self.monitor("--follow", "exact", "-d", "50ms", "--", "sh", "-c", script)
        pid = int(wait_until(lambda: (self.folder / "pid").exists() and (self.folder / "pid").read_text()))
        os.kill(pid, signal.SIGSTOP)
        monitor.until(lambda r: r.get("pid") == pid and r.get("state") in "tT" and r["cpu_pct"] == 0)
        os.kill(pid, signal.SIGUSR1)
        monitor.next_interval()
        self.assertIn(state_of(pid), "tT")
        os.kill(pid, signal.SIGCONT)
        self.assertEqual(9, monitor.wait().one("end")["exit_status"])

    def test_a_traced_command_goes_on_when_pfmtop_is_killed(self):
        monitor = self.monitor("--follow", "exact", "--", self.workload_path, "churn 1000000")
        pid, = children_of(monitor.process.pid)
        self.end_later(pid)
        monitor.process.kill()
        monitor.process.wait()
        status = Path(f"/proc/{pid}/status")
        self.assertIn("TracerPid:\t0\n", status.read_text())
        before = status.read_text().split("voluntary_ctxt_switches")[1]
        wait_until(lambda: status.read_text().split("voluntary_ctxt_switches")[1] != before)

    def test_the_whole_system_with_newcomers_and_short_threads(self):
        inside = self.namespace()
        old = self.workload(prefix=[*inside, *self.as_user])
        old_pid = old("do churn 2; usage cpu; tid")
        monitor, monitor_pid = self.monitor_inside(inside, *SESSIONS, "-H", "-d", "200ms", *EVENTS)
        new = self.workload(prefix=[*inside, *self.as_user])
        cpu, faults = old("usage cpu"), old("usage faults")
        new_pid = new("do touch 6000; tid")
        old("churn 300")
        cpu, faults = old("usage cpu") - cpu, old("usage faults") - faults
        monitor.next_interval()
        records = monitor.stop(monitor_pid)
        self.assertEqual("user+kernel", records.event("page-faults")["scope"])
        self.assertEqual("root", records.of("process", pid=1)[0]["user"])
        self.assertEqual(0, records.one("process_total", pid=1)["counts"]["page-faults"])
        total = records.one("process_total", pid=old_pid)["counts"]
        self.assertTotalsAddUp(cpu, faults, total)
        self.assertGreater(records.one("thread_total", pid=old_pid, tid=None)["counts"]["page-faults"], faults / 2)
        self.assertWithin(new("usage faults"), records.one("process_total", pid=new_pid)["counts"]["page-faults"],
                          PROMISED_ERROR)

    def test_one_user_s_processes(self):
        inside = self.namespace()
        theirs = self.workload(prefix=[*inside, *AS_NOBODY])("tid")
        joiner = self.workload(prefix=inside)
        monitor, monitor_pid = self.monitor_inside(inside, "-d", "50ms", "-u", NOBODY)
        monitor.next_interval()
        joined = joiner(f"do setuid {NOBODY}; tid")
        first = monitor.until(lambda record: record.get("pid") == joined)
        self.assertGreater(first["counts"].pop("rss"), 0)  # A level needs no earlier reading.
        self.assertEqual([None], list(set(first["counts"].values())))  # That interval was not measured.
        records = monitor.stop(monitor_pid)
        self.assertEqual({"nobody"}, {r["user"] for r in records.of("process")})
        self.assertEqual({theirs, joined}, {r["pid"] for r in records.of("process_total", name="workload")})

    def test_a_reused_id_is_another_process(self):
        inside = self.namespace()
        first = self.workload(prefix=[*inside, *self.as_user])
        pid = first("do name first; sleep 30; tid")
        monitor, monitor_pid = self.monitor_inside(inside, "-d", "1h", *EVENTS)
        os.kill(monitor_pid, signal.SIGSTOP)
        wait_for_state(monitor_pid, "T")
        first.finish()
        self.execute([*inside, "sh", "-c", f"echo {pid - 1} >/proc/sys/kernel/ns_last_pid"])  # The namespace's own.
        second = self.workload(prefix=[*inside, *self.as_user])
        self.assertEqual(pid, second("do name second; touch 2500; tid"))
        monitor.resume()  # nsenter stops with its child, and continues it.
        os.kill(monitor_pid, signal.SIGCONT)
        records = monitor.stop(monitor_pid)
        self.assertTrue(records.one("process_total", pid=pid, name="first")["exited"])
        self.assertGreater(records.one("process_total", pid=pid, name="second")["counts"]["page-faults"], 2500)
