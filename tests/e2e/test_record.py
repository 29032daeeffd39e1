"""--record: the file's size and permissions, what survives a kill or a full disk, and damaged files."""
import random
import shutil
import signal
import sqlite3
import stat
import subprocess
import time
from pathlib import Path

from harness import SOURCE, Case, Records, programs, variants, wait_until
from recording_helpers import Recordings, change, query
from terminal import Terminal

SAMPLE = SOURCE / "tests/recordings/format-1.db"


@variants()
class Files(Recordings):
    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_one_private_file_with_an_id_and_a_version_under_any_name(self):
        for name in ("run.db", "a b?c#d%41 é.db", ":memory:", "file:x"):
            done = self.run_pfmtop("--record", name, "--", "true", umask=0)
            self.assertEqual(0, done.returncode, done.stderr)
            self.assertEqual([name], self.names())
            path = self.folder / name
            self.assertEqual(0o600, stat.S_IMODE(path.stat().st_mode))
            self.assertEqual([[(0x70666d74,)], [(2,)]],
                             [query(path, f"PRAGMA {it}") for it in ("application_id", "user_version")])
            self.assertEqual(1, len(self.replayed(file=name).of("process_total")))
            path.unlink()

    def test_nothing_is_overwritten_and_a_run_that_cannot_begin_leaves_no_file(self):
        self.file.write_text("precious")
        (self.folder / "link").symlink_to("elsewhere")
        (self.folder / "crashed.db-wal").write_text("the end of a run")
        before = self.names()
        for arguments, status, words in (
                (["run.db", "-o", "out"], 1, "run.db is there already"), (["link"], 1, "link is there already"),
                (["crashed.db"], 1, "crashed.db-wal is left from an earlier recording"),
                (["new.db", "-o", "./new.db"], 2, "-o names the recording itself"),
                (["no/such.db"], 1, "cannot record in no/such.db (No such file"), (["-b"], 2, "a file of its own")):
            self.assertRefused(self.run_pfmtop("--record", *arguments, "--", "touch", "started"), status, words)
        self.assertRefused(self.run_pfmtop("--record", "new.db", "--", "./missing"), 127)
        self.assertEqual((before, "precious"), (self.names(), self.file.read_text()))
        shutil.copy(SAMPLE, self.file)
        self.file.chmod(0o666)
        self.assertRefused(self.run_pfmtop("replay", self.file, "-o", "run.db"), 2, "-o names the recording itself")
        self.assertRefused(self.run_pfmtop("-o", "run.db", "--", "true"), 1, "run.db is a recording, which")
        self.assertRefused(self.run_pfmtop("run.db"), 2, "write pfmtop replay run.db")
        self.assertEqual(SAMPLE.read_bytes(), self.file.read_bytes())

    def test_idle_threads_take_no_rows(self):
        self.need_counters()
        work = self.workload()
        work("sleepers 200")
        work.wait_until_idle()
        self.run_json("-p", work.pid, "-d", "20ms", "-n", 30, "--record", self.file)
        self.assertEqual([(30, 202)], query(self.file, "SELECT max(id), (SELECT count(*) FROM tasks) FROM intervals"))
        for table in ("tasks", "states", "counts", "totals"):
            self.assertEqual([], query(self.file, f"SELECT * FROM {table} WHERE interval > 2"))

    def test_after_kill_9_all_but_the_last_second_is_there_wherever_it_is_read(self):
        self.need_counters()
        monitor = self.monitor("-d", "50ms", "-p", self.spawn([*self.as_user, self.workload_path, "spin 0"]).pid,
                               "--record", self.file)
        seen = monitor.next_interval()
        monitor.until(lambda record: record.get("time", 0) > seen["time"] + 1)
        for companion in self.folder.glob("run.db-*"):
            self.assertEqual(0o600, stat.S_IMODE(companion.stat().st_mode))
        monitor.process.kill()
        monitor.process.wait()
        closed = self.folder / "closed"
        closed.mkdir()
        for name in ("run.db", "run.db-wal"):
            Path(shutil.copy(self.folder / name, closed)).chmod(0o444)
        closed.chmod(0o555)
        self.addCleanup(closed.chmod, 0o755)
        records = self.replayed()
        self.assertEqual(records, self.replayed(file=closed / "run.db"))
        self.assertIn(seen, records)
        self.assertIn("cut short", records.notices())
        self.assertEqual([("ok",)], query(self.file, "PRAGMA integrity_check"))

    def test_it_goes_on_while_the_report_s_reader_and_a_query_stall(self):
        self.need_counters()
        work = self.workload()
        work("sleepers 300")
        process = self.spawn([*self.as_user, self.pfmtop, "-H", "-d", "20ms", "-p", work.pid, "--format", "json",
                              "--record", self.file], stderr=subprocess.PIPE)
        wait_until(self.intervals)
        reader = sqlite3.connect(f"{self.file.as_uri()}?mode=ro", uri=True)
        self.addCleanup(reader.close)
        rows = reader.execute("SELECT * FROM tasks")
        rows.fetchone()
        wait_until(lambda: self.intervals() >= 16)
        process.send_signal(signal.SIGINT)
        self.assertEqual(Records.parse(process.stdout.read()), self.replayed())
        self.assertIn(b"run.db-wal; copy both files", process.stderr.read())


