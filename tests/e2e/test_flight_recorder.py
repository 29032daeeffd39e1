"""--record FOLDER --keep: the bounds, going on after a restart, and replaying the folder as one recording."""
import contextlib
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
import zlib
from pathlib import Path

from call_helpers import Probes
from harness import (AS_NOBODY, PATIENCE, SOURCE, Case, Records, children_of, programs, variants, wait_for_state,
                     wait_until)
from recording_helpers import Recordings, change, query
from terminal import Terminal

MIB = 1 << 20
FAULTS = ("-e", "page-faults")


def number_of(segment):
    return int(segment.name.split("-")[2])


class Flights(Recordings):
    @property
    def file(self):
        return self.folder / "flight"

    def start(self, *arguments, keep="100M", prefix=()):
        command = [*prefix, *self.as_user, self.pfmtop, *arguments, "--record", self.file, "--keep", keep]
        return self.spawn(command, stderr=subprocess.PIPE, encoding="utf-8")

    def stop(self, recorder, pid=None, status=0):
        """Returns what it has said. It prints nothing."""
        os.kill(pid or recorder.pid, signal.SIGINT)
        output, errors = recorder.communicate(timeout=PATIENCE)
        self.assertEqual((status, ""), (recorder.returncode, output), errors)
        return errors

    def segments(self):
        return sorted(self.file.glob("pfmtop-2*Z-*-*.db"), key=number_of)

    def numbers(self):
        return list(map(number_of, wait_until(self.segments)))

    def await_segments(self, count):
        """Waits until this many more have begun."""
        wanted = self.numbers()[-1] + count
        wait_until(lambda: self.numbers()[-1] >= wanted)

    def await_present(self, prefix=()):
        """Waits until an interval that began after this moment can be replayed."""
        now = time.time()

        def has_it():
            done = self.execute([*prefix, *self.as_user, self.pfmtop, "replay", self.file, "--view", "tasks", "--from",
                                 "end", "--format", "json"])
            return any(row["time"] - row["interval"] > now for row in Records.parse(done.stdout).of("system"))
        wait_until(has_it)

    def faults_of(self, tid, *arguments):
        return self.replayed("-H", *arguments).one("thread_total", tid=tid)["counts"]["page-faults"]


@variants(root=False)
class Bounds(Flights):
    def used_bytes(self):
        total = 0
        for path in (self.file, *self.file.glob("pfmtop-2*")):
            with contextlib.suppress(FileNotFoundError):
                total += max(path.lstat().st_size, 512 * path.lstat().st_blocks)
        return total

    def test_the_size_is_never_exceeded_and_only_its_own_oldest_files_go(self):
        work = self.workload()
        work("sleepers 400")
        self.run_json("--record", self.folder / "mine.db", "-n", 1, "-d", "10ms", "-p", work.pid)
        self.file.mkdir()
        self.file.chmod(0o777)
        others = {name: self.file / name for name in ("notes.txt", "pfmtop-copy.db", "pfmtop-19990101T000000Z-1-0.db",
                                                      "pfmtop-19990101T000000Z-2-0.db")}
        others["notes.txt"].write_text("mine")
        shutil.copy(self.folder / "mine.db", others["pfmtop-copy.db"])
        others["pfmtop-19990101T000000Z-1-0.db"].write_text("only named like a segment")
        others["pfmtop-19990101T000000Z-2-0.db"].symlink_to(self.folder / "notes")

        recorder = self.start("-d", "10ms", "-p", work.pid, keep="1M")
        first = self.numbers()[0]
        sizes = []

        def has_dropped_two():
            work("children 3 touch 5")
            sizes.append(self.used_bytes())
            return self.numbers()[0] > first + 1
        wait_until(has_dropped_two)
        self.stop(recorder)
        self.assertLessEqual(max(*sizes, self.used_bytes()), MIB)
        self.assertGreater(max(sizes), MIB / 2)
        numbers = self.numbers()
        self.assertEqual(list(range(numbers[0], numbers[-1] + 1)), numbers)
        self.assertEqual([], [name for name, path in others.items() if not os.path.lexists(path)])
        self.assertEqual({0o600}, {segment.stat().st_mode & 0o777 for segment in self.segments()})
        records = self.replayed("-i")
        self.assertEqual(sum(query(segment, "SELECT count(*) FROM intervals")[0][0] for segment in self.segments()),
                         len(records.of("system")))
        self.assertRegex(records.notices(), "a file is left out: .*19990101T000000Z-")

    def test_nothing_older_than_the_time_is_kept_and_totals_count_from_what_is(self):
        work = self.workload()
        tid = work.warm_thread("toucher")
        recorder = self.start(*FAULTS, "-d", "20ms", "-p", work.pid, keep="2s")
        self.await_present()
        work("on toucher touch 500")
        self.await_present()
        newest = self.numbers()[-1]
        wait_until(lambda: self.numbers()[0] > newest)
        self.stop(recorder)
        times = [row["time"] for row in self.replayed().of("system")]
        self.assertLessEqual(times[-1] - times[0], 2)
        self.assertEqual(0, self.faults_of(tid))
        self.assertEqual(0o700, self.file.stat().st_mode & 0o777)


