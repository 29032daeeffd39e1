"""pfmtop waits, on threads that wait in known ways: tests/workloads/waiting.c."""
import csv
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

from harness import (AS_NOBODY, FAVOURED, HAS_BPF, OWN_NAMESPACE, Case, alone, children_of, programs, state_of,
                     threads_of, variants, wait_for_state, wait_until)
from recording_helpers import query
from test_screen import Opens


class Scenes:
    def need_tracing(self):
        yama = Path("/proc/sys/kernel/yama/ptrace_scope")
        if not self.privileged and yama.exists() and int(yama.read_text()):
            self.skipTest("kernel.yama.ptrace_scope hides the waits of a program that pfmtop has not started")

    def stage(self, *scenes, prefix=None):
        """Starts the scenes. What the workload has printed before "ready" is left in `self.told`."""
        self.need_tracing()
        words = self.as_user if prefix is None else prefix
        work = self.spawn([*words, programs() / "waiting", *scenes], stdin=subprocess.PIPE)
        self.told = work.stdout.readline().decode().split()[:-1]
        return work

    @staticmethod
    def settle(pid, *names):
        """Waits until the threads of these names are blocked in a futex, where they then stay."""
        def is_blocked(tid):
            folder = Path(f"/proc/{pid}/task/{tid}")
            return (folder / "comm").read_text().strip() not in names or "futex" in (folder / "wchan").read_text()
        wait_until(lambda: all(map(is_blocked, threads_of(pid))))

    def waits(self, *arguments, until=lambda records: True, seconds=0.6):
        """
        The records of a run. A busy machine can keep pfmtop from reading anything for a while, so a run in which a
        thread went unread is repeated, and so is one that fails `until`.
        """
        runs = []

        def run():
            (self.folder / "run.db").unlink(missing_ok=True)
            runs.append(self.run_json("waits", "--duration", seconds * (1 + len(runs)), "-d", "200ms", *arguments))
            return all(row["pct"] < 50 for row in runs[-1].of("wait_row", unread=True)) and until(runs[-1])
        wait_until(run, lambda: runs[-1])
        return runs[-1]


def main_wait(records, name):
    """The longest wait in which a thread of this name was blocked."""
    rows = [row for row in records.of("wait_row", name=name, unread=False) if row["kind"] not in ("running", "cpu")]
    return max(rows, key=lambda row: row["ns"])


def wait_for_cpu(records):
    return max(records.of("wait_row", name="hasher", kind="cpu"), key=lambda row: row["ns"])


def summary(row):
    return row["kind"], row["object"], row["function"]


def chain_of(row):
    """The name and the function of each culprit."""
    culprit = row["culprit"]
    return [(culprit["name"], culprit["function"]), *chain_of(culprit)] if culprit else []


