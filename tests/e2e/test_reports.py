"""Text, CSV and JSON, and how a run begins and ends."""
import csv
import io
import os
import signal
import subprocess
import time

from harness import PATIENCE, Records, alone, children_of, state_of, variants, wait_until

HOSTILE_NAMES = [b"=1+1", b'a,"b";c', b"\x1b[2Jx\x07", "\u009b\u202e漢字".encode(), b"cut\xe6\xbc", b") R 1 (x"]
CLEAN_NAMES = ["=1+1", 'a,"b";c', "?[2Jx?", "??漢字", "cut??", ") R 1 (x"]


@variants(root=False)
class Reports:
    def test_json_has_the_documented_records_in_order(self):
        work = self.workload()
        records = self.run_json("-H", "-n", "2", "-d", "10ms", "-p", work.pid, "-e", "Faults, cs", "-e", "task-clock")
        self.assertEqual(["start", "events", *["system", "process", "thread"] * 2, "process_total", "thread_total",
                          "total", "end"], [r["type"] for r in records if r["type"] != "notice"])
        process = {"time", "interval", "pid", "name", "user", "state", "threads", "cpu_pct", "wait_pct", "counts",
                   "coverage", "metrics"}
        total = {"pid", "tid", "name", "exited", "counts", "coverage", "metrics"}
        for kind, fields in {"start": {"format", "version", "host", "kernel", "time"}, "process": process,
                             "thread": process | {"tid", "blocked_pct"}, "process_total": total, "thread_total": total,
                             "end": {"threads", "threads_counted", "self_cpu_s", "exit_status"}}.items():
            self.assertLessEqual(fields, set(records.of(kind)[0]))
        self.assertEqual((1, os.uname().release), (records[0]["format"], records[0]["kernel"]))
        self.assertEqual(["Faults", "cs", "task-clock"], list(records.one("thread_total")["counts"]))

    def test_the_formats_agree(self):
        def run(*arguments):
            work = self.workload()
            work.warm_thread("toucher")
            process = self.spawn([*self.as_user, self.pfmtop, "-H", "-d", "20ms", "-e", "faults", "-p", work.pid,
                                  *arguments], stderr=subprocess.DEVNULL, text=True)
            first = process.stdout.readline()
            work("on toucher touch 4321")
            process.send_signal(signal.SIGINT)
            return first + process.stdout.read()

        records = Records.parse(run("--format", "json"))
        self.assertEqual(4321, records.one("thread_total", name="toucher")["counts"]["faults"])
        rows = list(csv.DictReader(io.StringIO(run("--format=CSV"), newline=""), strict=True))
        self.assertEqual({"process", "thread", "process_total", "thread_total"}, {row["type"] for row in rows})
        self.assertTrue(all(None not in row and None not in row.values() for row in rows))
        for kind in ("thread", "thread_total"):
            self.assertEqual(4321, sum(int(r["faults"]) for r in rows if (r["type"], r["name"]) == (kind, "toucher")))
        self.assertRegex(run(), r"\ntotals\n(.*\n)* +\d+ +\d+ toucher .* 4321\n")  # Not a terminal, so it prints.

    def test_text_has_the_date_and_the_zone_once_before_its_times_of_day(self):
        hours = 12 - time.gmtime().tm_hour  # It is noon there, so that the date does not change meanwhile.
        self.env["TZ"] = f"XYZ{-hours}"
        text = self.run_pfmtop("-n", "3", "-d", "10ms", "-p", self.workload().pid).stdout
        date = time.strftime("%F", time.gmtime(time.time() + 3600 * hours))
        self.assertRegex(text, rf"\A\ndate: {date} XYZ\n1[23]:\d\d:\d\d  interval ")
        self.assertEqual(1, text.count("date: "))

    def test_names_stay_text_in_every_format_and_locale(self):
        work = self.workload()
        tids = [work(f"on t{i} tid") for i in range(len(HOSTILE_NAMES))]
        for i, name in enumerate(HOSTILE_NAMES):
            work(b"on t%d name %s" % (i, name))
        self.env["LC_ALL"] = "C"
        arguments = ["-H", "-n", "1", "-d", "10ms", "-p", work.pid]
        records = self.run_json(*arguments)
        self.assertEqual(CLEAN_NAMES, [records.one("thread", tid=tid)["name"] for tid in tids])
        text = self.run_pfmtop("--format=csv", *arguments).stdout
        rows = {row["tid"]: row for row in csv.DictReader(io.StringIO(text))}
        self.assertEqual(["'=1+1", *CLEAN_NAMES[1:]], [rows[str(tid)]["name"] for tid in tids])
        table = self.run_pfmtop("-b", *arguments).stdout.split("\ntotals\n")[1].splitlines()
        self.assertTrue(all(line.isprintable() for line in table))
        self.assertEqual(1, len({len(line) + 2 * ("漢字" in line) for line in table}), table)

    def test_sorting_and_hiding_idle_rows(self):
        work = self.workload()
        for name in ("b", "c", "a", "idle"):
            work.warm_thread(name)
        monitor = self.monitor("-H", "-i", "-d", "1h", "-p", work.pid, "-e", "faults", "--sort", "FAULTS/s")
        work("do on a touch 200; on b touch 300; on c do touch 100; on c spin 50")
        self.assertEqual(["b", "a", "c", "workload"], [r["name"] for r in monitor.stop().of("thread") if r["tid"]])
        records = self.run_json("-H", "-n", "1", "-d", "10ms", "-p", work.pid, "--sort", "name")
        self.run_json("-n", "1", "-d", "10ms", "-p", work.pid, "--sort", "faults")  # Whether or not its title has :u.
        self.assertEqual(["a", "b", "c", "idle", "workload"], [r["name"] for r in records.of("thread")])

    def test_totals_are_in_one_order_whenever_the_tasks_ended(self):
        records = self.run_json("-H", "-d", "20ms", "--follow", "exact", "--", self.workload_path,
                                "children 1 do name first; spin 400", "on early spin 100", "on early quit", "sleep 100",
                                "on late spin 30")
        self.assertEqual(["first", "first", "workload", "early", "late"],
                         [r["name"] for r in records if "name" in r and (r.get("cpu_ns") or 0) > 25e6])

    def test_duration_ends_the_last_interval(self):
        records = self.run_json("--duration", "200ms", "-d", "1h", "-p", self.workload().pid)
        self.assertGreaterEqual(records.one("process")["interval"], 0.2)

    def test_start_after_leaves_out_the_beginning(self):
        monitor = self.monitor("--start-after", "1", "-d", "50ms", "-e", "faults", "--", "sh", "-c",
                               'exec "$0" "touch 5000" serve >/dev/null', self.workload_path, stdin=subprocess.PIPE)
        monitor.next_interval()
        monitor.process.stdin.write(b"touch 700\n")
        monitor.process.stdin.close()
        self.assertIn(monitor.wait().one("process_total")["counts"]["faults"], range(700, 730))
        self.assertIn("nothing was measured", self.run_json("--start-after", "1h", "--", "true").notices())

    def test_the_command_s_status_is_ours(self):
        for script, status in (("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", 143)):
            for follow in ("async", "exact"):
                records = self.run_json("--follow", follow, "--", "sh", "-c", script, status=status)
                self.assertEqual(status, records.one("end")["exit_status"])

    def test_a_command_that_outlasts_the_measuring_is_waited_for_untraced(self):
        script = "read -r line; grep TracerPid /proc/$$/status >tracer; exit 7"
        monitor = self.monitor("-n", "1", "-d", "10ms", "--follow", "exact", "--", "sh", "-c", script,
                               stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        self.assertIn(b"waiting for it to exit", monitor.process.stderr.readline())
        monitor.process.stdin.close()
        self.assertEqual(7, monitor.wait().one("end")["exit_status"])
        self.assertEqual((7, "TracerPid:\t0\n"), (monitor.process.returncode, (self.folder / "tracer").read_text()))

    def test_a_command_inherits_nothing_from_us(self):
        script = "ulimit -n; ls /proc/$$/fd; env | sort"
        wrapper = ["prlimit", "--nofile=200:1000"]
        for command in (["sh", "-c", script], ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]):
            self.run_json("--", *command, wrapper=wrapper)
            self.assertEqual(self.execute([*self.as_user, *wrapper, *command]).stdout, self.printed)

    def test_ctrl_c_ends_the_command_and_completes_the_report(self):
        monitor = self.monitor("--", "sleep", "600")
        os.killpg(monitor.process.pid, signal.SIGINT)
        self.assertTrue(monitor.wait().one("process_total")["exited"])
        self.assertEqual(130, monitor.process.returncode)

    def test_a_signal_for_us_alone_leaves_the_command_running(self):
        monitor = self.monitor("--", "sleep", "600", stderr=subprocess.PIPE)
        pid, = children_of(monitor.process.pid)
        self.end_later(pid)
        monitor.process.terminate()
        self.assertIsNone(monitor.wait().one("end")["exit_status"])
        self.assertEqual((143, "S"), (monitor.process.returncode, state_of(pid)))
        self.assertIn(b"is still running", monitor.process.stderr.readline())

    def test_a_closed_pipe_ends_the_run_quietly_and_at_once(self):
        process = self.spawn([*self.as_user, self.pfmtop, "--format", "json", "-d", "1h", "-p", self.workload().pid],
                             stderr=subprocess.PIPE)
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual((0, b""), (process.wait(PATIENCE), process.stderr.read()))

    def test_a_full_disk_ends_the_run_with_a_message(self):
        arguments = ["--format", "json", "-d", "10ms", "-p", self.workload().pid]
        self.assertRefused(self.run_pfmtop("-o", "/dev/full", *arguments), 1, "/dev/full", "No space left")
        limited = ["prlimit", "--fsize=3000"]
        self.assertRefused(self.run_pfmtop("-o", "big", *arguments, wrapper=limited), 1, "too large")

    @alone  # Its 600 rings use up the user's locked memory.
    def test_a_stalled_reader_loses_nothing_and_cannot_block_a_signal(self):
        work = self.workload()
        work("sleepers 300")
        command = [*self.as_user, self.pfmtop, "--format", "json", "-H", "-d", "10ms", "-e", "faults", "-p", work.pid]
        stalled, resumed = self.spawn(command), self.spawn(command + ["-n", "40"])
        for process in (stalled, resumed):
            wait_until(lambda: os.read(process.stdout.fileno(), 1))
        work("do touch 2000; sleep 600")
        stalled.terminate()
        self.assertEqual(0, stalled.wait(PATIENCE))
        records = Records.parse("{" + resumed.stdout.read().decode())
        self.assertEqual(40, len(records.of("process")))
        self.assertIn(sum(record["counts"]["faults"] for record in records.of("process")), range(2000, 2010))

    def test_the_totals_of_thousands_of_exited_tasks_all_arrive_at_the_end(self):
        records = self.run_json("-H", "-d", "100ms", "--follow", "exact", "--", self.workload_path, "children 3000 tid")
        kinds = [record["type"].endswith("total") for record in records[:-1]]
        self.assertEqual(sorted(kinds), kinds)
        self.assertEqual(3001, sum(record["pid"] is not None for record in records.of("process_total")))
