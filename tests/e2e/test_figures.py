"""The figures that the kernel accounts without a counter are named and used as events are."""
from subprocess import PIPE

from guest import JSON, GuestCase
from harness import Records, variants

MB = 1 << 20


@variants()
class Figures:
    def test_a_figure_is_counted_in_sets_and_formulas_and_replayed(self):
        (self.folder / "my.ini").write_text("[set mine]\nevents = wait-time\nmetric twice = 2 * Wait-Time\n")
        work = self.workload(prefix=[*self.as_user, "taskset", "-c", "0"])
        self.spawn(["taskset", "-c", "0", self.workload_path, "spin 60000"])
        monitor = self.monitor("--config", "my.ini", "-S", "mine", "--sort", "wait-time", "--record", "run.db",
                               "-d", "50ms", "-p", work.pid)
        monitor.next_interval()
        work("spin 100")
        records = monitor.stop()
        self.assertEqual("ns", records.event("wait-time")["unit"])
        total = records.one("process_total")
        self.assertGreater(total["wait_ns"], 1e7)
        self.assertEqual(total["wait_ns"], total["counts"]["wait-time"])
        self.assertEqual(2 * total["wait_ns"], total["metrics"]["twice"])
        self.assertEqual(total, self.run_json("replay", "run.db").one("process_total"))
        self.assertRefused(self.run_pfmtop("replay", "run.db", "-e", "cycles"), 1, "not in the recording")

    def test_the_catalog_finds_a_figure_by_its_description(self):
        found = Records.parse(self.run_pfmtop("events", "--format", "json", "waiting", "CPU").stdout)
        found.one("event", name="wait-time", source="proc", available=True, modifiers=[])

    def test_what_needs_a_counter_is_refused(self):
        for arguments, status, words in (("-e wait-time:u", 2, "leave out :u"), ("-e wiat-time", 2, "mean wait-time"),
                                         ("profile -e wait-time", 1, "only a counter gives samples"),
                                         ("--every wait-time=1ms", 1, "only a counter can end a slice")):
            with self.subTest(arguments):
                self.assertRefused(self.run_pfmtop(*arguments.split(), "--", "true"), status, words)

    def test_a_figure_is_unknown_for_single_slices(self):
        self.need_counters()
        records = self.run_json("--every", "task-clock=5ms", "-e", "wait-time", "--", self.workload_path, "spin 50")
        self.assertIn("not counting wait-time for single slices: it is read from /proc", records.notices())
        self.assertEqual({None}, {record["counts"]["wait-time"] for record in records.of("slice")})

    def test_the_default_figures_are_left_out_of_slices(self):
        self.need_counters()
        records = self.run_json("--every", "task-clock=5ms", "--", self.workload_path, "spin 50")
        self.assertIn("page-faults", records.of("slice")[0]["counts"])
        self.assertNotRegex(str(records), "rss|read-bytes|write-bytes")

    def writer(self, megabytes):
        """A command that writes this much to a file in the test's folder, through the page cache."""
        if self.execute(["stat", "-f", "-c", "%T", "."]).stdout.strip() in ("tmpfs", "ramfs"):
            self.skipTest("the test's folder is not on storage")
        return f"dd if=/dev/zero of=data bs=1M count={megabytes} status=none"

    def assertWritten(self, megabytes, rows):
        written = sum(row["counts"]["write-bytes"] or 0 for row in rows)
        self.assertTrue(megabytes * MB <= written <= (megabytes + 1) * MB, written / MB)  # With the metadata.

    def test_bytes_that_children_write_are_shown_once_whether_or_not_they_had_a_row(self):
        inside = self.namespace()
        script = f"read go; {self.writer(3)}; (sleep 0.5; {self.writer(4)}; sleep 0.5); echo done; read end"
        shell = self.spawn([*inside, *self.as_user, "sh", "-c", script], stdin=PIPE, stdout=PIPE, encoding="utf-8")
        monitor, ours = self.monitor_inside(inside, "-d", "100ms")
        print(file=shell.stdin, flush=True)
        shell.stdout.readline()
        for _ in range(3):
            monitor.next_interval()
        self.assertWritten(7, monitor.stop(ours).of("process_total"))

    def test_a_command_s_bytes_and_modes_add_up(self):
        script = f"{self.writer(5)}; {self.workload_path} 'spin 200' 'exit 0'"
        totals = self.run_json("-e", "write-bytes,user-time,system-time", "--", "sh", "-c", script).of("process_total")
        self.assertWritten(5, totals)
        modes = sum(row["counts"][name] or 0 for row in totals for name in ("user-time", "system-time"))
        self.assertAlmostEqual(sum(row["cpu_ns"] or 0 for row in totals), modes, delta=30e6)

    def test_bytes_count_as_read_only_if_they_come_from_storage(self):
        self.execute([*self.as_user, "sh", "-c", self.writer(6) + " conv=fsync"])
        for flags, megabytes in ([], 0), (["iflag=direct"], 6):
            totals = self.run_json("-e", "read-bytes", "--", "dd", "if=data", "of=/dev/null", "bs=1M", *flags)
            self.assertAlmostEqual(megabytes * MB, totals.one("process_total")["counts"]["read-bytes"], delta=MB)

    def test_a_level_is_a_size_whose_total_is_its_peak_also_in_a_part_of_a_replay(self):
        script = "import mmap; input(); m = mmap.mmap(-1, 64 << 20); m.write(bytes(64 << 20)); print(flush=True); " \
                 "input(); m.close(); print(flush=True); input()"
        grower = self.spawn([*self.as_user, "/usr/bin/python3", "-c", "print(flush=True); " + script],
                            stdin=PIPE, stdout=PIPE, encoding="utf-8")
        grower.stdout.readline()
        monitor = self.monitor("-H", "-e", "rss,swap", "-d", "50ms", "--record", "run.db", "-p", grower.pid)
        for _ in range(2):
            monitor.next_interval()
            print(file=grower.stdin, flush=True)
            grower.stdout.readline()
            monitor.next_interval()
            monitor.next_interval()
        records = monitor.stop()
        sizes = [row["counts"]["rss"] for row in records.of("process")]
        self.assertAlmostEqual(sizes[0], sizes[-1], delta=4 * MB)
        self.assertGreater(max(sizes), sizes[0] + 62 * MB)
        self.assertEqual({"rss": max(sizes), "swap": 0}, records.one("process_total")["counts"])
        self.assertEqual({None}, {row["counts"]["rss"] for row in records.of("thread")})
        replayed = self.run_json("replay", "run.db", "-H")
        self.assertEqual(records.of("process") + records.of("process_total"),
                         replayed.of("process") + replayed.of("process_total"))
        last = self.run_json("replay", "run.db", "--from", "end")
        self.assertEqual(sizes[-1], last.one("process_total")["counts"]["rss"])
        series = self.run_pfmtop("replay", "run.db", "--format", "prometheus").stdout
        self.assertRegex(series, rf'pfmtop_level{{name="python3".*event="rss".*}} {sizes[-1]}\n')
        text = self.run_pfmtop("replay", "run.db", "-b").stdout
        self.assertRegex(text, r"RSS +SWAP +RSS/s +SWAP/s")
        self.assertRegex(text, r"M +0 +-\d")

    def test_a_brief_command_has_the_kernel_s_peak_or_an_unknown_one(self):
        large = self.run_json("-e", "rss", "--", "/usr/bin/python3", "-c", "b'x' * (200 << 20)")
        self.assertAlmostEqual(208 * MB, large.one("process_total")["counts"]["rss"], delta=8 * MB)
        small = self.run_json("-e", "rss", "-d", "1h", "--", "true")
        self.assertEqual([None, None], [small.one(kind)["counts"]["rss"] for kind in ("process_total", "total")])
        self.assertIsNone(self.run_json("--by", "name", "-d", "1h", "--", "true").one("group_total")["counts"]["rss"])

    def test_a_brief_command_s_modes_are_the_split_of_its_cpu_time(self):
        for command in ["true"], ["sh", "-c", "/bin/true; /bin/true; :"]:
            (self.folder / "run.db").unlink(missing_ok=True)
            records = self.run_json("--summary", "--record", "run.db", "--", *command)
            total = records.one("total")
            modes = total["counts"]["user-time"] + total["counts"]["system-time"]
            self.assertGreater(modes, 0)
            if "user-time" not in total["coverage"]:
                self.assertWithin(total["cpu_ns"], modes, 0.05)
            self.assertEqual(total["counts"], self.run_json("replay", "run.db").one("total")["counts"])

    def test_another_user_s_bytes_are_denied_and_not_zero(self):
        self.need_root()
        if self.privileged:
            return self.assertEqual(0, self.bytes_of_root()["counts"]["write-bytes"])
        row = self.bytes_of_root()
        self.assertIsNone(row["counts"]["write-bytes"])
        self.assertGreater(row["counts"]["rss"], 0)

    def bytes_of_root(self):
        sleeper = self.spawn(["sleep", "600"])
        return self.run_json("-e", "write-bytes,rss", "-n", 1, "-d", "50ms", "-p", sleeper.pid).one("process")


class DelayAccounting(GuestCase):
    def test_a_wait_for_io_is_refused_while_it_is_off_and_unknown_for_older_tasks(self):
        _, refusal, report = self.boot(
            "./workload 'name older' 'spin 600000' & sleep 0.2", f"{JSON} -e io-wait-time -- true 2>&1 || true",
            "echo 1 >/proc/sys/kernel/task_delayacct; (sleep 2; exec ./workload 'name newer' 'spin 600000') & "
            f"{JSON} --engine sessions -e io-wait-time -d 1s -n 4")
        self.assertIn("sysctl kernel.task_delayacct=1", refusal)
        totals = Records.parse(report).of("process_total")
        waits = {row["name"]: row["counts"]["io-wait-time"] for row in totals}
        self.assertEqual((None, 0), (waits["older"], waits["newer"]))