@variants()
class Waits(Scenes):
    def test_kinds_objects_functions_and_culprits(self):
        (self.folder / "job.lock").touch(0o644)
        holder = self.spawn([*self.as_user, "flock", "-o", "job.lock", "sh", "-c", "echo; exec sleep 1000"])
        holder.stdout.readline()
        work = self.stage("pipe", "mutex", "chain", "deadlock", "network", "idle=2", "flock=job.lock")
        self.settle(work.pid, "first", "second", "left", "right", "bystander", "worker")
        producer, = children_of(work.pid)
        records = self.waits("-p", work.pid, "--record", "run.db", seconds=1, until=self.has_all_culprits)
        found = {name: main_wait(records, name) for name in {row["name"] for row in records.of("wait_row")}}
        self.assertEqual({
            "poster": ("lock", "ledger_lock", "post_entry"), "exporter": ("sleep", None, "export_ledger"),
            "first": ("lock", "outer_lock", "take_outer"), "second": ("lock", "inner_lock", "take_both"),
            "third": ("sleep", None, "hold_inner"), "bystander": ("lock", "left_lock", "stand_by"),
            "left": ("lock", "right_lock", "lock_left_first"), "right": ("lock", "left_lock", "lock_right_first"),
            "client": ("network", f"127.0.0.1:{self.told[0]}", "await_reply"),
            "locker": ("lock", str(self.folder / "job.lock"), "lock_file"),
            "worker": ("condition", "has_work", "await_work"), "waiting": ("poll", None, "main"),
        }, {name: summary(row) for name, row in found.items() if name not in ("handler", "reader", "producer")})
        self.assertEqual({"exporter", "third", "handler", "worker", "waiting"},
                         {name for name, row in found.items() if row["idle"]} - {"producer"})
        self.assertEqual([("exporter", "export_ledger")], chain_of(found["poster"])[:1])
        self.assertEqual([("second", "take_both"), ("third", "hold_inner")], chain_of(found["first"]))
        self.assertEqual([("right", "lock_right_first"), ("left", None)], chain_of(found["left"]))
        self.assertEqual([("left", "lock_left_first"), ("right", None)], chain_of(found["right"]))
        self.assertEqual({"left", "right"},
                         {row["name"] for row in records.of("wait_row") if (row["culprit"] or {}).get("deadlock")})
        self.assertEqual(("pipe", producer, "peer"), (found["reader"]["kind"], found["reader"]["culprit"]["pid"],
                                                      found["reader"]["culprit"]["role"]))
        self.assertEqual((holder.pid, False), (found["locker"]["culprit"]["pid"],
                                               found["locker"]["culprit"]["inferred"]))
        self.assertEqual(["flock", "sleep"], [name for name, _ in chain_of(found["locker"])])
        self.assertIsNone(found["client"]["culprit"])
        self.assertRegex(";".join(found["first"]["stack"]), r";take_outer;.*pthread_mutex_lock;")
        percents = Counter()
        for row in records.of("wait_row"):
            percents[row["tid"]] += row["pct"]
        self.assertEqual({100}, {round(percent) for percent in percents.values()})
        self.check_other_forms(records)

    @staticmethod
    def has_all_culprits(records):
        return (all(main_wait(records, name)["culprit"] for name in ("poster", "locker", "reader"))
                and chain_of(main_wait(records, "poster"))[0][1])

    def check_other_forms(self, records):
        replayed = self.run_json("replay", "run.db")
        self.assertEqual(*([(row["tid"], summary(row), row["stack"], row["culprit"], round(row["pct"]))
                            for row in run.of("wait_row") if row["name"] in ("first", "left", "locker", "worker")]
                           for run in (records, replayed)))
        text = self.run_pfmtop("replay", "run.db", "-b").stdout
        self.assertRegex(text, r"(?m)^.*poster x3 +\S+ +lock +ledger_lock +post_entry +exporter, in export_ledger$")
        self.assertRegex(text, r"left +\S+ +lock +right_lock +lock_left_first +DEADLOCK with right")
        self.assertRegex(text, r"\d idle folded away")
        self.assertNotIn("await_work", text)
        self.assertIn("await_work", self.run_pfmtop("replay", "run.db", "-b", "--idle").stdout)
        rows = csv.DictReader(self.run_pfmtop("replay", "run.db", "--format", "csv").stdout.splitlines())
        row = next(row for row in rows if (row["name"], row["kind"]) == ("first", "lock"))
        self.assertEqual(("second", "take_both"), (row["culprit_name"], row["culprit_function"]))
        self.assertIn(";take_outer;", row["stack"])
        self.assertEqual([("outer_lock", "take_outer", "second")], query(
            self.folder / "run.db",
            "SELECT DISTINCT object, function, culprit_name FROM waits WHERE name = 'first' AND kind = 'lock'"))


@variants(sanitized=False)
class Shares(Scenes):
    def test_shares_are_within_five_points_of_the_planted_ones(self):
        work = self.stage("shares")

        def blocked(records):
            return [row for row in records.of("wait_row", name="mixed") if row["function"]]

        def is_read_well(records):
            rows = blocked(records)
            return is_timed or sum(row["readings"] for row in rows) >= 400
        is_timed = self.privileged and HAS_BPF
        rows = blocked(self.waits("-p", work.pid, *["--budget", "off"] * is_timed, seconds=4, until=is_read_well))
        total = sum(row["ns"] for row in rows)
        shares = {(row["kind"], row["function"]): 100 * row["ns"] / total for row in rows}
        self.assertAlmostEqual(60, shares["sleep", "sleep_sixty"], delta=5)
        self.assertAlmostEqual(40, shares["poll", "poll_forty"], delta=5)

    @alone  # No other rival may be as busy on that CPU.
    def test_a_neighbour_on_the_same_cpu_is_named(self):
        pinned = [*FAVOURED, *self.as_user, "taskset", "-c", min(os.sched_getaffinity(0))]
        work, neighbour = self.stage("hot", prefix=pinned), self.stage("hot", prefix=pinned)
        row = wait_for_cpu(self.waits("-p", work.pid, seconds=1))
        self.assertEqual((f"CPU {pinned[-1]}", neighbour.pid, "rival"),
                         (row["object"], row["culprit"]["pid"], row["culprit"]["role"]))
        self.assertGreater(row["pct"], 20)