@variants()
class Restarts(Flights):
    def test_after_a_kill_the_same_tasks_go_on_and_the_gap_is_a_gap(self):
        work, leaver = self.workload(), self.workload()
        tid, leaver_tid = work.warm_thread("toucher"), leaver.warm_thread("toucher")
        recorder = self.start(*FAULTS, "-d", "50ms", "-p", f"{work.pid},{leaver.pid}")
        self.await_present()
        self.assertRefused(self.run_pfmtop("--record", self.file, "--keep", "1G", "-p", work.pid), 1,
                           "another pfmtop is recording in")
        work("on toucher touch 500")
        leaver("on toucher touch 40")
        self.await_present()
        recorder.kill()
        recorder.wait()
        self.assertEqual(500, self.faults_of(tid))

        work("on toucher touch 700")
        leaver.finish()
        time.sleep(0.05)  # The least that counts as a gap.
        recorder = self.start("-e", "cs,page-faults", "-d", "50ms", "-p", work.pid)
        wait_until(lambda: len(self.segments()) == 2)
        self.await_present()
        work("on toucher touch 300")
        self.await_present()
        self.stop(recorder)
        self.assertEqual([self.segments()[0]], list(self.file.glob("*-1-0.db*")))
        records = self.replayed("-H")
        self.assertCountEqual([(tid, 800), (leaver_tid, 40)], [(row["tid"], row["counts"]["page-faults"])
                                                               for row in records.of("thread_total", name="toucher")])
        gap, = re.findall(r"nothing was recorded for ([\d.]+) s from \d{4}-", records.notices())
        rows = records.of("system")
        self.assertAlmostEqual(rows[-1]["time"] - rows[0]["time"],
                               sum(row["interval"] for row in rows[1:]) + float(gap), delta=0.1)
        self.assertEqual(300, self.faults_of(tid, "--from", query(self.segments()[1], "SELECT time FROM run")[0][0]))

    def test_a_time_in_a_gap_is_not_answered_with_another(self):
        work = self.workload()
        for _ in range(2):
            self.assertEqual(0, self.start(*FAULTS, "-n", 2, "-d", "10ms", "-p", work.pid).wait(PATIENCE))
            time.sleep(2.2 * (len(self.segments()) == 1))
        rows = self.replayed().of("system")
        in_gap = rows[1]["time"] + 0.5
        records = self.replayed("--from", in_gap)
        self.assertEqual(rows[2:], records.of("system"))
        self.assertRegex(records.notices(), r"nothing was recorded at \d{4}-.* goes on only at ")
        self.assertRefused(self.run_pfmtop("replay", self.file, "-b", "--from", in_gap, "--duration", "1s"), 1,
                           "nothing was recorded at")
        seconds = in_gap - rows[0]["time"] + rows[0]["interval"]
        self.assertEqual(rows[:2], self.replayed("--duration", seconds).of("system"))

    def test_a_narrowed_replay_keeps_a_child_of_another_name_across_a_restart(self):
        work = self.workload()
        child = work("child name offspring")
        self.end_later(child)
        wait_until(lambda: Path(f"/proc/{child}/comm").read_text() == "offspring\n")
        for _ in range(2):
            self.assertEqual(0, self.start("-n", 2, "-d", "10ms", "-p", f"{work.pid},{child}").wait(PATIENCE))
        self.assertEqual(4, len(self.replayed("-p", "workload").of("process", name="offspring")))

    def test_the_totals_of_one_run_are_those_that_it_printed(self):
        live = self.run_json("--record", self.file, "--keep", "1h", "-H", "-d", "20ms", "-e", "page-faults,rss", "--",
                             self.workload_path, "children 10 do hold 300; nap 10", "churn 10")
        replayed = self.replayed("-H")
        for kind in ("process_total", "thread_total"):
            self.assertEqual([(row["pid"], row["counts"]) for row in live.of(kind)],
                             [(row["pid"], row["counts"]) for row in replayed.of(kind)])

    def test_a_file_or_the_folder_may_be_deleted_under_it(self):
        recorder = self.start(*FAULTS, "-d", "20ms", "-p", self.workload().pid)
        self.await_present()
        for delete in (lambda: self.segments()[-1].unlink(), lambda: shutil.rmtree(self.file)):
            recorder.send_signal(signal.SIGSTOP)
            wait_for_state(recorder.pid, "T")
            delete()
            recorder.send_signal(signal.SIGCONT)
            self.await_present()
        self.assertIn("was deleted or changed; the recording goes on in a new one", self.stop(recorder))


