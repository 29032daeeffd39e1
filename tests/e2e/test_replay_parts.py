"""Narrowing a replay to a target, saving a part of it, and leaving arguments out of what is handed over."""
import os
import shutil
from pathlib import Path

from call_helpers import Probes
from harness import AS_NOBODY, SOURCE, variants, wait_until
from recording_helpers import Recordings, query

SECRET = "hunter2"


def faults(records):
    return {row["name"]: row["counts"]["page-faults"] for row in records.of("thread_total") if "toucher" in row["name"]}


class Parts(Recordings, Probes):
    @property
    def part(self):
        return self.folder / "part.db"

    def save(self, *arguments, file=None):
        self.part.unlink(missing_ok=True)
        done = self.run_pfmtop("replay", file or self.file, "--record", self.part, *arguments)
        self.assertEqual((0, ""), (done.returncode, done.stdout), done.stderr)
        return done.stderr

    def program(self, name, prefix=None):
        """A workload under this name, with a thread NAME-toucher and a secret among its arguments."""
        path = shutil.copy(self.workload_path, self.folder / name)
        work = self.workload(path, prefix=[*(self.as_user if prefix is None else prefix), "sh", "-c",
                                           f'exec "$0" "$1" "name {SECRET}"'])
        work.warm_thread(f"{name}-toucher")
        return work


@variants()
class Narrowed(Parts):
    def record(self):
        """alpha and beta touch pages in two phases. Returns alpha, and a moment between the phases."""
        alpha, beta = self.program("alpha"), self.program("beta", prefix=AS_NOBODY if self.privileged else None)
        monitor = self.monitor("--record", self.file, "-e", "page-faults", "-d", "50ms",
                               "-p", f"{alpha.pid},{beta.pid}")
        monitor.next_interval()
        alpha("on alpha-toucher touch 100")
        beta("on beta-toucher touch 200")
        between = monitor.next_interval()["time"]
        monitor.next_interval()
        alpha("on alpha-toucher touch 10")
        beta("on beta-toucher touch 20")
        alpha.wait_until_idle()  # After a fork, a thread that still runs faults on its own stack.
        child = alpha("child name offspring")
        self.end_later(child)
        monitor.until(lambda record: record.get("name") == "offspring")
        monitor.stop()
        return alpha, between

    def test_to_processes_a_user_or_a_cgroup(self):
        alpha, _ = self.record()
        for wanted in (alpha.pid, "alpha", self.folder / "alpha"):
            records = self.replayed("-H", "-p", wanted)
            self.assertEqual({"alpha-toucher": 110}, faults(records))
            self.assertEqual({"alpha", "offspring"}, {row["name"] for row in records.of("process_total")})
        self.assertEqual(sum(row["counts"]["page-faults"] or 0 for row in records.of("process_total")),
                         records.one("total")["counts"]["page-faults"])
        if self.privileged:
            for user in ("nobody", 65534):
                self.assertEqual({"beta-toucher": 220}, faults(self.replayed("-H", "-u", user)))
        cgroup = self.replayed().of("process")[0]["cgroup"]
        for path in (cgroup, f"/sys/fs/cgroup{cgroup}/", Path(cgroup).parent):
            self.assertEqual({"alpha-toucher": 110, "beta-toucher": 220}, faults(self.replayed("-H", "--cgroup", path)))
        for words in (("-p", "gamma"), ("-u", "somebody-else"), ("--cgroup", f"{cgroup}x")):
            done = self.run_pfmtop("replay", self.file, "--summary", *words)
            self.assertEqual(1, done.returncode)
            self.assertIn("no process in this part of the recording is of that target", done.stderr)
        screen = self.open_replay("-p", "beta", "--from", "end")
        screen.expect("(?s)-p beta.*\\d beta ")
        self.assertNotIn("alpha", screen.text())
        screen.quit()

    def test_a_process_counts_from_when_it_joins_the_target(self):
        work = self.workload()
        work.warm_thread("toucher")
        monitor = self.monitor("--record", self.file, "-e", "page-faults", "-d", "20ms", "-p", work.pid)
        work("on toucher touch 500")
        monitor.next_interval()
        work("name late")
        monitor.until(lambda record: record["type"] == "process" and record["name"] == "late")
        work("on toucher touch 30")
        monitor.stop()
        self.assertEqual({"toucher": 30}, faults(self.replayed("-H", "-p", "late")))

    def test_a_saved_part_has_its_time_and_processes_and_no_arguments(self):
        _, between = self.record()
        self.assertIn(SECRET.encode(), self.file.read_bytes())
        self.assertRegex(self.save("-p", "beta", "--from", between), r"saved 0:\d\d from .*without the arguments")
        self.assertEqual({"beta-toucher": 20}, faults(self.replayed("-H", file=self.part)))
        self.assertEqual(self.replayed("-H", "-p", "beta", "--from", between).of("thread"),
                         self.replayed("-H", file=self.part).of("thread"))
        self.assertEqual([(20,)], query(self.part, "SELECT sum(count) FROM figures WHERE event = 'page-faults' "
                                                   "AND name = 'beta-toucher'"))
        self.assertEqual([], [word for word in (SECRET, "alpha") if word.encode() in self.part.read_bytes()])
        self.assertEqual(0o600, self.part.stat().st_mode & 0o777)

        self.assertRefused(self.run_pfmtop("replay", self.file, "--record", self.part), 1, "is there already")
        self.save("--with-arguments")
        self.assertIn(SECRET.encode(), self.part.read_bytes())
        self.assertEqual(self.replayed("-H"), self.replayed("-H", file=self.part))
        self.part.unlink()
        self.assertRefused(self.run_pfmtop("replay", self.file, "--record", self.part, "-p", "gamma"), 1, "no process")
        self.assertRefused(self.run_pfmtop("replay", self.file, "--record", self.part, "-H"), 2, "leave out -H")
        self.assertFalse(self.part.exists())

    def test_a_profile_has_only_the_target_s_samples_and_its_part_has_the_code(self):
        self.need_counters()
        alpha, beta = self.program("alpha"), self.program("beta")
        monitor = self.monitor("profile", "--record", self.file, "-e", "page-faults", "-c", 1, "--stacks", "none", "-d",
                               "50ms", "-p", f"{alpha.pid},{beta.pid}")
        self.await_intervals(2)
        alpha("on alpha-toucher touch 100")
        beta("on beta-toucher touch 200")
        monitor.stop()
        self.save("-p", "beta")
        for name in ("alpha", "beta"):
            os.unlink(self.folder / name)
        for file, words in ((self.file, ("-p", "beta")), (self.part, ())):
            records = self.replayed(*words, "--by", "thread", file=file)
            self.assertEqual(200, records.one("profile_row", name="beta-toucher")["self"])
            self.assertNotIn("alpha", str(records.of("profile_row")))
            self.assertEqual(sum(row["self"] for row in records.of("profile_row")), records.one("profile")["samples"])
            hottest = self.replayed(*words, file=file).of("profile_row")[0]["name"]
            self.assertTrue(self.replayed(*words, "--function", hottest, file=file).of("profile_instruction"))
        self.assertNotIn(b"alpha", self.part.read_bytes())


