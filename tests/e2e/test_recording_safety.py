"""No data of a recording is lost when a reader stalls, or its files are copied, moved or named as output."""
import contextlib
import fcntl
import os
import shutil
import sqlite3
import subprocess

from harness import PATIENCE, SOURCE, Records, threads_of, variants, wait_until
from recording_helpers import Recordings, query
from terminal import Terminal

SAMPLE = SOURCE / "tests/recordings/format-1.db"
BACKLOG_UPDATES = 64


def small_pipe(case, is_full=False):
    reader, writer = os.pipe()
    size = fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    os.write(writer, b"\n" * size * is_full)
    case.addCleanup(os.close, writer)
    return case.enterContext(open(reader, "rb")), writer


class Recording(Recordings):
    def record(self, *arguments, interval="10ms", **options):
        self.need_counters()
        self.work = self.workload()
        process = self.spawn([*self.as_user, self.pfmtop, "-d", interval, "-e", "faults:u", "-p", self.work.pid,
                              "--record", "run.db", *arguments], **{"stderr": subprocess.PIPE, **options})
        wait_until(lambda: self.intervals_alone() or (interval == "1h" and self.intervals_alone() == 0))
        return process

    def intervals_alone(self, file=None):
        """Those in the named file, without its log; None while that cannot be told."""
        try:
            with contextlib.closing(sqlite3.connect(f"{(file or self.file).as_uri()}?mode=ro&immutable=1",
                                                    uri=True)) as database:
                return database.execute("SELECT count(*) FROM intervals").fetchone()[0]
        except sqlite3.DatabaseError:
            return None

    def await_alone(self, count, file=None):
        wait_until(lambda: (self.intervals_alone(file) or 0) >= count)

    def finish(self, process, status=0):
        process.terminate()
        self.assertEqual(status, process.wait(PATIENCE))

    def files(self):
        return sorted(path.name for path in self.folder.glob("*.db*"))


@variants(root=False)
class Readers(Recording):
    def test_a_stalled_report_gets_a_longer_interval_while_the_recording_gets_them_all(self):
        reader, writer = small_pipe(self, is_full=True)
        process = self.record("--format", "json", "-H", stdout=writer)
        self.await_alone(BACKLOG_UPDATES + 5)
        self.work("do on brief touch 345; sleep 200; on brief quit; touch 100; sleep 100")
        self.await_alone(self.intervals() + 10)
        printed = Records()
        while not printed.of("end"):
            printed += Records.parse(reader.readline().strip())
            if printed and printed[-1]["type"] == "thread" and printed[-1]["name"] == "brief":
                process.terminate()
        recorded = self.replayed("-H")
        self.assertEqual("X", printed.one("thread", name="brief")["state"])
        self.assertLess(len(printed.of("process")), len(recorded.of("process")))
        for kind in ("process", "thread"):
            self.assertEqual(*(sum(r["counts"]["faults:u"] or 0 for r in it.of(kind)) for it in (recorded, printed)))
            self.assertEqual(recorded.of(f"{kind}_total"), printed.of(f"{kind}_total"))
        self.assertAlmostEqual(*(sum(r["interval"] for r in it.of("process")) for it in (recorded, printed)), places=3)

    def test_a_reader_that_leaves_and_a_full_disk_end_only_the_report(self):
        for arguments, words, status in ([], b"has lost its reader", 0), (["-o", "/dev/full"], b"cannot be written", 1):
            process = self.record("--format", "json", *arguments)
            process.stdout.close()
            self.assertIn(words + b", but the recording in run.db goes on", process.stderr.readline())
            self.await_intervals(5)
            self.finish(process, status)
            self.assertEqual([("request",)], query(self.file, "SELECT ended_by FROM ending"))
            self.file.unlink()

    def test_a_stalled_standard_error_holds_up_neither_the_recording_nor_its_end(self):
        process = self.record("-o", "/dev/full", stderr=small_pipe(self, is_full=True)[1])
        self.await_alone(BACKLOG_UPDATES + 5)
        process.terminate()
        wait_until(lambda: self.files() == ["run.db"])
        self.assertEqual([("request",)], query(self.file, "SELECT ended_by FROM ending"))

    def test_a_stalled_terminal_holds_up_neither_the_recording_nor_a_command(self):
        self.need_counters()
        script = "until test -e go; do sleep 0.05; done; seq 200000; touch done; exec sleep 600"
        screen = Terminal(self, [*self.as_user, self.pfmtop, "-d", "10ms", "--record", "run.db", "--",
                                 "sh", "-c", script])
        screen.expect(" REC$")
        screen.keys("C-s")
        (self.folder / "go").touch()
        wait_until((self.folder / "done").exists)
        self.await_intervals(BACKLOG_UPDATES)
        screen.keys("C-q")
        screen.expect(r"Output \(200k\)")
        screen.keys("C-c")
        screen.expect(r"^200000\nrestored, status 130")

    def test_the_named_file_keeps_up_beside_a_replay_and_tells_of_a_query_that_holds_it_back(self):
        process = self.record("-o", "/dev/null", interval="50ms")
        screen = self.open_replay()
        screen.keys("Space")
        self.await_alone(self.intervals() + 1)
        reader = sqlite3.connect(f"{self.file.as_uri()}?mode=ro", uri=True)
        reader.execute("BEGIN").execute("SELECT * FROM intervals").fetchall()
        self.assertIn(b"while a query is open, SQLite keeps the newer part", process.stderr.readline())
        reader.close()
        count = self.intervals()
        self.await_alone(count)
        process.kill()
        process.wait()
        copy = shutil.copy(self.file, self.folder / "copy.db")
        copy.chmod(0o644)
        self.assertGreaterEqual(len(self.replayed(file=copy).of("process")), count)

    def test_a_copy_that_was_taken_during_a_write_gives_what_comes_before(self):
        process = self.record("-o", "/dev/null")
        self.work("touch 100")
        self.await_alone(self.intervals() + 100)
        process.kill()
        process.wait()
        copy = self.folder / "copy.db"
        copy.write_bytes(self.file.read_bytes())
        (last,), = query(copy, "SELECT max(interval) FROM counts")
        with sqlite3.connect(copy) as database:
            database.execute("DELETE FROM counts WHERE interval = ?", [last])
        database.close()
        copy.chmod(0o666)
        done = self.run_pfmtop("replay", copy, "--format", "json")
        records = Records.parse(done.stdout)
        self.assertEqual(1, done.returncode)
        self.assertIn("since it was being written, with: sqlite3 FILE", done.stderr)
        self.assertIn("only what comes before the damage", records.notices())
        self.assertEqual(self.replayed().of("process")[:last - 1], records.of("process"))
        self.assertEqual(1, len(records.of("process_total")))