class RestartsAsRootOnly(Flights, Case):
    def test_a_clock_that_starts_again_as_after_a_reboot(self):
        self.need_root()
        work = self.workload()
        tid = work.warm_thread("toucher")
        for prefix in (("unshare", "--time", "--fork", "--kill-child", "--monotonic", "9000000"), ()):
            recorder = self.start(*FAULTS, "-d", "50ms", "-p", work.pid, prefix=prefix)
            self.await_present()
            work("on toucher touch 250")
            self.await_present()
            self.stop(recorder, children_of(recorder.pid)[0] if prefix else None)
        records = self.replayed("-H")
        self.assertEqual(500, self.faults_of(tid))
        self.assertAlmostEqual(sum(row["interval"] for row in records.of("system")),
                               records.one("total")["wall_ns"] / 1e9, delta=0.01)

    def test_a_full_disk_leaves_a_gap_and_deletes_nothing(self):
        disk, inside = self.small_disk("2m")
        (self.folder / "flight").symlink_to(disk)
        recorder = self.start(*FAULTS, "-d", "20ms", "-p", self.workload().pid, prefix=inside)
        self.await_present(inside)
        self.execute([*inside, "sh", "-c", "cat /dev/zero >disk/filler"])
        self.assertRegex(recorder.stderr.readline(), "has a gap from now on.*No space left on device.*free some space")
        self.execute([*inside, "rm", "disk/filler"])
        self.await_present(inside)
        self.assertRegex(self.stop(recorder, status=1), "(?s)goes on.*has gaps")
        done = self.execute([*inside, self.pfmtop, "replay", self.file, "--format", "json"])
        self.assertEqual(0, done.returncode, done.stderr)
        records = Records.parse(done.stdout)
        self.assertIn("nothing was recorded for", records.notices())
        self.assertAlmostEqual(sum(row["interval"] for row in records.of("system")),
                               records.one("total")["wall_ns"] / 1e9, delta=0.01)

    def test_what_happened_is_answered_down_to_the_function(self):
        inside = self.namespace()
        recorder = self.start("-d", "200ms", prefix=inside)
        self.await_present()
        (self.folder / "ledger").symlink_to(programs() / "waiting")
        scene = self.spawn([*inside, "./ledger", "spinner"], stdin=subprocess.PIPE)

        def find_lock():
            records = self.replayed("--view", "why", "--from", "-3s")
            return [found for found in records.of("finding", kind="lock", function="post_entry")
                    if (found["culprit"] or {}).get("function") == "hot_loop"]
        found = wait_until(lambda: time.sleep(0.5) or find_lock())[0]
        self.assertEqual(("ledger_lock", "exporter"), (found["object"], found["culprit"]["name"]))
        logged = "SELECT worst_time FROM findings WHERE kind = 'lock' AND name = 'ledger'"
        wait_until(lambda: query(self.segments()[0], logged))
        wait_until(lambda: self.replayed("--view", "profile", "-p", "ledger").of("profile_row", name="hot_loop"))
        scene.stdin.close()
        self.stop(recorder, children_of(recorder.pid)[0])
        screen = self.open_replay("--from", query(self.segments()[0], logged)[0][0])
        screen.expect(r"lock.*ledger|ledger.*lock")
        screen.quit()

    def test_a_profile_that_is_refused_at_first_begins_later(self):
        inside = self.namespace()
        self.privileged, self.as_user = False, AS_NOBODY
        self.need_counters()
        recorder = self.start(*FAULTS, "-d", "50ms", prefix=inside)
        self.assertIn("has no profile for now", recorder.stderr.readline())
        self.await_present()
        self.assertIn("cannot sample", self.replayed().notices())
        self.workload(prefix=[*inside, *AS_NOBODY]).tell("spin 60000")
        wait_until(lambda: '"profile_row"' in self.run_pfmtop("replay", self.file, "--view", "profile", "--format",
                                                              "json").stdout)
        self.assertNotIn("has no profile", self.stop(recorder, children_of(recorder.pid)[0]))

    def test_another_user_s_segments_are_refused(self):
        self.need_root()
        self.assertEqual(0, self.run_pfmtop("--record", self.file, "--keep", "1G", "--", "true").returncode)
        self.file.chmod(0o777)
        self.as_user = AS_NOBODY
        self.assertRefused(self.run_pfmtop("--record", self.file, "--keep", "1G", "--", "true"), 1, "chown -R")

    def test_the_example_unit_s_command(self):
        unit = (SOURCE / "examples/pfmtop-recorder.service").read_text()
        words = re.search(r"^ExecStart=\S+ (.*)", unit, re.M)[1].replace("/var/lib/pfmtop", str(self.file)).split()
        done = self.execute([*self.namespace(), self.pfmtop, *words, "-n", 2, "-d", "10ms"])
        self.assertEqual((0, ""), (done.returncode, done.stdout), done.stderr)
        self.assertEqual(2, len(self.replayed().of("system")))


