"""What pfmtop reads from /proc beside the counts: users, command lines, and the machine's CPU use."""
import os
import pwd
from pathlib import Path

from harness import Case, variants
from recording_helpers import query
from test_screen import Opens


@variants(user=False)
class Facts(Opens):
    def test_refreshing_leaves_no_descriptor_behind(self):
        work = self.workload()
        monitor = self.monitor("-d", "10ms", "-p", work.pid, "-e", "page-faults", "--budget", 100)

        def descriptors_after(intervals):
            for _ in range(intervals):
                work("touch 1")
                monitor.next_interval()
            monitor.suspend()
            count = len(list(Path(f"/proc/{monitor.process.pid}/fd").iterdir()))
            monitor.resume()
            return count
        before = descriptors_after(2)
        self.assertAlmostEqual(before, descriptors_after(30), delta=3)  # It may be stopped while it reads a file.

    def test_a_rewritten_command_line_shows_at_the_end_of_the_interval(self):
        work = self.workload()
        screen = self.open("-p", work.pid, width=140)
        screen.expect_selected(f"{work.pid} ")
        screen.keys("c")
        for title in ("backend: idle", "backend: waiting"):
            work(f"title {title}")
            screen.expect(title)

    def test_a_process_has_its_effective_user_s_name_or_else_the_number(self):
        self.need_root()
        nameless = max(user.pw_uid for user in pwd.getpwall() if user.pw_uid < 60000) + 1
        users = {os.geteuid(): "root", 1: pwd.getpwuid(1).pw_name, nameless: str(nameless)}
        pids = {uid: self.workload(prefix=["setpriv", f"--euid={uid}"]).pid for uid in users}
        records = self.run_json("-n", "1", "-d", "10ms", "-p", ",".join(map(str, pids.values())))
        self.assertEqual(users, {uid: records.one("process", pid=pid)["user"] for uid, pid in pids.items()})


class Machine(Case):
    privileged = True

    def test_stolen_time_is_busy_neither_in_the_header_nor_for_a_cpu(self):
        def tick(n):
            """A fifth of the time is busy, half is stolen."""
            ticks = f"{10 * n} 0 {10 * n} {30 * n} 0 0 0 {50 * n} 0 0"
            lines = [f"cpu{cpu} {ticks}" for cpu in (" ", *range(os.cpu_count()))]
            with open(self.folder / "stat", "r+") as stat:
                stat.write("\n".join([*lines, "intr 1", "ctxt 1", "btime 1", "processes 1", ""]))
        (self.folder / "stat").touch()
        tick(1000)
        self.mount("--bind", self.folder / "stat", "/proc/stat")
        monitor = self.monitor("-C", "0", "-d", "20ms", "-e", "cpu-clock", "--record", "run.db")
        monitor.next_interval()
        monitor.suspend()
        tick(1001)
        monitor.resume()
        busy = monitor.until(lambda record: record["type"] == "cpu" and record["cpu_pct"])
        self.assertWithin(20, busy["cpu_pct"], 0.25)
        monitor.next_interval()
        monitor.stop()
        self.assertEqual([(0.2,)], query(self.folder / "run.db", "SELECT DISTINCT busy_share FROM intervals "
                                                                 "WHERE busy_share NOT NULL"))
