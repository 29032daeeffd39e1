"""Counts and times, compared with workloads whose answers are known, the kernel's accounting, and perf."""
import os
import random
import re
import signal
import time
from pathlib import Path

from harness import FAVOURED, alone, paranoid_level, quick, state_of, threads_of, variants, wait_for_state, wait_until

EVENTS = ("-e", "page-faults,task-clock,context-switches")


def scheduler_history(pid):
    """Changes as soon as any thread is woken."""
    return [Path(f"/proc/{pid}/task/{tid}/schedstat").read_text() for tid in threads_of(pid)]


def faults_in(perf_output):
    return int(re.search(r"^(\d+),,page-faults", perf_output, re.M)[1])


@variants()
class Counts:
    def setUp(self):
        super().setUp()
        self.need_counters()

    def assertRowsAddUp(self, records, pid, event):
        threads = sum(r["counts"][event] or 0 for r in records.of("thread_total", pid=pid))
        total = records.one("process_total", pid=pid)["counts"][event]
        self.assertEqual(total, threads)
        self.assertEqual(total, sum(r["counts"][event] for r in records.of("process", pid=pid)))

    @quick
    def test_a_thread_that_touches_k_pages_shows_k_faults(self):
        work = self.workload()
        tids = {pages: work.warm_thread(f"t{pages}") for pages in (1, 777, 5000)}
        monitor = self.monitor("-H", "-d", "50ms", "-p", work.pid, *EVENTS)
        for pages in tids:
            work(f"on t{pages} touch {pages}")
        records = monitor.stop()
        for pages, tid in tids.items():
            total = records.one("thread_total", tid=tid)
            self.assertEqual((f"t{pages}", pages, {}),
                             (total["name"], total["counts"]["page-faults"], total["coverage"]))
            self.assertEqual(pages, sum(r["counts"]["page-faults"] for r in records.of("thread", tid=tid)))
        self.assertEqual(0, records.one("thread_total", tid=work.pid)["counts"]["page-faults"])
        self.assertEqual(5778, records.one("process_total")["counts"]["page-faults"])
        self.assertEqual([], records.of("thread_total", tid=None))

    def test_the_main_thread_does_not_show_the_process_total(self):
        records = self.run_json("-H", *EVENTS, "--", self.workload_path, "on busy spin 300")
        process = records.one("process_total")
        self.assertGreater(process["counts"]["task-clock"], 300e6)
        self.assertLess(records.one("thread_total", tid=process["pid"])["counts"]["task-clock"], 100e6)

    @quick
    def test_an_exited_thread_keeps_its_final_counts(self):
        work = self.workload()
        work("on first quit")  # Faults in the code that ends a thread.
        tid = work.warm_thread("leaver")
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, *EVENTS)
        work("on leaver touch 3000")
        work("on leaver quit")
        wait_until(lambda: state_of(work.pid, tid) is None)
        total = monitor.stop().one("thread_total", tid=tid)
        self.assertEqual((3000, True), (total["counts"]["page-faults"], total["exited"]))

    def test_context_switches_are_real_for_every_user(self):
        work = self.workload()
        tid = work.warm_thread("napper")
        before = work("on napper usage switches")
        monitor = self.monitor("-H", "-d", "100ms", "-p", work.pid, *EVENTS)
        after = work("on napper do nap 150; usage switches")
        records = monitor.stop()
        self.assertGreaterEqual(after - before, 150)
        switches = records.one("thread_total", tid=tid)["counts"]["context-switches"]
        self.assertAlmostEqual(after - before, switches, delta=5)  # It also wakes and sleeps around its answers.
        via = "perf" if self.privileged or paranoid_level() < 2 else "proc"
        self.assertEqual({"name": "context-switches", "unit": "count", "scope": "user+kernel", "via": via},
                         records.event("context-switches"))

    def test_a_command_s_switches_are_complete_although_its_threads_have_gone(self):
        records = self.run_json(*EVENTS, "--", self.workload_path, "on napper nap 100", "on napper quit", "sleep 50")
        total = records.one("process_total")
        self.assertGreaterEqual(total["counts"]["context-switches"], 100)
        self.assertEqual({}, total["coverage"])

    def test_user_mode_counts_are_labelled(self):
        records = self.run_json("-e", "page-faults,minor-faults:u,task-clock", "--", "true")
        narrowed = not self.privileged and paranoid_level() == 2
        self.assertEqual("user" if narrowed else "user+kernel", records.event("page-faults")["scope"])
        self.assertEqual(narrowed, "page-faults in user mode only" in records.notices())
        self.assertEqual("user", records.event("minor-faults:u")["scope"])
        self.assertEqual({"name": "task-clock", "unit": "ns", "scope": "user+kernel", "via": "perf"},
                         records.event("task-clock"))

    def test_the_clocks_include_kernel_time_for_every_user(self):
        records = self.run_json("-e", "cpu-clock,task-clock", "--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M",
                                "count=50")
        counts = records.one("process_total")["counts"]
        self.assertGreater(counts["cpu-clock"], 0.8 * counts["task-clock"])
        self.assertEqual("user+kernel", records.event("cpu-clock")["scope"])

    def test_totals_match_the_kernel_when_threads_live_2_ms(self):
        work = self.workload()
        work("do churn 2; usage cpu; usage faults")
        cpu, faults = work("usage cpu"), work("usage faults")
        work.wait_until_idle()
        monitor = self.monitor("-H", "-d", "200ms", "-p", work.pid, *EVENTS)
        work("churn 400")
        cpu, faults = work("usage cpu") - cpu, work("usage faults") - faults
        records = monitor.stop()
        total = records.one("process_total")
        self.assertTotalsAddUp(cpu, faults, total["counts"])
        self.assertWithin(total["cpu_ns"], sum(r["cpu_pct"] * r["interval"] * 1e7 for r in records.of("process")), 1e-4)
        self.assertNotIn("page-faults", total["coverage"])
        self.assertLess(records.one("thread_total", tid=work.pid)["counts"]["page-faults"], 400)
        for event in ("page-faults", "task-clock"):
            self.assertRowsAddUp(records, work.pid, event)

    def test_threads_that_no_session_saw_are_unattributed(self):
        work = self.workload()
        work("churn 2")
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, *EVENTS)
        monitor.suspend()
        work("churn 100")
        work.finish()  # Reaped too, so that /proc has nothing left to tell.
        monitor.resume()
        records = monitor.wait()
        rest = records.one("thread_total", tid=None)
        self.assertEqual(("(unattributed)", 100 * 100), (rest["name"], rest["counts"]["page-faults"]))
        self.assertGreater(rest["counts"]["task-clock"], 100 * 1.9e6)
        self.assertEqual((101, 1), (records.one("end")["threads"], records.one("end")["threads_counted"]))

    def test_a_started_command_s_totals_match_the_kernel(self):
        # The kernel's figure includes some 40 faults from before the exec, which must stay well under 0.1%.
        records = self.run_json("-H", *EVENTS, "--", self.workload_path, "churn 800", "print usage cpu",
                                "print usage faults", "exit 0")
        cpu, faults = map(int, self.printed.split())
        total = records.one("process_total")
        self.assertTotalsAddUp(cpu, faults, total["counts"])
        self.assertRowsAddUp(records, total["pid"], "page-faults")

    def test_follow_exact_counts_every_thread_from_its_start(self):
        records = self.run_json("-H", "--follow", "exact", *EVENTS, "--", self.workload_path, "churn 200")
        pid = records.one("process_total")["pid"]
        short = [r for r in records.of("thread_total") if r["tid"] not in (pid, None)]
        self.assertEqual(200, len(short))
        for thread in short:
            self.assertIn(thread["counts"]["page-faults"], range(100, 110), thread)
            self.assertGreater(thread["counts"]["task-clock"], 2e6)
            self.assertEqual({}, thread["coverage"])
        self.assertEqual(0, sum(r["counts"]["page-faults"] for r in records.of("thread_total", tid=None)))
        self.assertEqual((201, 201), (records.one("end")["threads"], records.one("end")["threads_counted"]))

    def test_follow_exact_misses_no_child(self):
        records = self.run_json("--follow", "exact", *EVENTS, "--", self.workload_path, "children 300 tid")
        self.assertEqual((301, 301), (records.one("end")["threads"], records.one("end")["threads_counted"]))

    def test_an_exited_thread_s_switches_are_right_or_marked_or_unknown(self):
        work = self.workload()
        tid = work.warm_thread("napper")
        before = work("on napper usage switches")
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, *EVENTS)
        switches = work("on napper do nap 200; usage switches") - before
        work("on napper quit")
        wait_until(lambda: state_of(work.pid, tid) is None)
        records = monitor.stop()
        thread = records.one("thread_total", tid=tid)
        counted, is_marked = thread["counts"]["context-switches"], "context-switches" in thread["coverage"]
        if records.event("context-switches")["via"] == "perf":
            self.assertFalse(is_marked, thread)
            self.assertAlmostEqual(switches, counted, delta=5)  # It also wakes and sleeps around its answers.
        elif counted is not None:  # /proc goes with the thread, but pfmtop may have read it just before.
            self.assertIn(counted, range(1 if is_marked else switches - 5, switches + 6), thread)
        self.assertEqual(thread["wait_ns"] is None, thread["blocked_ns"] is None)

    def test_a_short_thread_of_a_command_never_shows_too_few_switches_unmarked(self):
        records = self.run_json("-H", "-d", "1h", *EVENTS, "--", self.workload_path, "on napper nap 200",
                                "print on napper usage switches", "on napper quit", "sleep 20")
        thread, switches = records.one("thread_total", name="napper"), int(self.printed)
        least = 1 if "context-switches" in thread["coverage"] else 200
        unknown = [None] if records.event("context-switches")["via"] == "proc" else []
        self.assertIn(thread["counts"]["context-switches"], [*unknown, *range(least, switches + 6)], thread)

    @alone  # Its threads must compete only with each other.
    def test_waiting_that_went_with_a_thread_is_not_put_down_as_blocked(self):
        work = self.workload()
        tid = work("on leaver do pin; tid")
        for command in ("on rival pin", "start rival spin 0"):
            work(command)
        monitor = self.monitor("-H", "-d", "100ms", "-p", work.pid, *EVENTS)
        work("start leaver do spin 400; end-thread")
        monitor.next_interval()
        monitor.suspend()
        wait_until(lambda: state_of(work.pid, tid) is None)
        monitor.resume()
        total = monitor.stop().one("thread_total", tid=tid)
        self.assertLess(total["blocked_ns"], total["cpu_ns"] / 4 + self.stolen_ns(total["cpu_ns"]))

    def test_freeing_a_large_process_s_memory_is_counted_or_marked(self):
        work = self.workload()
        work("hold 200000")
        monitor = self.monitor("-d", "1h", "-p", work.pid, *EVENTS)
        before = work("usage cpu")
        work.tell("do spin 300; exit 0")
        _, _, used = os.wait4(work.pid, 0)
        work.process.returncode = 0
        total = monitor.wait().one("process_total")
        cpu, counted = (used.ru_utime + used.ru_stime) * 1e9 - before, total["counts"]["task-clock"]
        # pfmtop marks the total if more than 1% could be missing. Even then it has all that came before the exit.
        self.assertGreaterEqual(counted, 300e6 if "task-clock" in total["coverage"] else 0.99 * cpu)
        self.assertLessEqual(counted, 1.01 * cpu + self.stolen_ns(cpu))
        self.assertNotIn("page-faults", total["coverage"])

    def test_short_child_processes_add_up(self):
        self.need_program("perf")
        # In one run: what a fork costs varies with the address space's random layout.
        records = self.run_json(*EVENTS, "--", "perf", "stat", "--log-fd", "1", "-x,", "-e", "page-faults", "--",
                                self.workload_path, "children 200 touch 100")
        ours = sum(r["counts"]["page-faults"] or 0 for r in records.of("process_total") if r["name"] != "perf")
        self.assertWithin(faults_in(self.printed), ours, 0.005)

    def test_xz_agrees_with_perf_stat(self):
        self.need_program("perf")
        data = self.folder / "data"
        data.write_bytes(random.Random(1).randbytes(3 << 20))
        data.chmod(0o644)
        command = ["xz", "-T2", "-0", "-qq", "-Q", "-k", "-f", data]
        done = self.run_pfmtop("-b", "-H", "-e", "page-faults,task-clock", "--", *command)
        titles, process, *threads = [line.split() for line in done.stdout.split("\ntotals\n")[1].splitlines()]
        column = next(i for i, title in enumerate(titles) if title.startswith("page-faults"))
        peer = self.execute([*self.as_user, "perf", "stat", "-x,", "-e", "page-faults", "--", *command])
        self.assertWithin(faults_in(peer.stderr), int(process[column]), 0.02)
        self.assertEqual(3, sum(thread[2] == "xz" for thread in threads))

    @alone  # Its threads must compete only with each other.
    def test_wall_time_is_split_into_running_waiting_and_blocked(self):
        work = self.workload()
        rivals = [work(f"on {name} do pin; tid") for name in "abc"]
        sleeper = work.warm_thread("sleeper")
        for name in "abc":
            work(f"start {name} spin 0")
        wait_until(lambda: all(state_of(work.pid, tid) == "R" for tid in rivals))
        records = self.run_json("-H", "-n", "1", "-d", "1", "-p", work.pid)
        for tid in rivals:  # Three threads share one CPU, so each waits for two thirds of the time at least.
            thread = records.one("thread", tid=tid)
            self.assertGreater(thread["cpu_pct"], 0)
            self.assertGreater(thread["wait_pct"], 1.5 * thread["cpu_pct"])
            stolen_pct = self.stolen_ns(thread["interval"] * 1e9) / thread["interval"] / 1e7
            self.assertLess(thread["blocked_pct"], thread["wait_pct"] / 3 + stolen_pct)
            self.assertAlmostEqual(100, thread["cpu_pct"] + thread["wait_pct"] + thread["blocked_pct"], delta=0.01)
        thread = records.one("thread", tid=sleeper)
        self.assertEqual((0, 0, 100, "S"),
                         tuple(thread[key] for key in ("cpu_pct", "wait_pct", "blocked_pct", "state")))

    def test_running_and_waiting_are_those_of_the_scheduler(self):
        work = self.workload()
        rivals = [work(f"on {name} do pin; tid") for name in "abc"]

        def stop_and_read():
            """Each rival's CPU time and wait for a CPU. While the process is stopped, both stand still."""
            work.process.send_signal(signal.SIGSTOP)
            wait_for_state(work.pid, "T")
            return [[int(word) for word in Path(f"/proc/{work.pid}/task/{tid}/schedstat").read_text().split()[:2]]
                    for tid in rivals]
        before = stop_and_read()
        monitor = self.monitor("-H", "-d", "100ms", "-p", work.pid, *EVENTS)
        work.process.send_signal(signal.SIGCONT)
        work("each spin 100")
        after = stop_and_read()
        records = monitor.stop()
        for tid, (cpu_before, wait_before), (cpu, wait) in zip(rivals, before, after):
            total = records.one("thread_total", tid=tid)
            self.assertCpuTime(cpu - cpu_before, total["cpu_ns"], 0.01)
            self.assertWithin(wait - wait_before, total["wait_ns"], 0.01)
        self.assertGreater(records.one("process_total")["wait_ns"], 200e6)

    def test_a_wait_for_a_cpu_across_the_end_of_an_interval_is_not_blocked_time(self):
        work = self.workload()
        starved, waking = (work(f"on {name} do pin; tid") for name in ("starved", "waking"))
        for command in ("on hog pin", "start hog spin 0", "start starved spin 0"):
            work(command)
        for tid in (starved, waking):
            os.sched_setscheduler(tid, os.SCHED_IDLE, os.sched_param(0))
        self.as_user = [*FAVOURED, *self.as_user]  # A reading that comes late moves time into another interval.
        monitor = self.monitor("-H", "-d", "100ms", "-p", work.pid, "-e", "faults")
        monitor.next_interval()
        work("start waking spin 0")
        woke = time.time()
        for _ in range(4):
            monitor.next_interval()
        records = monitor.stop()
        rows = records.of("thread", tid=starved) + [row for row in records.of("thread", tid=waking)
                                                    if row["time"] - row["interval"] / 2 > woke]
        known = [row for row in rows if row["blocked_pct"] is not None and row["interval"] > 0.05]
        self.assertGreater(len(known), len(rows) / 2)
        for row in known:
            stolen_pct = self.stolen_ns(row["interval"] * 1e9, most=0.4) / row["interval"] / 1e7
            self.assertLess(row["blocked_pct"], (15 if row["time"] - row["interval"] > woke else 55) + stolen_pct, row)

    def test_a_sleeping_target_is_reported_every_interval_and_left_undisturbed(self):
        work = self.workload()
        work("start resting sleep 600000")  # Exits with 70 if interrupted.
        work.wait_until_idle()
        before = scheduler_history(work.pid)
        records = self.run_json("-H", "-n", "20", "-d", "10ms", "-p", work.pid, *EVENTS)
        self.assertEqual(before, scheduler_history(work.pid))
        self.assertEqual((20, 40), (len(records.of("process")), len(records.of("thread"))))
        for record in records.of("process") + records.of("thread"):
            self.assertEqual({"page-faults": 0, "task-clock": 0, "context-switches": 0}, record["counts"])
        self.assertEqual(0, work.finish())

    def test_a_stalled_monitor_reports_the_time_that_really_passed(self):
        work = self.workload()
        work("start busy spin 0")
        monitor = self.monitor("-d", "50ms", "-p", work.pid, *EVENTS)
        monitor.next_interval()
        monitor.suspend()
        work("sleep 600")
        monitor.resume()
        record = monitor.until(lambda record: record["type"] == "process" and record["interval"] > 0.5)
        self.assertLess(record["cpu_pct"], 200)
        self.assertWithin(record["counts"]["task-clock"], record["cpu_pct"] * record["interval"] * 1e7, 0.001)