@variants()
class OneRecording(Flights, Probes):
    def test_a_profile_is_whole_across_segments_and_runs(self):
        self.need_counters()
        work = self.workload()
        tid = work.warm_thread("toucher")
        for _ in range(2):
            recorder = self.start("profile", *FAULTS, "-c", 1, "--stacks", "none", "-d", "20ms", "-t", tid, keep="1M")
            self.await_present()
            work("on toucher touch 100")
            self.await_present()
            self.stop(recorder)
        records = self.replayed()
        self.assertEqual(200, records.one("profile")["samples"])
        self.assertEqual([200], [row["self"] for row in records.of("profile_row")])
        self.assertTrue(self.replayed("--function", records.one("profile_row")["name"]).of("profile_instruction"))

    def test_the_screen_keeps_its_keys_and_the_profile_returns_to_the_background(self):
        self.need_counters()
        work = self.workload()
        screen = Terminal(self, [*self.as_user, self.pfmtop, "--record", self.file, "--keep", "1G", "-d", "100ms", "-p",
                                 work.pid])
        screen.expect("workload")

        def rates():
            with contextlib.suppress(IndexError, sqlite3.OperationalError):
                return [rate for rate, in query(self.segments()[-1], "SELECT frequency FROM profiles ORDER BY id")]
        wait_until(lambda: rates() == [19])
        screen.keys("p")
        wait_until(lambda: rates() == [19, 997])
        screen.back("sampling has ended")
        wait_until(lambda: rates() == [19, 997, 19])
        screen.quit()


