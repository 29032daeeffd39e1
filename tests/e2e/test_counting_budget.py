"""The overhead of counting, the budget that caps it, and the accuracy of the figures under that budget."""
import random
import re
import subprocess
from pathlib import Path

from harness import (PROMISED_ERROR, SESSIONS, alone, descriptors_of, programs, threads_of, variants, wait_for_state,
                     wait_until)
from test_screen import Opens


def accounts_of(pid, tid):
    """Faults, context switches and CPU time, as the kernel has them."""
    task = Path(f"/proc/{pid}/task/{tid}")
    stat = (task / "stat").read_text().rpartition(")")[2].split()
    switches = sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", (task / "status").read_text())))
    return int(stat[7]) + int(stat[9]), switches, int((task / "schedstat").read_text().split()[0])


@variants()
class Budget(Opens):
    def crowd(self, *arguments, prefix=()):
        self.need_counters()
        load = self.spawn([*prefix, *self.as_user, programs() / "crowd", *arguments], stdin=subprocess.PIPE)
        load.stdout.readline()
        wait_for_state(load.pid, "S")  # It may still fault after it has printed that.
        return load

    def ping_pong(self, prefix=()):
        return self.crowd("ping-pong", prefix=prefix)

    @staticmethod
    def play(game, rounds):
        game.stdin.write(b"%d\n" % rounds)
        game.stdin.flush()

    def counters_of(self, monitor):
        return descriptors_of(monitor.process.pid, "perf_event")

    def test_a_thread_that_would_pay_more_loses_its_counters_and_gets_them_back(self):
        game = self.ping_pong()
        monitor = self.monitor("-H", "-d", "100ms", "-p", game.pid, "--budget", "0.5%", "-e", "cs,task-clock,cpu-clock")
        counting, before = self.counters_of(monitor), accounts_of(game.pid, game.pid)
        self.play(game, 400_000)
        monitor.until(lambda record: "counters would slow some threads by over 0.5%" in record.get("message", ""))
        wait_until(lambda: self.counters_of(monitor) == 0)
        game.stdout.readline()
        wait_until(lambda: self.counters_of(monitor) == counting)
        records = monitor.stop()
        total = records.one("thread_total", tid=game.pid)
        self.assertWithin(accounts_of(game.pid, game.pid)[1] - before[1], total["counts"]["cs"], 0.002)
        self.assertNotIn("cs", total["coverage"])
        self.assertEqual(2, records.one("end")["threads_spared"])

    @alone  # Its windows must end on time.
    def test_what_proc_lacks_is_estimated_from_short_windows(self):
        game = self.ping_pong()
        if self.privileged:
            self.mount_tracefs()
        self.play(game, 10 ** 12)
        event = "syscalls:sys_enter_write" if self.privileged else "cpu-clock:u"
        monitor = self.monitor("-H", "-d", "300ms", "-p", game.pid, "--budget", 2, "-e", f"cs,task-clock,{event}")
        monitor.until(lambda record: "counters would slow" in record.get("message", ""))
        monitor.next_interval()
        row = monitor.until(lambda record: record.get("tid") == game.pid and record["counts"][event] is not None)
        self.assertEqual([event], list(row["coverage"]))
        self.assertLess(row["coverage"][event], 0.5)
        self.assertWithin(row["counts"]["cs" if self.privileged else "task-clock"], row["counts"][event], 0.5)

    def test_a_spared_thread_s_last_moments_are_not_scaled_up(self):
        game = self.ping_pong()
        monitor = self.monitor("-H", "-d", "200ms", "-p", game.pid, "--budget", 0.5, "-e", "task-clock,cpu-clock")
        self.play(game, 10 ** 12)
        monitor.until(lambda record: "counters would slow" in record.get("message", ""))
        monitor.next_interval()
        monitor.suspend()
        game.kill()
        game.wait()
        monitor.resume()
        last_rows = [row for row in monitor.wait().of("thread", state="X") if row["tid"]]
        self.assertEqual(2, len(last_rows))
        for row in last_rows:
            self.assertTrue(row["counts"]["cpu-clock"] is None or "cpu-clock" in row["coverage"], row)
            self.assertLess(row["counts"]["cpu-clock"] or 0, row["interval"] * 1e9 * 0.75)

    def test_the_default_set_leaves_ping_pong_at_once_and_loses_no_figure(self):
        game = self.ping_pong()
        before = accounts_of(game.pid, game.pid)
        monitor = self.monitor("-H", "-d", "1h", "-p", game.pid)
        self.play(game, 100_000)
        wait_until(lambda: self.counters_of(monitor) == 0)
        game.stdout.readline()
        wait_for_state(game.pid, "S")
        records = monitor.stop()
        total, after = records.one("thread_total", tid=game.pid), accounts_of(game.pid, game.pid)
        self.assertEqual((after[0] - before[0], {}), (total["counts"]["page-faults"], total["coverage"]))
        self.assertWithin(after[1] - before[1], total["counts"]["context-switches"], 0.001)
        self.assertEqual(2, records.one("end")["threads_spared"])

    def test_many_light_threads_are_judged_by_their_cpu_time(self):
        inside = self.namespace()
        load = self.crowd("light", 40, prefix=inside)
        monitor, pid = self.monitor_inside(inside, *SESSIONS, "-d", "1h")
        self.play(load, 400)
        load.stdout.readline()
        wait_for_state(load.pid, "S")  # It may still fault after it has printed that.
        counters_of_a_thread = 3 if self.privileged else 1
        wait_until(lambda: descriptors_of(pid, "perf_event") < 10 * counters_of_a_thread)
        self.assertIn(monitor.stop(pid).one("end")["threads_spared"], (40, 41))

    def test_a_thread_that_is_switching_often_already_gets_no_session(self):
        game = self.ping_pong()
        self.play(game, 1000)
        game.stdout.readline()
        # It would get a session after five quiet intervals.
        end = self.run_json("--duration", "10ms", "-d", "1h", "-p", game.pid).one("end")
        self.assertEqual((0, 2, 0), (end["threads_counted"], end["threads_spared"], end["estimated_target_cpu_s"]))

    def test_idle_threads_give_up_their_sessions_while_that_costs_a_spared_one(self):
        game, work = self.ping_pong(), self.workload()
        work("sleepers 3")
        monitor = self.monitor("-d", "100ms", "-p", f"{game.pid},{work.pid}")
        self.play(game, 10 ** 12)
        wait_until(lambda: self.counters_of(monitor) == 0)
        faults = work("usage faults")
        work("touch 500")
        game.kill()
        wait_until(lambda: self.counters_of(monitor) >= 4)
        work("touch 50")
        faults = work("usage faults") - faults
        total = monitor.stop().one("process_total", pid=work.pid)
        self.assertEqual({}, total["coverage"])
        self.assertAlmostEqual(faults, total["counts"]["page-faults"], delta=5)

    def test_a_stream_of_tiny_threads_sheds_the_inherited_counters_and_keeps_its_totals(self):
        load = self.crowd("births", 0)
        monitor = self.monitor("-d", "1h", "-p", load.pid)
        self.play(load, 5000)
        wait_until(lambda: self.counters_of(monitor) == 0)
        cpu_ns = int(load.stdout.readline())
        total = monitor.stop().one("process_total")
        self.assertCpuTime(cpu_ns, total["counts"]["task-clock"], 0.005)
        self.assertEqual(["context-switches"], list(total["coverage"]))

    def test_named_events_are_counted_in_full_with_one_counter_each(self):
        game = self.ping_pong()
        if self.privileged:
            self.mount_tracefs()
        event = "syscalls:sys_enter_write" if self.privileged else "faults:u"
        monitor = self.monitor("-H", "-d", "50ms", "-p", game.pid, "-e", event)
        own = 1 if self.privileged else 0  # pfmtop holds a tracepoint open on itself.
        self.play(game, 100_000)
        wait_until(lambda: self.counters_of(monitor) == own + 2)
        game.stdout.readline()
        # A clock, and the same again for new threads to inherit.
        wait_until(lambda: self.counters_of(monitor) == own + 8)
        self.play(game, 100_000)
        game.stdout.readline()
        records = monitor.stop()
        pong = records.one("thread_total", name="pong")
        self.assertEqual({}, {**pong["coverage"], **records.one("process_total")["coverage"]})
        if self.privileged:
            self.assertEqual(200_000, pong["counts"][event])
        end = records.one("end")
        self.assertEqual((2, 0), (end["threads_counted"], end["threads_spared"]))
        self.assertTrue(400_000 * 0.1e-6 < end["estimated_target_cpu_s"] < 400_000 * 50e-6, end)
        self.assertRegex(records.notices(), rf"slowed the target by an estimated {end['estimated_slowdown_pct']:.0f}%")

    def test_a_text_report_tells_the_cost_only_when_it_matters(self):
        self.need_counters()
        game = f"echo 20000 | {programs()}/crowd ping-pong"
        self.assertRegex(self.run_pfmtop("-b", "-e", "faults", "--", "sh", "-c", game).stderr,
                         r"slowed the target by an estimated \d+%; give --budget 2")
        self.assertNotIn("slowed", self.run_pfmtop("-b", "-e", "faults", "--", self.workload_path, "spin 100").stderr)

    def test_a_process_that_ends_threads_keeps_its_inherited_counters_for_named_events(self):
        self.need_counters()
        work = self.workload()
        work("churn 2")
        monitor = self.monitor("-d", "50ms", "-p", work.pid, "-e", "faults:u")
        work("on napper nap 400")
        faults = work("usage faults")
        monitor.suspend()
        work("churn 20")
        monitor.resume()
        total = monitor.stop().one("process_total")
        self.assertGreaterEqual(total["counts"]["faults:u"], work("usage faults") - faults)
        self.assertEqual({}, total["coverage"])

    @alone  # The threads must switch as often as they can.
    def test_the_whole_system_has_one_unless_it_is_off(self):
        inside = self.namespace()
        self.play(self.ping_pong(inside), 10 ** 12)
        screen = self.open(*SESSIONS, prefix=inside, width=100)
        screen.expect(r"own( cost)? [\d.]+%.* targets ~[01]\.\d%\n.* threads counted, 2 spared")
        screen.quit()
        screen = self.open(*SESSIONS, prefix=inside, width=72)
        screen.expect(r"\d+/\d+ counted, 2 spared")
        screen.quit()
        screen = self.open(*SESSIONS, "--budget", "off", prefix=inside, width=100)
        screen.expect(r"own .*[\d.]+%.* targets ~([3-9]|\d\d)\.\d%\n.* threads counted$")
        screen.quit()

    def test_wrong_budgets(self):
        for budget in ("0", "101", "-1", "much", "2,5"):
            self.assertRefused(self.run_pfmtop("--budget", budget), 2, "--budget", "percentage")