@variants(root=False)
class Names(Recording):
    def test_no_output_goes_to_any_file_of_a_recording(self):
        process = self.record("-o", "/dev/null")
        for name, target in ("link", "run.db"), ("link2", "run.db-wal"), ("link3", "run.db-journal"):
            (self.folder / name).symlink_to(target)
        for name, target in ("hard", "run.db"), ("hard2", "run.db-wal"), ("hard3", "run.db-shm"):
            os.link(self.folder / target, self.folder / name)
        names = ["run.db", "run.db-wal", "run.db-shm", "run.db-journal", "hard", "hard2", "hard3"]
        for name in *names, "link", "link2", "link3":
            self.assertRefused(self.run_pfmtop("-o", name, "--", "true"), 1, "recording")
            self.assertRefused(self.run_pfmtop("--format", "prometheus", "-o", name, "--", "true"), 1)
            self.assertNotEqual(0, self.run_pfmtop("--record", name, "--", "true").returncode)
        for job in "doctor", "events":
            self.assertRefused(self.run_pfmtop(job, "-o", "run.db"), 1, "run.db is a recording")
        with open(self.file, "ab") as appended:
            self.assertRefused(self.run_pfmtop("--", "true", stdout=appended), 1, "run.db is a recording")
        for name in "new.db-wal", "new.db-shm", "new.db-journal":
            done = self.run_pfmtop("--record", "new.db", "-o", name, "--", "true")
            self.assertRefused(done, 2, "the recording itself")
        self.assertEqual(["run.db", "run.db-shm", "run.db-wal"], self.files())
        self.finish(process)
        self.assertEqual(0, self.replayed().one("end")["exit_status"])

    def test_a_new_recording_leaves_a_file_with_the_name_of_its_index(self):
        index = shutil.copy(SAMPLE, self.folder / "run.db-shm")
        self.assertRefused(self.run_pfmtop("--record", "run.db", "--", "true"), 1, "run.db-shm is left")
        self.assertEqual(SAMPLE.read_bytes(), index.read_bytes())

    def test_prometheus_and_the_config_spare_a_recording_that_comes_to_their_name(self):
        self.need_counters()
        screen = Terminal(self, [*self.as_user, "env", "XDG_CONFIG_HOME=" + str(self.folder), self.pfmtop, "-p",
                                 self.workload().pid])
        screen.expect("workload")
        (self.folder / "pfmtop").mkdir()
        process = self.spawn([*self.as_user, self.pfmtop, "--format", "prometheus", "-o", "run.db", "-d", "1h", "-p",
                              self.workload().pid], stderr=subprocess.PIPE)
        wait_until(lambda: len(threads_of(process.pid)) > 1)  # It has tried its output by then.
        shutil.copy(SAMPLE, self.file).chmod(0o666)
        (self.folder / "pfmtop/config.ini").symlink_to("../run.db-wal")
        screen.keys("W")
        screen.expect(r"belongs\s+to\s+the\s+recording")
        self.finish(process, 1)
        self.assertIn(b"run.db is a recording", process.stderr.read())
        self.assertEqual((["run.db"], SAMPLE.read_bytes()), (self.files(), self.file.read_bytes()))

    def test_it_follows_a_move_and_outlives_its_log(self):
        process = self.record("-o", "/dev/null")
        moved = self.folder / "moved.db"
        self.file.rename(moved)
        self.assertIn(f"run.db was moved; the recording goes on in {moved}", process.stderr.readline().decode())
        self.assertEqual(["moved.db", "moved.db-shm", "moved.db-wal"], self.files())
        self.await_alone((self.intervals_alone(moved) or 0) + 1, moved)
        (self.folder / "moved.db-wal").unlink()
        wait_until((self.folder / "moved.db-wal").exists)
        self.work("touch 1234")
        self.finish(process)
        self.assertEqual(["moved.db"], self.files())
        self.assertGreaterEqual(self.replayed(file=moved).one("process_total")["counts"]["faults:u"], 1234)

    def test_it_says_so_if_the_file_is_lost_and_harms_none_that_took_its_name(self):
        other = self.folder / "other"
        for fate, act, is_left in (("deleted", self.file.unlink, False),
                                   ("replaced", lambda: other.rename(self.file), True),
                                   ("overwritten", lambda: self.file.write_bytes(SAMPLE.read_bytes()), True)):
            shutil.copy(SAMPLE, other)
            process = self.record("-o", "/dev/null", interval="1h")
            act()
            self.assertEqual(1, process.wait(PATIENCE))
            self.assertIn(f"the recording run.db was {fate}", process.stderr.read().decode())
            self.assertEqual(["run.db"] * is_left, self.files())
            if is_left:
                self.assertEqual(SAMPLE.read_bytes(), self.file.read_bytes())
                self.file.unlink()