@variants(root=False)
class Segments(Flights, Probes):
    def record_runs(self, count):
        work = self.workload()
        for _ in range(count):
            self.assertEqual(0, self.start(*FAULTS, "-n", 3, "-d", "10ms", "-p", work.pid).wait(PATIENCE))
        return work

    def test_the_totals_of_calls_go_on_from_one_segment_to_the_next(self):
        self.need_counters()
        work = self.workload()
        recorder = self.start("calls", "nap", "-e", "task-clock", "--budget", "off", "-d", "20ms", "-p", work.pid,
                              keep="2s")
        wait_until(lambda: '"probe"' in self.run_pfmtop("replay", self.file, "--format", "json").stdout)
        for _ in range(3):
            work("nap 1")
            self.await_segments(1)
        self.stop(recorder)
        self.assertTotal(self.balanced(self.replayed()), measured=3)
        self.assertTotal(self.replayed(file=self.segments()[-1]), measured=3)

    def test_missing_empty_and_damaged_files(self):
        work = self.record_runs(4)
        first, second, third, last = self.segments()
        self.assertEqual(3, len(self.replayed(file=second).of("system")))
        second.unlink()
        self.assertEqual(9, len(self.replayed().of("system")))

        with last.open("r+b") as file:
            file.seek(100)
            file.write(bytes(900))
        self.assertRegex(self.replayed().notices(), f"a file is left out: .*{last.name} is damaged")
        empty = self.file / "pfmtop-20300101T000000Z-5-12.db"
        self.execute([*self.as_user, "touch", empty])
        self.assertEqual(0, self.start(*FAULTS, "-n", 2, "-d", "10ms", "-p", work.pid).wait(PATIENCE))
        self.assertEqual((8, False), (len(self.replayed().of("system")), empty.exists()))

        change(third, "UPDATE interval_packs SET bytes = (SELECT bytes FROM interval_packs WHERE id = 2) WHERE id = 3")
        done = self.run_pfmtop("replay", self.file, "--format", "json")
        self.assertEqual((1, 5), (done.returncode, len(Records.parse(done.stdout).of("system"))))
        self.assertRegex(done.stderr, f"{third.name} is damaged")
        self.assertEqual(1, len(self.replayed("--from", "end").of("system")))

    def test_old_segments_go_whatever_the_others_dates_but_only_once_the_run_has_begun(self):
        self.record_runs(3)
        for segment, year in zip(self.segments(), ("2999", "2001", "2002")):
            segment.rename(segment.with_name(f"pfmtop-{year}{segment.name[11:]}"))
        for command, left in (("./none", [1, 2, 3]), ("true", [1, 4])):
            self.run_pfmtop("--record", self.file, "--keep", "1 week", "--", command)
            self.assertEqual(left, self.numbers())

    def test_any_bytes_in_a_pack_are_read_safely(self):
        self.record_runs(1)
        segment, = self.segments()
        sound = zlib.decompress(query(segment, "SELECT bytes FROM interval_packs WHERE id = 1")[0][0])
        chance = random.Random(1)
        statuses = set()
        for _ in range(25):
            edited = bytearray(sound[:chance.choice((len(sound), len(sound), chance.randrange(len(sound))))])
            for place in chance.choices(range(len(edited)), k=2) if edited else ():
                edited[place] = chance.choice((0, 0x80, 0xff, chance.randrange(256)))
            change(segment, f"UPDATE interval_packs SET size = {len(edited)}, "
                            f"bytes = x'{zlib.compress(edited).hex()}' WHERE id = 1")
            statuses.add(self.run_pfmtop("replay", self.file, "-b", "-H").returncode)
        self.assertEqual({1}, statuses - {0})

    def test_refusals(self):
        (self.folder / "file").touch()
        (self.folder / "empty").mkdir()
        for words, status, *message in (
                (("--keep", "1G"), 2, "add --record FOLDER"), (("--record", "empty"), 2, "is a folder", "--keep 2G"),
                (("--record", "new/"), 2, "is a folder"), (("--record", "file", "--keep", "1G"), 1, "is a file"),
                (("--record", "a/b", "--keep", "1G"), 1, "create the one above it"),
                (("--record", "new", "--keep", "500"), 2, "neither a size nor a time"),
                (("--record", "new", "--keep", "500m"), 2, "write 500min or 500M"),
                (("--record", "new", "--keep", "100K"), 2, "at least 1M"),
                (("--record", "new", "--keep", "3s"), 2, "four intervals"),
                (("--record", "new", "--keep", "1G", "--keep", "2gb"), 2, "two sizes"),
                (("--without-arguments",), 2, "add --record FILE")):
            self.assertRefused(self.run_pfmtop(*words, "--", "true"), status, *message)
        self.assertRefused(self.run_pfmtop("replay", "empty"), 1, "no interval of a flight recorder")
        self.assertEqual(127, self.run_pfmtop("--record", "new", "--keep", "7d", "--", "./none").returncode)
        self.assertFalse((self.folder / "new").exists())
