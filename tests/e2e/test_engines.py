"""Both engines against the same known answers, and what only the BPF engine can do. All in a PID namespace."""
import contextlib
import os
import select
import signal
import sys
import time
from pathlib import Path

from harness import (AS_NOBODY, EXPECTED_SKIP, FAVOURED, HAS_BPF, NOBODY, PATIENCE, WITH_TRACEFS, Records,
                     children_of, descriptors_of, programs, state_of, threads_of, variants, wait_for_poll,
                     wait_for_state, wait_until)
from test_screen import Opens

ENGINES = ("sessions", "bpf")
EVENTS = ("-e", "task-clock,page-faults,context-switches,page-faults:u,user-time,system-time,write-bytes,rss")
# The kernel lets SIGTSTP stop only a process group that has a parent in its session.
AS_JOB = [sys.executable, "-Sc", "import os, sys; os.setpgid(0, 0); os.execv(sys.argv[1], sys.argv[1:])"]
TAIL_NS = 2e6  # What a workload uses to answer, around the two moments at which it reads its own CPU time.


def sum_of(rows, event):
    return sum(row["counts"][event] or 0 for row in rows)


@variants(user=False)
class Engines(Opens):
    def setUp(self):
        super().setUp()
        if not HAS_BPF:
            self.skipTest(EXPECTED_SKIP + "pfmtop is built without the BPF engine")
        self.inside = self.namespace()

    def start(self, engine, *arguments, interval="100ms"):
        self.watcher, self.ours = self.monitor_inside([*self.inside, *AS_JOB], "--engine", engine, "-H", "-d", interval,
                                                      *arguments)
        return self.watcher

    def finish(self):
        return self.watcher.stop(self.ours)

    def stop_by(self, stop):
        os.kill(self.ours, stop)
        wait_for_state(self.ours, "T")

    def go_on(self):
        self.watcher.resume()  # nsenter stops with its child.
        os.kill(self.ours, signal.SIGCONT)

    def idle_workload(self, *commands):
        """A workload in the namespace whose code is faulted in, and its id there."""
        work = self.workload(prefix=self.inside)
        for command in (*commands, "do touch 1; spin 1; nap 1; usage switches; usage faults; usage cpu"):
            work(command)
        pid = work("tid")
        wait_for_state(children_of(work.pid)[0], "S")
        return work, pid

    @staticmethod
    def churn(work, threads):
        """A thread is still exiting once it has been joined. In the real-time class, nothing takes its CPU by then."""
        outer, = children_of(work.pid)
        with contextlib.suppress(PermissionError):  # A cgroup may have no real-time share.
            os.sched_setscheduler(outer, os.SCHED_FIFO, os.sched_param(1))
        work(f"churn {threads}")
        os.sched_setscheduler(outer, os.SCHED_OTHER, os.sched_param(0))

    def test_both_give_the_known_answers(self):
        for engine in ENGINES:
            with self.subTest(engine):
                work, pid = self.idle_workload(*["on helper do touch 1; spin 1; nap 1"] * 2)
                tid = work("on helper tid")
                self.start(engine, "--budget", "off", *EVENTS)
                self.assertEqual(engine == "bpf", descriptors_of(self.ours, "bpf") > 0)
                cpu_ns = work("usage cpu")
                work("on helper do touch 3000; nap 20; spin 150")
                work("hold 2000")
                cpu_ns = work("usage cpu") - cpu_ns
                records = self.finish()
                row = records.one("thread_total", tid=tid, name="helper")
                helper = row["counts"]
                self.assertLessEqual({*row["coverage"]}, {"user-time", "system-time"})  # Those come in steps.
                self.assertEqual((3000, 3000), (helper["page-faults"], helper["page-faults:u"]))
                self.assertGreater(helper["context-switches"], 20)
                total = records.one("process_total", pid=pid, exited=False)["counts"]
                self.assertAlmostEqual(cpu_ns, total["task-clock"], delta=TAIL_NS)
                self.assertAlmostEqual(cpu_ns, total["user-time"] + total["system-time"], delta=25e6)
                self.assertEqual(0, total["write-bytes"])
                sizes = [row["counts"]["rss"] for row in records.of("process", pid=pid)]
                self.assertGreater(sizes[-1], 2000 * os.sysconf("SC_PAGESIZE"))
                self.assertEqual({"sleep", "workload", "pfmtop"}, {row["name"] for row in records.of("process_total")})
                work.finish()

    def test_both_show_threads_that_keep_or_wait_for_a_cpu_in_every_interval(self):
        work, pid = self.idle_workload()
        rivals = [work(f"on {name} do pin; tid") for name in "ab"]
        for name in "ab":
            work(f"start {name} spin 0")
        outer = children_of(work.pid)[0]
        wait_until(lambda: sum(state_of(outer, tid) == "R" for tid in os.listdir(f"/proc/{outer}/task")) == 2)
        for engine in ENGINES:
            with self.subTest(engine):
                done = self.execute([*self.inside, *FAVOURED, self.pfmtop, "--format=json", "--engine", engine, "-H",
                                     "-n4", "-d.1"])
                for tid in rivals:
                    total = Records.parse(done.stdout).one("thread_total", tid=tid)
                    self.assertGreater(total["wait_ns"], total["cpu_ns"] / 2)
                    self.assertLess(total["blocked_ns"], 20e6 + self.stolen_ns(400e6))

    def test_both_count_nothing_twice_after_an_exec_by_another_thread(self):
        for engine in ENGINES:
            with self.subTest(engine):
                work, pid = self.idle_workload("on heir do touch 3000; spin 100")
                self.start(engine, *EVENTS).next_interval()
                faults = work("usage faults")
                work("on heir exec")
                self.watcher.next_interval()
                faults = work("do touch 2000; usage faults") - faults
                records = self.finish()
                self.assertEqual(faults, records.one("process_total", pid=pid, exited=False)["counts"]["page-faults"])
                self.assertLess(records.one("process_total", pid=pid)["cpu_ns"], 80e6)
                self.assertGreaterEqual(sum_of(records.of("thread_total", tid=pid), "page-faults"), 2000)
                work.finish()

    def test_every_short_process_is_counted_by_name_also_if_all_have_the_same_id(self):
        work, pid = self.idle_workload(f"setuid {NOBODY}")
        self.start("bpf", *EVENTS, "--budget", "off")
        work("children 300 do name brief; touch 20; spin 3")
        script = 'for i in 1 2 3; do echo 999 >/proc/sys/kernel/ns_last_pid; "$0" "touch ${i}000"; done'
        self.execute([*self.inside, "sh", "-c", script, self.workload_path])
        self.watcher.next_interval()
        records = self.finish()
        brief = records.of("process_total", name="brief", exited=True, coverage={})
        self.assertEqual(300, len(brief))
        self.assertWithin(work("usage children"), sum_of(brief, "task-clock"), 0.02)
        self.assertEqual(work("usage children-faults"), sum_of(brief, "page-faults"))
        self.assertEqual([], [row for row in brief
                              if not 20 <= row["counts"]["page-faults:u"] <= row["counts"]["page-faults"]])
        self.assertEqual({"nobody"}, {row["user"] for row in records.of("process", name="brief")})
        self.assertEqual([1, 2, 3], sorted(row["counts"]["page-faults:u"] // 1000
                                           for row in records.of("process_total", pid=1000)))
        self.assertEqual([], records.of("process_total", pid=None))

    def assertNothingIsLost(self, stop, children):
        """Threads and processes come and go while pfmtop is stopped. Returns the row at the top."""
        work, pid = self.idle_workload("churn 2", "children 1 tid")
        leaver, leaver_pid = self.idle_workload("spin 50")
        self.start("bpf", *EVENTS, interval="1h")
        before = work("usage faults"), work("usage children-faults"), work("usage children")
        self.stop_by(stop)
        self.hooks_while_stopped = descriptors_of(self.ours, "bpf_link") + descriptors_of(self.ours, "bpf-link")
        work(f"children {children} touch 2")
        self.churn(work, 20)
        leaver.finish()
        self.go_on()
        children_faults, children_ns = work("usage children-faults") - before[1], work("usage children") - before[2]
        work("usage faults")  # After a fork, the first answer can itself fault, later than its reading.
        faults = work("usage faults") - before[0]
        records = self.finish()
        self.assertTrue(records.one("process_total", pid=leaver_pid)["exited"])
        self.assertEqual(faults, records.one("process_total", pid=pid)["counts"]["page-faults"])
        self.assertGreaterEqual(records.one("thread_total", pid=pid, tid=None)["counts"]["page-faults"], 2000)
        rest = records.one("process_total", pid=None)
        short = [rest, *(row for row in records.of("process_total", name="workload") if row["pid"] > leaver_pid)]
        self.assertIsNone(rest["counts"]["page-faults:u"])
        return records, sum_of(short, "page-faults") / children_faults, sum_of(short, "task-clock") / children_ns

    def test_what_finds_the_ring_full_is_unattributed_and_not_lost(self):
        records, faults, cpu = self.assertNothingIsLost(signal.SIGSTOP, 3000)
        self.assertAlmostEqual(1, faults, delta=0.001)
        self.assertGreater(cpu, 0.99)
        self.assertIn("tasks exited faster than pfmtop could list them", records.notices())
        has_arrival_hook = b"btf_trace_sched_exit_tp" in Path("/sys/kernel/btf/vmlinux").read_bytes()
        self.assertEqual(3 + has_arrival_hook, self.hooks_while_stopped)

    def test_ctrl_z_detaches_the_hooks_and_what_happens_meanwhile_is_recovered(self):
        records, faults, cpu = self.assertNothingIsLost(signal.SIGTSTP, 100)
        self.assertAlmostEqual(1, faults, delta=0.001)
        self.assertGreater(cpu, 0.99)
        self.assertEqual("", records.notices())
        self.assertEqual(1, self.hooks_while_stopped)  # The iterator, which runs only when it is read.

    def test_a_stream_of_brief_threads_is_summed_and_others_still_get_rows(self):
        for budget in ("2", "off"):
            with self.subTest(budget):
                work, pid = self.idle_workload("flicker 10")
                self.start("bpf", "--budget", budget, *EVENTS, interval="1h")
                before = [work(f"usage {what}") for what in ("faults", "cpu")]
                # In parts, so that the ring holds them all even if pfmtop gets no CPU in between.
                for _ in range(6):
                    work("flicker 500")
                    wait_for_poll(self.ours, "pfmtop-collect")
                stayer = work("on stayer tid")
                work("churn 1")
                wait_until(lambda: len(threads_of(children_of(work.pid)[0])) == 2)  # A joined thread is still exiting.
                after = [work(f"usage {what}") for what in ("faults", "cpu")]
                records = self.finish()
                total, rows = records.one("process_total", pid=pid), records.of("thread_total", pid=pid)
                self.assertAlmostEqual(after[0] - before[0], total["counts"]["page-faults"], delta=3)
                # The kernel leaves the last microseconds of each thread out of its process's time.
                self.assertTrue(-TAIL_NS < total["counts"]["task-clock"] - (after[1] - before[1]) < 3000 * 20e3, total)
                for event in ("task-clock", "page-faults", "context-switches"):
                    self.assertEqual(total["counts"][event], sum_of(rows, event))
                self.assertGreater(total["counts"]["context-switches"], 3000)
                self.assertEqual(1, sum(row["tid"] == stayer and row["name"] == "stayer" for row in rows))
                self.assertEqual(1, sum(row["counts"]["page-faults"] >= 100 and bool(row["tid"]) for row in rows))
                self.assertNotIn("exited faster", records.notices())
                if budget == "off":
                    self.assertEqual(3003, len(rows))
                else:
                    self.assertLess(len(rows), 1100)
                    self.assertIn("page-faults:u", total["coverage"])

    def test_a_brief_thread_that_lives_as_an_interval_ends_is_counted_once_and_exactly(self):
        work, pid = self.idle_workload("flicker 10")
        self.start("bpf", "-e", "task-clock,page-faults", interval="50ms")
        work("flicker 20000")
        wait_until(lambda: len(threads_of(children_of(work.pid)[0])) == 1)
        records = self.finish()
        self.assertEqual([], [row for row in records.of("thread", pid=pid) if None in row["counts"].values()])
        self.assertEqual({}, records.one("process_total", pid=pid)["coverage"])

    def test_a_thread_that_loses_its_cpu_at_the_very_end_of_its_exit_is_counted(self):
        work, pid = self.idle_workload("flicker 10")
        outer, = children_of(work.pid)
        self.start("bpf", *EVENTS, interval="1h")
        for _ in range(2):  # From here on, the process's new threads are not reported when they first run.
            work("flicker 500")
            wait_for_poll(self.ours, "pfmtop-collect")
        wait_until(lambda: threads_of(outer) == [outer])
        tid = work("on leaver do touch 1000; spin 3; tid")
        leaver, = set(threads_of(outer)) - {outer}
        try:
            released = os.pidfd_open(leaver, os.O_EXCL)  # That is PIDFD_THREAD.
        except OSError:
            self.skipTest(EXPECTED_SKIP + "a thread has no pidfd before Linux 6.9")
        self.addCleanup(os.close, released)
        self.addCleanup(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        # The kernel wakes this test as it releases the thread's id. The test takes its CPU, and keeps it to the end.
        cpu = min(os.sched_getaffinity(0))
        os.sched_setscheduler(leaver, os.SCHED_IDLE, os.sched_param(0))
        for task in (0, leaver):
            os.sched_setaffinity(task, {cpu})
        hangup = select.poll()
        hangup.register(released, select.POLLHUP)
        work.tell("start leaver end-thread")
        self.assertTrue(hangup.poll(PATIENCE * 1000))
        os.kill(self.ours, signal.SIGINT)
        until = time.monotonic() + 0.1
        while time.monotonic() < until:
            pass
        row = self.watcher.wait().one("thread_total", pid=pid, tid=tid)
        self.assertGreaterEqual(row["counts"]["page-faults"], 1000)

    def test_waits_for_io_are_known_without_delay_accounting(self):
        work, pid = self.idle_workload()
        self.start("bpf", "-e", "io-wait-time,write-bytes")
        work("nap 20")
        done = self.execute([*self.inside, "dd", "if=/dev/zero", "of=data", "bs=64k", "count=200", "oflag=direct"])
        records = self.finish()
        self.assertEqual(0, records.one("process_total", pid=pid)["counts"]["io-wait-time"])
        writer = records.one("thread_total", name="dd", coverage={})
        if done.returncode or not writer["counts"]["write-bytes"]:
            self.skipTest(EXPECTED_SKIP + "the tests' folder is on no disk")
        self.assertWithin(200 << 16, writer["counts"]["write-bytes"], 0.02)
        self.assertTrue(0 < writer["counts"]["io-wait-time"] <= writer["blocked_ns"] + 1e6, writer)

    def test_a_thread_that_switches_often_has_its_counters_read_only_now_and_then(self):
        game = self.spawn([*self.inside, programs() / "crowd", "ping-pong"], stdin=-1)
        game.stdout.readline()
        self.start("bpf", "-e", "task-clock,context-switches,page-faults:u", interval="1h")
        game.stdin.write(b"50000\n")
        game.stdin.flush()
        game.stdout.readline()
        records = self.finish()
        total = records.one("process_total", name="crowd")
        self.assertGreaterEqual(total["counts"]["context-switches"], 100000)
        self.assertEqual(["page-faults:u"], list(total["coverage"]))
        self.assertLess(total["coverage"]["page-faults:u"], 0.2)
        self.assertGreaterEqual(records.one("end")["threads_spared"], 2)

    @staticmethod
    def add_event(screen, name):
        screen.keys("e")
        screen.type(name)
        screen.expect_selected(rf"^ {name} .* yes\b")
        screen.keys("Enter")

    def test_events_are_switched_live_and_a_tracepoint_brings_sessions_without_losing_totals(self):
        work, pid = self.idle_workload()
        screen = self.open("-e", "page-faults", prefix=[*self.inside, *WITH_TRACEFS], width=150)
        screen.expect("workload")
        ours = children_of(screen.program_id())[0]
        work("touch 700")
        screen.keys("m", "m")
        screen.expect(rf"^ +{pid} +workload .* 700\b")
        self.add_event(screen, "page-faults:u")
        screen.expect(rf"^ +{pid} +workload .* 700 +>?0\b")
        work("touch 100")
        screen.expect(rf"^ +{pid} +workload .* 800 +>?100\b")
        self.assertGreater(descriptors_of(ours, "bpf"), 0)
        self.add_event(screen, "syscalls:sys_enter_getppid")
        wait_until(lambda: descriptors_of(ours, "bpf") == 0)
        screen.expect(rf"^ +{pid} +workload .*800 +>?100 +>?0\b")
        work("do touch 50; call 30")
        screen.expect(rf"^ +{pid} +workload .*850 +>?150 +>?30\b")
        screen.quit()

    def test_refusals_name_their_causes_and_the_default_falls_back(self):
        refuse = [programs() / "refuse", "bpf"]
        for prefix, arguments, status, cause in (
                (AS_NOBODY, [], 1, "takes privilege"), (refuse, [], 1, "bpf system call is refused"),
                ([], ["-p", "1"], 2, "only the whole machine"),
                ([], ["-e", "cgroup-switches"], 1, "thread's own counter")):
            with self.subTest(cause):
                command = [*self.inside, *prefix, self.pfmtop, "-b", "-n1", "-d10ms", "-e", "task-clock", *arguments]
                self.assertRefused(self.execute([*command, "--engine", "bpf"]), status, "BPF engine", cause)
                self.assertIn("sleep", self.execute(command).stdout)
        for prefix in ([], refuse):
            verdict = Records.parse(self.execute([*prefix, self.pfmtop, "doctor", "--format=json"]).stdout)
            self.assertEqual(not prefix, verdict.one("capability", name="bpf")["available"])