@variants(user=False)
class FullDisk(Recordings):
    def test_a_report_ends_with_the_cause_and_the_file_is_whole_in_itself(self):
        work = self.workload()
        work("sleepers 20")
        work.tell("churn 100000")
        disk, inside = self.small_disk("700k")
        self.as_user = inside
        live = self.run_json("-H", "-p", work.pid, "-d", "50ms", "--record", disk / "run.db", status=1)
        self.assertEqual(1, live.one("end")["exit_status"])
        self.assertEqual("run.db\n", self.execute([*inside, "ls", disk]).stdout)
        self.execute([*inside, "sh", "-c", "cat /dev/zero >disk/rest"])
        kept = self.replayed(file=disk / "run.db").of("thread")
        self.assertEqual(live.of("thread")[:len(kept)], kept)
        self.assertGreater(len({record["time"] for record in kept}), 1)

    def test_the_screen_goes_on_and_says_so(self):
        work = self.workload()
        disk, inside = self.small_disk("2m")
        screen = Terminal(self, [*inside, self.pfmtop, "-d", "50ms", "-p", work.pid, "--record", "disk/run.db"])
        screen.expect(" REC$")
        wait_until(lambda: self.execute([*inside, self.pfmtop, "replay", "disk/run.db"]).returncode == 0)
        filled = time.time()
        self.execute([*inside, "sh", "-c", "cat /dev/zero >disk/rest"])
        screen.expect(r"cannot record in disk/run.db \(No space left on device\); free some space")
        screen.expect_gone(" REC$")
        work("name renamed")
        screen.expect(" renamed ")
        screen.quit(1)
        self.as_user = inside
        self.assertGreater(self.replayed(file=disk / "run.db").of("process")[-1]["time"], filled - 1)


class Hour(Case, Recordings):
    privileged = False

    def test_a_thousand_threads_with_one_in_a_hundred_active_stay_under_20_mb(self):
        self.assertEqual(0, self.execute([programs() / "synthetic_hour", "record", self.file, 1000, 1]).returncode)
        self.assertLess(self.file.stat().st_size, 20e6)
        self.assertEqual([(2000, 1007)], query(self.file, "SELECT interval, tid FROM figures WHERE kind = 'thread' "
                                                          "AND event = 'page-faults' AND count = 54321"))

    def test_the_screen_keeps_over_ten_minutes_of_them_within_its_bound(self):
        for shape in ((1, 1000), (1000, 1)):
            intervals, heap = map(int, self.execute([programs() / "synthetic_hour", "keep", *shape]).stdout.split())
            self.assertGreater(intervals, 1800)
            self.assertLess(heap, 70 << 20)


