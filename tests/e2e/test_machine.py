"""The figures of the machine as a whole: in reports, in a recording and on the screen of its replay."""
import os
import re

from harness import SOURCE, variants
from recording_helpers import Recordings, change, examples, query


def stat_file(cpus, forks):
    """`cpus` maps a CPU's number to its ticks: user, nice, system, idle, iowait, irq, softirq, steal, guest."""
    lines = {"": [sum(column) for column in zip(*cpus.values())], **cpus}
    return "".join(f"cpu{cpu} {' '.join(map(str, ticks))} 0\n" for cpu, ticks in lines.items()) + f"processes {forks}\n"


@variants()
class Machine(Recordings):
    def test_known_ticks_reach_json_text_sql_and_the_screen(self):
        (self.folder / "stat").write_text(stat_file({0: [100] * 9, 5: [100] * 9}, 1000))
        (self.folder / "later").write_text(stat_file({0: [130, 110, 120, 110, 110, 104, 106, 110, 125],
                                                      5: [110, 100, 100, 190, 100, 100, 100, 100, 100]}, 1310))
        (self.folder / "stat").chmod(0o666)
        self.mount("--bind", self.folder / "stat", "/proc/stat")
        record = self.run_json("-d", "1000s", "--record", self.file, "--", "cp", "later", "stat").one("system")
        self.assertEqual({"user": 25, "system": 10, "irq": 5, "iowait": 5, "steal": 5, "idle": 50}, record["cpu_pct"])
        self.assertEqual((2, [70, None, None, None, None, 10], 310),
                         (record["cpus"], record["busy_pct"], record["forks"]))
        self.assertEqual(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"), record["memory"]["total_bytes"])
        self.assertEqual(record, self.replayed().one("system"))
        self.assertEqual([(25, 10, 5, 5, 5, 50, 310)], query(
            self.file, "SELECT user_pct, system_pct, irq_pct, iowait_pct, steal_pct, idle_pct, forks FROM system"))
        self.assertEqual([(0, 70), (5, 10)], query(self.file, "SELECT cpu, busy_pct FROM cpu_use"))
        words = "40% of 2  usr 25 sys 10 irq 5 io 5 steal 5 "
        self.assertRegex(self.run_pfmtop("replay", self.file, "--format", "text").stdout, rf"interval \S+  CPU {words}")
        screen = self.open_replay()
        screen.expect(f"CPU ▆ ▁ {words}")
        screen.quit()
        change(self.file, "DELETE FROM machine")
        self.assertIn("run.db is damaged", self.run_pfmtop("replay", self.file).stderr)

    def test_real_forks_and_pressure_and_the_manual_s_queries(self):
        work = self.workload()
        monitor = self.monitor("-d", "50ms", "--record", self.file, "-p", work.pid)
        for step in "churn 50", "hold 2000", "tid":
            monitor.next_interval()
            work(step)
        records = monitor.stop()
        self.assertGreaterEqual(sum(record["forks"] for record in records.of("system")), 50)
        has_pressure = self.execute([*self.as_user, "cat", "/proc/pressure/cpu"]).returncode == 0
        self.assertEqual(has_pressure, any(record["pressure"] for record in records.of("system")))
        sizes = [record["counts"]["rss"] for record in records.of("process", name="workload")]
        self.assertGreater(sizes[-1], 2000 * os.sysconf("SC_PAGESIZE"))
        levels = query(self.file, "SELECT size FROM levels WHERE event = 'rss' AND name = 'workload'")
        self.assertEqual(set(sizes) - {0}, {size for size, in levels} - {0})
        for sql in examples("recording.md", "sql"):
            if re.search(r"FROM (system|cpu_use|levels)\b", sql):
                self.assertTrue(query(self.file, sql), sql)

    def test_what_is_hidden_or_was_not_recorded_is_null(self):
        old = self.replayed(file=SOURCE / "tests/recordings/format-1.db").of("system")[0] if self.privileged else None
        for path in "/proc/stat", "/proc/meminfo":
            self.mount("--bind", "/dev/null", path)
        if os.path.exists("/proc/pressure"):
            self.mount("-t", "tmpfs", "none", "/proc/pressure")
        hidden = self.run_json("--", "sleep", "0.05").one("system")
        self.assertEqual({None}, set(hidden["memory"].values()))
        for record in filter(None, (hidden, old)):
            self.assertEqual({None}, {*record["cpu_pct"].values(), record["busy_pct"], record["forks"],
                                      record["pressure"], record["memory"]["swap_used_bytes"]})

    def test_a_report_reads_the_machine_only_if_it_prints_it(self):
        self.need_program("strace")
        for arguments, reads in (["--format", "text"], True), (["--format", "csv"], False), (["profile", "-b"], False):
            done = self.run_pfmtop(*arguments, "--", "true", wrapper=["strace", "-e", "trace=openat", "-fb", "execve"],
                                   env={**self.env, "ASAN_OPTIONS": "detect_leaks=0"})
            self.assertEqual(reads, "/proc/pressure" in done.stderr, arguments)
