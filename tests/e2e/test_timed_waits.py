"""Waits that are timed by the scheduler's events, which takes root and BPF."""
import os
import signal
import subprocess
from pathlib import Path

from harness import (EXPECTED_SKIP, FAVOURED, HAS_BPF, Records, alone, children_of, descriptors_of, programs,
                     thread_named, threads_of, variants, wait_for_state, wait_until)
from recording_helpers import query
from test_engines import AS_JOB
from test_waits import Scenes, main_wait, wait_for_cpu

# Other tests switch so often that the budget would take the hooks out.
IN_FULL = ("--budget", "off")


def nap_share(records):
    """The percentage of the napper's sleep that is planted as 25."""
    naps = {name: sum(row["ns"] for row in records.of("wait_row", name="napper", kind="sleep", function=name))
            for name in ("short_nap", "long_nap")}
    return 100 * naps["short_nap"] / (sum(naps.values()) or 1)


def switches_of(pid):
    return sum(int(Path(f"/proc/{pid}/task/{tid}/schedstat").read_text().split()[2]) for tid in threads_of(pid))


def await_readings(pid):
    """Waits until the thread that reads waits has had many rounds. The end of a run waits for it only briefly."""
    schedstat = Path(f"/proc/{pid}/task/{thread_named(pid, 'pfmtop-waits')}/schedstat")
    before = int(schedstat.read_text().split()[2])
    wait_until(lambda: int(schedstat.read_text().split()[2]) > before + 20)


class Timed(Scenes):
    def setUp(self):
        super().setUp()
        self.need_root()
        if not HAS_BPF:
            self.skipTest(EXPECTED_SKIP + "pfmtop is built without BPF")

    def bases(self, name):
        """How the blocked time of a thread in run.db is known, for each interval that lists its shares."""
        return [basis for basis, _ in query(self.folder / "run.db", f"SELECT DISTINCT basis, interval FROM waits "
                                            f"WHERE name = '{name}' AND kind != 'cpu' ORDER BY interval")]

    def timed_run(self, prefix, *arguments, **options):
        """A run in which all was timed. A busy machine can keep pfmtop from reading the records in time."""
        def run():
            (self.folder / "run.db").unlink(missing_ok=True)
            done = self.execute([*prefix, self.pfmtop, "waits", "--format", "json", "-o", "report", "-d", "200ms",
                                 "--duration", "0.8", "--record", "run.db", *IN_FULL, *arguments], **options)
            self.assertEqual(0, done.returncode, done.stderr)
            records = Records.parse((self.folder / "report").read_text())
            is_timed = {basis for name in ("napper", "receiver", "sender") for basis in self.bases(name)} == {"timed"}
            # A hypervisor can hold up a timer for many times the length of a nap.
            return is_timed and abs(nap_share(records) - 25) < 1.5 and records
        return wait_until(run, lambda: (self.bases("napper"), (self.folder / "report").read_text()))

    def assertPlanted(self, records):
        receiver, sender = main_wait(records, "receiver"), main_wait(records, "sender")
        self.assertEqual(("condition", "has_parcel", "await_parcel"),
                         (receiver["kind"], receiver["object"], receiver["function"]))
        self.assertEqual((sender["pid"], sender["tid"], "sender", "waker", False),
                         tuple(receiver["culprit"][key] for key in ("pid", "tid", "name", "role", "inferred")))
        # A timer's interrupt wakes these, whichever task it has interrupted.
        self.assertEqual([None, None], [sender["culprit"], main_wait(records, "napper")["culprit"]])
        self.assertRegex(";".join(main_wait(records, "napper")["stack"]), r"start_thread;play;take_naps;long_nap;")
        # The kernel's own figures may be in doubt, as when the hypervisor has stolen time.
        if not any(row["estimated"] for row in records.of("wait_row", name="napper", kind="cpu")):
            self.assertEqual([], main_wait(records, "napper")["estimated"])