@variants(sanitized=False)
class Scale:
    def compare_with_reading_everything(self, limit):
        self.need_counters()
        work = self.workload()
        work("sleepers 300")
        names = [f"t{n}" for n in range(12)]
        for name in names:
            work.warm_thread(name)
        work.wait_until_idle()
        monitor = self.monitor("-H", "-d", "10ms", "-p", work.pid, "--budget", 100, "-e", "faults,cs,task-clock",
                               wrapper=["prlimit", limit], skipping="thread")
        before = {tid: accounts_of(work.pid, tid) for tid in threads_of(work.pid)}
        chance = random.Random(1)
        for _ in range(150):
            work(f"on {chance.choice(names)} {chance.choice(['touch 7', 'spin 3', 'nap 2', 'tid', 'sleep 15'])}")
        work.wait_until_idle()
        records = monitor.stop()
        for tid, start in before.items():
            total = records.one("thread_total", tid=tid)
            expected = [now - then for now, then in zip(accounts_of(work.pid, tid), start)]
            for name, amount in zip(("faults", "cs", "task-clock"), expected):
                if name not in total["coverage"] and total["counts"][name] is not None:
                    self.assertAlmostEqual(amount, total["counts"][name], delta=self.slack(limit, name), msg=total)
            self.assertNotIn(None, [total["counts"][name] for name in ("cs", "task-clock")], total)
            self.assertTrue(total["counts"]["faults"] is not None or "nofile" in limit, total)
            self.assertLessEqual(set(total["coverage"]), {"faults"} if "nofile" in limit else set())

    @staticmethod
    def slack(limit, name):
        """CPU time can be a tick ahead of the kernel's, and a thread can run while its figures change their source."""
        return 4e6 if name == "task-clock" else 7 if "nofile" in limit else 0

    @alone  # Their rings use up the user's locked memory.
    def test_passing_over_idle_threads_changes_no_figure(self):
        for limit in ("--memlock=8388608", "--memlock=0", "--nofile=200:200"):
            with self.subTest(limit):
                self.compare_with_reading_everything(limit)

    def test_threads_that_run_take_the_descriptors_of_those_that_do_not(self):
        self.need_counters()
        work = self.workload()
        work("sleepers 200")
        tids = [work.warm_thread(f"t{n}") for n in range(12)]
        monitor = self.monitor("-H", "-d", "50ms", "-p", work.pid, "--budget", 100, "-e", "cpu-clock,faults:u",
                               wrapper=["prlimit", "--nofile=116:116"])
        work("each nap 1")
        work.tell("each nap 1000000")
        for tid in tids:
            monitor.until(lambda record: record.get("tid") == tid and record["cpu_pct"] and not record["coverage"]
                          and record["counts"]["faults:u"] is not None)
        records = monitor.stop()
        self.assertEqual(213, len([row for row in records.of("thread_total") if row["tid"]]))
        self.assertIn("some threads have no counters", records.notices())

    @alone
    def test_a_thousand_short_threads_a_second_leave_no_backlog(self):
        self.need_counters()
        work = self.workload()
        monitor = self.monitor("-d", "100ms", "-p", work.pid, "-e", "page-faults,context-switches")
        idle = len(list(Path(f"/proc/{monitor.process.pid}/fd").iterdir()))
        faults = work("usage faults")
        work("blink 3000")
        faults = work("usage faults") - faults
        monitor.next_interval()
        self.assertEqual(1, monitor.next_interval()["threads"])
        self.assertLessEqual(len(list(Path(f"/proc/{monitor.process.pid}/fd").iterdir())), idle + 4)
        records = monitor.stop()
        self.assertEqual(3001, records.one("end")["threads"])
        self.assertWithin(faults, records.one("process_total")["counts"]["page-faults"], PROMISED_ERROR)