@variants(user=False, sanitized=False)
class Resources(Recordings):
    def test_totals_that_cannot_wait_in_a_temporary_file_are_printed_early(self):
        disk, self.as_user = self.small_disk("16k")
        self.env["TMPDIR"] = str(disk)
        records = self.run_json("-H", "-d", "50ms", "--follow", "exact", "--record", self.file, "--",
                                self.workload_path, "children 2100 tid", "sleep 200")
        self.assertIn(f"cannot wait in {disk} (No space left on device)", records.notices())
        self.assertEqual(2101, sum(record["pid"] is not None for record in records.of("process_total")))

    def test_each_refusal_for_lack_of_descriptors_says_so(self):
        shutil.copy(SAMPLE, self.folder / "old.db")
        for arguments in (["--record", "run.db", "-o", "out", "--", "true"], ["replay", "old.db", "-o", "out"],
                          ["replay", "old.db", "--format", "prometheus", "-o", "out"]):
            for limit in range(4, 12):
                done = self.run_pfmtop(*arguments, wrapper=["prlimit", f"--nofile={limit}"])
                if done.returncode or limit == 4:
                    self.assertRegex(done.stderr, "; raise .*ulimit -n")
                    self.assertEqual([], list(self.folder.glob("run.db*")))

    def test_a_full_or_read_only_disk_is_named(self):
        disk, self.as_user = self.small_disk("16k")
        self.execute([*self.as_user, "sh", "-c", "cat /dev/zero >disk/rest"])
        for cause in "No space left on device", "Read-only file system":
            for option in ["--record"], ["-o"], ["--format", "prometheus", "-o"]:
                done = self.run_pfmtop(*option, f"disk/file{len(option)}{option[0]}", "--", "true")
                self.assertEqual(1, done.returncode)
                self.assertIn(cause, done.stderr)
            self.execute([*self.as_user, "mount", "-o", "remount,ro", disk])