@variants(root=False)
class Refusals(Recordings):
    def refuse(self, *words, arguments=(), status=1):
        self.assertRefused(self.run_pfmtop("replay", "run.db", *arguments), status, *words)

    def copy_sample(self):
        self.file.write_bytes(SAMPLE.read_bytes())
        self.file.chmod(0o644)

    def test_files_that_are_not_ours(self):
        self.refuse("cannot read run.db (No such file")
        self.file.mkdir()
        self.refuse("has no interval of a flight recorder")
        self.file.rmdir()
        for content, words in (b"", "is empty"), (b'{"type":"start"}\n' * 100, "is not a recording"):
            self.file.write_bytes(content)
            self.refuse(words, "pfmtop --record")
        self.file.unlink()
        change(self.file, "CREATE TABLE intervals (id)")
        self.refuse("another program's SQLite database")
        self.copy_sample()
        self.file.chmod(0)
        self.refuse("private to its owner")

    def test_a_newer_format(self):
        self.copy_sample()
        change(self.file, "PRAGMA user_version = 3")
        self.refuse("has format 3, and this pfmtop reads up to 2; replay it with a newer pfmtop")

    def test_a_file_that_is_cut_off(self):
        for size in (100, 8192, SAMPLE.stat().st_size - 4096):
            self.file.write_bytes(SAMPLE.read_bytes()[:size])
            self.refuse("run.db is damaged")

    def test_a_changed_or_missing_row_is_never_shown_as_measured(self):
        for view, sql in (("tasks", "UPDATE counts SET count = count + 1 WHERE interval = 3 AND slot = 0"),
                          ("tasks", "DELETE FROM counts WHERE interval = 3"), ("tasks", "DROP TABLE states"),
                          ("tasks", "DELETE FROM intervals WHERE id = 3"), ("tasks", "UPDATE tasks SET name = 'x'"),
                          ("tasks", "DELETE FROM metrics"), ("tasks", "DELETE FROM tasks WHERE name = 'called'"),
                          ("tasks", "DELETE FROM entries WHERE id = 2"), ("profile", "UPDATE gains SET weight = 9"),
                          ("profile", "UPDATE nodes SET parent = id"), ("calls", "UPDATE calls SET wall_ns = 1")):
            self.copy_sample()
            change(self.file, sql)
            done = self.run_pfmtop("replay", "run.db", "--format", "json", "--view", view)
            self.assertEqual(1, done.returncode, sql)
            self.assertRegex(done.stderr, r"\Apfmtop: the recording run.db is damaged \(.*\); copy it again.*\n\Z")
            self.assertNotRegex(done.stdout, '"(process_total|profile_row|call_total)"')

    def test_the_screen_goes_round_the_damage(self):
        self.copy_sample()
        change(self.file, "UPDATE counts SET count = count + 1 WHERE interval = 4")
        screen = self.open_replay()
        screen.keys("}")
        screen.expect(r"paused, 0:01 of (.*\n)+.*run.db is damaged")
        screen.keys("^")
        screen.expect("peak 1")
        screen.keys("G")
        screen.answer("g", "start")
        screen.expect("paused, 0:00 of")
        screen.quit(1)

    def test_flipped_bytes_give_a_refusal_or_the_same_figures(self):
        self.copy_sample()
        whole = {view: self.replayed("--view", view) for view in ("tasks", "profile", "calls")}
        original, choice = SAMPLE.read_bytes(), random.Random(1)
        used = [place for place, byte in enumerate(original) if byte]
        for view in [*whole] * 12:
            damaged = bytearray(original)
            for place in choice.sample(used, 8):
                damaged[place] ^= 1 << choice.randrange(8)
            self.file.write_bytes(damaged)
            done = self.run_pfmtop("replay", "run.db", "--format", "json", "--view", view)
            if done.returncode == 0:
                self.assertEqual(whole[view], Records.parse(done.stdout))
            else:
                self.assertRegex(f"{done.returncode} {done.stderr}", r"\A1 pfmtop: [^\n]+; [^\n]+\n\Z")

    def test_options_that_do_not_suit(self):
        self.copy_sample()
        for arguments, words in ((["-t", 1], "has its own target"), (["-d", 2], "--interval says how to measure"),
                                 (["-F", 99], "--frequency says how"), (["other.db"], "replay one file"),
                                 (["--from", "noon"], "'noon' is not a moment"), (["--view", "x"], "--view")):
            self.refuse(words, arguments=arguments, status=2)
        self.assertRefused(self.run_pfmtop("replay"), 2, "no recording is named")
        self.assertRefused(self.run_pfmtop("--from", "1m"), 2, "write pfmtop replay FILE")
        self.assertRefused(self.run_pfmtop("doctor", "--record", "x"), 2, "measures nothing")
        self.file.unlink()
        self.run_json("--record", self.file, "--", "true")
        self.refuse("has no profile; record with pfmtop profile", arguments=["--format", "folded"])
        self.refuse("has no calls", arguments=["--view", "calls"])
