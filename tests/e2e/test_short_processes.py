"""The CPU time of processes that exit between two readings, against what their parent is told on reaping them."""
import os
import signal
import sqlite3

from guest import JSON, GuestCase, as_user
from harness import OWN_NAMESPACE, SESSIONS, Records, children_of, state_of, variants, wait_until
from test_screen import Opens

STEP_NS = 10e6  # In which /proc gives each of the children's user and system time.
STORM = "children 100 do spin 3; touch 20"


@variants()
class ShortProcesses(Opens):
    def inside(self):
        """A namespace's words, a workload in it, and that workload's id there."""
        inside = self.namespace()
        work = self.workload(prefix=[*inside, *self.as_user])
        return inside, work, work("tid")

    def assertChildren(self, work, cpu_ns):
        accounted_ns = work("usage children")
        self.assertCpuTime(accounted_ns, cpu_ns, 3 * STEP_NS / accounted_ns)

    def test_they_are_charged_to_their_parent_in_rows_and_in_a_recording(self):
        inside, work, pid = self.inside()
        monitor, ours = self.monitor_inside(inside, *SESSIONS, "-H", "-d", "100ms", "--record", "run.db")
        work(STORM)
        records = monitor.stop(ours)
        totals = records.of("process_total", name="workload")
        own = records.one("thread_total", tid=pid)["counts"]
        self.assertChildren(work, sum(row["cpu_ns"] or 0 for row in totals) - own["task-clock"])
        faults = sum(row["counts"]["page-faults"] or 0 for row in totals) - own["page-faults"]
        self.assertWithin(work("usage children-faults"), faults, 0.01)
        children = records.one("thread_total", pid=pid, name="(exited children)")
        unseen = 100 - (len(totals) - 1)  # The others lived across the end of an interval, and got rows.
        self.assertGreater(children["cpu_ns"], unseen * 3e6 - 3 * STEP_NS)
        self.assertIsNone(children["counts"]["context-switches"])
        self.assertIn("context-switches", records.one("process_total", pid=pid)["coverage"])
        with sqlite3.connect(self.folder / "run.db") as database:
            recorded, = database.execute("SELECT sum(count) FROM figures WHERE event = 'cpu_ns' AND kind = 'process' "
                                         "AND pid = ?", [pid]).fetchone()
        self.assertEqual(records.one("process_total", pid=pid)["cpu_ns"], recorded)

    def test_their_faults_do_not_wait_for_a_step_of_cpu_time(self):
        inside, work, pid = self.inside()
        monitor, ours = self.monitor_inside(inside, *SESSIONS, "-H", "-d", "1h")
        work("children 1 touch 20")
        children = monitor.stop(ours).one("thread_total", pid=pid, name="(exited children)")
        self.assertEqual(work("usage children-faults"), children["counts"]["page-faults"])

    def test_the_screen_and_the_series_have_them(self):
        inside, work, _ = self.inside()
        series = self.spawn([*inside, *self.as_user, self.pfmtop, *SESSIONS, "--format", "prometheus",
                             "-d", "50ms", "-o", "out"])
        screen = self.open(*SESSIONS, "-H", prefix=inside)
        screen.expect("workload")
        wait_until((self.folder / "out").exists)
        work(STORM)
        screen.expect(r"\(exited chil")
        os.kill(children_of(series.pid)[0], signal.SIGINT)
        series.wait()
        seconds = sum(float(line.split()[-1]) for line in (self.folder / "out").read_text().splitlines()
                      if line.startswith('pfmtop_cpu_seconds_total{name="workload"'))
        self.assertChildren(work, seconds * 1e9)

    def test_those_of_a_running_process_are_in_the_unattributed_row(self):
        work = self.workload()
        monitor = self.monitor("-d", "1h", "-p", work.pid)
        monitor.suspend()
        work(STORM)
        monitor.resume()
        self.assertChildren(work, monitor.stop().one("process_total", pid=None)["cpu_ns"])

    def test_those_of_a_command_add_up(self):
        records = self.run_json("--", self.workload_path, "children 300 touch 20", "print usage children",
                                "print usage cpu", "exit 0")
        self.assertCpuTime(sum(map(int, self.printed.split())),
                           sum(row["cpu_ns"] or 0 for row in records.of("process_total")), 0.02)

    def assertNothingIsCharged(self, records):
        charged = records.of("thread_total", name="(exited children)") + records.of("process_total", pid=None)
        self.assertLess(sum(row["cpu_ns"] or 0 for row in charged), 3 * STEP_NS)

    def busy_child(self, work, outer_pid):
        """Returns its id as the workload knows it, and as we do, once it has used 100 ms."""
        child = work("child do spin 100; name spun")
        outer, = children_of(outer_pid)
        wait_until(lambda: open(f"/proc/{outer}/comm").read() == "spun\n")
        return child, outer

    def test_the_life_of_a_child_that_has_a_row_is_not_shown_again_when_it_is_reaped(self):
        inside, work, _ = self.inside()
        child, outer = self.busy_child(work, children_of(work.pid)[0])
        monitor, ours = self.monitor_inside(inside, *SESSIONS, "-H", "-d", "100ms")
        os.kill(outer, signal.SIGKILL)
        monitor.until(lambda record: record.get("pid") == child and record.get("state") == "X")
        for _ in range(3):  # As a zombie.
            monitor.next_interval()
        work(f"reap {child}")
        monitor.next_interval()
        self.assertNothingIsCharged(monitor.stop(ours))

    def test_nor_is_that_of_an_orphan_which_init_reaps(self):
        self.need_root()
        holder = self.spawn([*OWN_NAMESPACE, *self.as_user, "sh", "-c",
                             f"{self.workload_path} 'child do spin 100; name spun' 'sleep 600000' & "
                             f"{self.pfmtop} --format json -H -d 100ms >out & "
                             "while :; do sleep 0.05; done"])
        init = wait_until(lambda: children_of(holder.pid))[0]
        parent = wait_until(lambda: children_of(init))[0]
        orphan = wait_until(lambda: children_of(parent))[0]
        out = self.folder / "out"

        def records():
            return Records.parse(out.read_text().rpartition("\n")[0]) if out.exists() else Records()
        wait_until(lambda: len(records().of("process", name="spun")) >= 2)
        shown = len(records())
        for pid in (parent, orphan):
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: state_of(orphan) is None)
        intervals = len(records().of("process", pid=1))
        wait_until(lambda: len(records().of("process", pid=1)) >= intervals + 3)
        for row in Records(records()[shown:]).of("thread", name="(exited children)"):
            self.assertLess(row["counts"]["task-clock"], 6 * STEP_NS)

    def test_nor_that_of_a_child_outside_the_target(self):
        work = self.workload()
        child, _ = self.busy_child(work, work.pid)
        monitor = self.monitor("-H", "-d", "200ms", "-p", work.pid)
        os.kill(child, signal.SIGKILL)
        work(f"reap {child}")
        monitor.next_interval()
        self.assertNothingIsCharged(monitor.stop())

    def test_a_storm_that_is_under_way_at_the_start_lacks_no_interval(self):
        inside = self.namespace()
        script = f"while :; do {self.workload_path} 'spin 2' 'exit 0'; done"
        loop = self.spawn([*inside, *self.as_user, "sh", "-c", script])
        shell = wait_until(lambda: children_of(loop.pid))[0]
        wait_until(lambda: children_of(shell))
        for target, prefix in ([], inside), (["-p", shell], []):
            with self.subTest(target=target):
                command = [*prefix, *self.as_user, self.pfmtop, "--format", "json", "-H", "-d", "500ms", "-n", 3]
                records = Records.parse(self.execute([*command, *target]).stdout)
                rows = records.of("thread", name="(exited children)") + records.of("process", pid=None)
                self.assertEqual([], [row for row in rows if row["cpu_pct"] is None])
                children = rows + records.of("process", name="workload")
                self.assertEqual(3, len({row["time"] for row in children if row["cpu_pct"]}))

    def test_short_children_that_cannot_be_told_from_an_outsider_are_marked_as_missing(self):
        work = self.workload()
        child, _ = self.busy_child(work, work.pid)
        monitor = self.monitor("-d", "200ms", "-p", work.pid)
        monitor.next_interval()
        monitor.suspend()
        os.kill(child, signal.SIGKILL)
        work(f"reap {child}")
        work(STORM)
        monitor.resume()
        total = monitor.stop().one("process_total", pid=None)
        self.assertTrue(total["cpu_ns"] is None or "cpu_ns" in total["estimated"], total)


class Unreaped(GuestCase):
    def test_those_that_no_parent_waits_for_are_the_rest_of_the_machine_or_the_cgroup(self):
        setup = """
            mount -t cgroup2 none /sys/fs/cgroup; mkdir /sys/fs/cgroup/app
            sh -c 'echo $$ >/sys/fs/cgroup/app/cgroup.procs; exec ./workload ignore-children "children 9999 spin 5"' &
            sleep 0.2"""
        _, *reports = self.boot(setup, as_user(f"{JSON} -n 1 -d 500ms"), f"{JSON} -n 1 -d 500ms --cgroup /app")
        for records in map(Records.parse, reports):
            rest = records.one("process", pid=None)
            self.assertGreater(rest["cpu_pct"], 60)
            self.assertIn("cpu_pct", rest["estimated"])
            self.assertAlmostEqual(100, sum(row["cpu_pct"] or 0 for row in records.of("process")), delta=15)