@variants(root=False)
class NarrowedCalls(Parts):
    def record(self, *options):
        """alpha makes three calls, and beta two."""
        self.need_counters()
        alpha, beta = self.program("alpha"), self.program("beta")
        monitor = self.monitor("calls", "nap", "--record", self.file, "-e", "task-clock", "--budget", "off", *options,
                               "-d", "20ms", "-p", f"{alpha.pid},{beta.pid}")
        wait_until(lambda: self.intervals() and query(self.file, "SELECT 1 FROM call_steps WHERE threads_probed = 4"))
        for work in (alpha, beta, alpha, beta, alpha):
            work("nap 1")
        monitor.stop()
        return beta

    def test_the_calls_and_their_percentiles_are_the_target_s(self):
        beta = self.record()
        calls = self.replayed().of("call", pid=beta.pid)
        walls = [call["wall_ns"] for call in calls]
        self.save("-p", "beta")
        for records in (self.replayed("-p", "beta"), self.replayed(file=self.part)):
            self.assertEqual(calls, records.of("call"))
            self.assertTotal(self.balanced(records), measured=2)
            spread = records.one("call_total", tid=None)["wall_ns"]
            self.assertEqual((min(walls), max(walls)), (spread["min"], spread["max"]))
            self.assertNotIn("alpha", str(records.of("probe")))

    def test_percentiles_that_were_not_recorded_are_unknown(self):
        self.record("--summary")
        records = self.replayed("-p", "beta")
        self.assertTotal(records, measured=2)
        self.assertEqual({None}, set(records.one("call_total", tid=None)["spreads"]["cpu_ns"].values()))


@variants(root=False)
class Arguments(Parts):
    def record_calls(self, *options):
        self.file.unlink(missing_ok=True)
        # Its string is in its caller's frame. One in argv can lie beyond the copy of the stack.
        return self.calls("set_title", "--args", "--record", self.file, *options, "-e", "task-clock", "--",
                          self.workload_path, f"do title {SECRET}")

    def test_those_of_calls_are_saved_only_if_asked_for_and_recorded_unless_told_not_to(self):
        self.assertIn(SECRET, str(self.record_calls().one("call")["args"]))
        self.save("--with-arguments")
        self.assertIn(SECRET, str(self.replayed(file=self.part).one("call")["args"]))
        self.save()
        self.assertNotIn(SECRET.encode(), self.part.read_bytes())
        self.assertTotal(self.replayed(file=self.part), measured=1)
        self.assertEqual(self.replayed().of("call_total"), self.replayed("-p", "workload").of("call_total"))

        self.assertIn(SECRET, str(self.record_calls("--without-arguments").one("call")["args"]))
        self.assertNotIn(SECRET.encode(), self.file.read_bytes())
        self.assertEqual(1, len(self.replayed().of("call")))

    def test_a_part_of_a_recording_in_format_1(self):
        for old in sorted((SOURCE / "tests/recordings").glob("*1*.db")):
            file = shutil.copy(old, self.folder)
            os.chmod(file, 0o644)
            self.save(file=file)
            for kind in ("thread", "thread_total"):
                self.assertEqual(self.replayed("-H", "--view", "tasks", file=file).of(kind),
                                 self.replayed("-H", "--view", "tasks", file=self.part).of(kind))
        self.assertEqual([(2,)], query(self.part, "PRAGMA user_version"))