@variants(user=False)
class TimedWaits(Timed):
    def test_brief_waits_and_wakers_in_a_container_under_either_engine(self):
        inside = self.namespace()
        self.stage("brief", "relay", "hot", "idle=1", prefix=inside)
        for target in (("-p", "waiting"), ("--engine", "bpf")):
            with self.subTest(target):
                records = self.timed_run(inside, *target)
                self.assertPlanted(records)
                self.assertEqual("has_work", main_wait(records, "worker")["object"])

    def test_a_full_ring_makes_an_estimate_and_ctrl_z_detaches_the_hooks(self):
        inside = self.namespace()
        napper, = children_of(self.stage("brief", prefix=inside).pid)
        game = self.spawn([*inside, programs() / "crowd", "ping-pong"], stdin=subprocess.PIPE)
        game.stdout.readline()
        monitor, ours = self.monitor_inside([*inside, *AS_JOB], "waits", "-p", "waiting,crowd", "-d", "1h", *IN_FULL,
                                            "--record", "run.db")

        def stop_by(stop):
            wait_until(lambda: descriptors_of(ours, "bpf_link"))
            os.kill(ours, stop)
            wait_for_state(ours, "T")
            wait_for_state(monitor.process.pid, "T")  # nsenter stops with its child.

        def go_on():
            monitor.resume()
            os.kill(ours, signal.SIGCONT)
        stop_by(signal.SIGSTOP)
        game.stdin.write(b"20000\n")
        game.stdin.flush()
        game.stdout.readline()
        before = switches_of(napper)
        wait_until(lambda: switches_of(napper) > before + 20)
        go_on()
        await_readings(ours)
        monitor.stop(ours)
        self.assertEqual((["sampled"], ["sampled"]), (self.bases("napper"), self.bases("pong")))
        monitor, ours = self.monitor_inside([*inside, *AS_JOB], "waits", "-p", "waiting", "-d", "1h", *IN_FULL)
        stop_by(signal.SIGTSTP)
        self.assertEqual(0, descriptors_of(ours, "bpf_link"))
        go_on()
        wait_until(lambda: descriptors_of(ours, "bpf_link"))
        await_readings(ours)
        self.assertEqual(["ns", "pct"], main_wait(monitor.stop(ours), "napper")["estimated"])


@variants(user=False, sanitized=False)
class TimedEdges(Timed):
    def test_the_threads_of_a_command_are_timed_from_their_birth(self):
        self.assertPlanted(self.timed_run([], "--", "sh", "-c", f"sleep 1 | {programs()}/waiting brief relay"))

    @alone  # No other rival may be as busy on that CPU.
    def test_the_rival_is_measured(self):
        pinned = [*FAVOURED, "taskset", "-c", min(os.sched_getaffinity(0))]
        work, neighbour = self.stage("hot", prefix=pinned), self.stage("hot", prefix=pinned)
        rival = wait_for_cpu(self.waits("-p", work.pid, *IN_FULL))["culprit"]
        self.assertEqual((thread_named(neighbour.pid, "hasher"), "rival", False),
                         (rival["tid"], rival["role"], rival["inferred"]))

    def test_threads_that_switch_too_often_are_polled(self):
        game = self.spawn([programs() / "crowd", "ping-pong"], stdin=subprocess.PIPE)
        game.stdout.readline()
        monitor = self.monitor("waits", "-p", game.pid, "-d", "1h")
        game.stdin.write(b"1000000000\n")
        game.stdin.flush()
        wait_until(lambda: switches_of(game.pid) > 200_000)
        await_readings(monitor.process.pid)
        records = monitor.stop()
        self.assertEqual(["ns", "pct"], main_wait(records, "pong")["estimated"])
        # A wait that was timed counts as a reading.
        self.assertLess(sum(row["readings"] for row in records.of("wait_row")), 20_000)

    def test_where_bpf_is_refused_waits_are_polled_and_the_doctor_says_why(self):
        refused = [programs() / "refuse", "bpf"]
        work = self.stage("chain")
        self.settle(work.pid, "first", "second")
        wait_until(lambda: [row for row in self.run_json("waits", "-p", work.pid, "--duration", "0.4", wrapper=refused)
                            .of("wait_row", name="first", object="outer_lock") if row["culprit"]])
        for wrapper, is_available in ((refused, False), ([], True)):
            verdict = Records.parse(self.run_pfmtop("doctor", "--format", "json", wrapper=wrapper).stdout).one(
                "capability", name="timed-waits")
            self.assertEqual(is_available, verdict["available"])
            self.assertEqual(not is_available, "seccomp" in (verdict["remedy"] or ""))