@variants(root=False, sanitized=False)
class Edges(Scenes):
    def test_a_stopped_process_is_stopped_and_stays_so(self):
        work = self.stage("active=1")
        os.kill(work.pid, signal.SIGSTOP)
        wait_for_state(work.pid, "T")
        before = Path(f"/proc/{work.pid}/schedstat").read_text()
        row = main_wait(self.waits("-p", work.pid), "ticker")
        self.assertEqual(("stopped", None, "tick"), summary(row))
        self.assertEqual(("T", before), (state_of(work.pid), Path(f"/proc/{work.pid}/schedstat").read_text()))

    def test_holders_are_found_in_a_container(self):
        self.need_root()
        work = self.stage("chain", prefix=[*OWN_NAMESPACE, *self.as_user])
        pid, = children_of(work.pid)
        self.settle(pid, "first", "second")
        records = self.waits("-p", pid)
        self.assertEqual(main_wait(records, "second")["tid"], main_wait(records, "first")["culprit"]["tid"])

    def test_another_user_s_waits_are_hidden_and_the_remedy_is_named(self):
        self.need_root()
        work = self.stage("chain", prefix=[])
        self.settle(work.pid, "first", "second")
        records = self.waits("-p", work.pid)
        self.assertEqual(("other", None, None), summary(main_wait(records, "first")))
        self.assertRegex(records.notices(), "hidden.*; run as root")

    def test_names_stay_text(self):
        name = "a\x1b[2J,\"b\n.lock"
        (self.folder / name).touch(0o644)
        self.spawn([*self.as_user, "flock", name, "sh", "-c", "echo; exec sleep 1000"]).stdout.readline()
        work = self.stage(f"flock={name}")
        wait_for_state(work.pid, "S")
        self.waits("-p", work.pid, "--record", "run.db",
                   until=lambda records: main_wait(records, "locker")["object"])
        self.assertIn('/a?[2J,"b?.lock', self.run_pfmtop("replay", "run.db", "-b").stdout)
        rows = csv.DictReader(self.run_pfmtop("replay", "run.db", "--format", "csv").stdout.splitlines())
        self.assertIn(f'{self.folder}/a?[2J,"b?.lock', [row["object"] for row in rows])

    def test_refusals(self):
        self.assertRefused(self.run_pfmtop("waits", "-C", "0"), 2, "leave out -C")
        self.assertRefused(self.run_pfmtop("waits", "nginx"), 2, "-p nginx")
        self.assertRefused(self.run_pfmtop("waits", "-b", "-e", "cs", "--", "true"), 2, "leave out -e")


@variants(root=False)
class WaitsView(Scenes, Opens):
    def test_a_wait_that_has_not_been_read_yet_is_shown_as_unknown(self):
        work = self.stage("chain")
        self.settle(work.pid, "first", "second")
        self.open("-p", work.pid, "-d", "1000").expect(r"MOSTLY IN(.*\n)+ *\d+ .*waiting .* 0 +-(  |$)")

    def test_from_the_tasks_to_the_head_of_a_chain_and_back_in_time(self):
        work = self.stage("chain", "idle=3")
        self.settle(work.pid, "first", "second", "worker")
        screen = self.open("-p", work.pid)
        screen.expect(rf"MOSTLY IN(.*\n)+ *{work.pid} waiting .* lock\b")
        screen.keys("w")
        screen.expect(r"Waits \(on\)(.*\n)+.*5 idle folded away\n THREADS +WALL% .*KIND +ON +IN +BECAUSE OF")
        screen.answer("/", "outer")
        screen.expect_selected(r"first +~?\d+.* lock +outer_lock +take_outer +second, in take_both")
        screen.keys("Enter")
        screen.expect(r"^ > take_outer \(waiting.c:\d+\)")
        screen.keys("c")
        screen.expect(r"^ > take_both ")
        screen.keys("c")
        screen.expect(r"third \(\d+\) holds the lock. It sleeps in hold_inner(.*\n)+ > hold_inner ")
        screen.keys("w")
        screen.expect(r"1 thread in .*\n.*\n third .* sleep +hold_inner")
        screen.keys("a", "i")
        screen.expect(r"worker x3 .* condition +has_work +await_work")
        screen.keys("Space")
        work.stdin.close()
        work.wait()
        screen.keys("[")
        screen.expect(r"first .* lock +outer_lock")
        screen.quit()


class Glances(Scenes, Case):
    def test_a_plain_recording_has_the_deadlock_that_began_before_it(self):
        inside = self.namespace()
        work = self.stage("deadlock", prefix=[*inside, *AS_NOBODY])
        self.settle(children_of(work.pid)[0], "left", "right", "bystander")

        def record():
            (self.folder / "run.db").unlink(missing_ok=True)
            self.execute([*inside, self.pfmtop, "-b", "-d", "200ms", "-n", "5", "--record", "run.db"])
            done = self.run_pfmtop("replay", "run.db", "-b", "--view", "waits")
            self.assertIn("only occasional readings", done.stderr)
            return re.search(r"left +\S+ +lock .*DEADLOCK with ~right", done.stdout)
        wait_until(record)
