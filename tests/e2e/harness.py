"""The base of every test: starts pfmtop and workloads, as root or not, and ends whatever a test leaves running."""
import atexit
import contextlib
import functools
import json
import os
import queue
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path.cwd()
SANITIZED = os.environ.get("SANITIZED", "obj/sanitized")
HAS_BPF = (BUILD / "obj/bpf_programs.inc").exists()
IS_ROOT = os.geteuid() == 0
NOBODY = 65534
PATIENCE = 60  # Seconds. Only a failing test waits this long.
EXPECTED_SKIP = "expected: "
PROMISED_ERROR = 0.001  # Of a process's total CPU time and faults, according to the README.
MOST_STOLEN = 0.1  # The largest share of a measured time that a test puts down to the hypervisor.
OWN_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
SESSIONS = ("--engine", "sessions")  # For tests of that engine, in which root would get the other.
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
# Runs a command ahead of whatever else the machine does. The session's weight counts if the kernel groups by session.
FAVOURED = ("sh", "-c", '{ echo -20 >/proc/self/autogroup; } 2>/dev/null; exec nice -n -20 "$@"', "sh")
# For a mount namespace of a test's own. The machine may have tracefs already, and perf may mount it at any time.
WITH_TRACEFS = ("sh", "-c", 'mountpoint -q "$0" || mount -t tracefs nodev "$0" && exec "$@"', "/sys/kernel/tracing")


def paranoid_level():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def stolen_since_boot_ns():
    """What a hypervisor has taken from all CPUs."""
    return int(Path("/proc/stat").read_text().split()[8]) * 1e9 / os.sysconf("SC_CLK_TCK")


@functools.cache
def programs():
    """A folder that any user can run the programs from; the build folder may be private."""
    folder = Path(tempfile.mkdtemp(prefix="pfmtop-tests-"))
    atexit.register(shutil.rmtree, folder)
    folder.chmod(0o755)
    (folder / "sanitized").mkdir()
    (folder / "sanitized").chmod(0o755)
    for build, copies in ((BUILD, folder), (BUILD / SANITIZED, folder / "sanitized")):
        for program in (*build.glob("pfmtop"), *build.glob("obj/tests/workloads/*"),
                        *build.glob("obj/tests/drivers/*")):
            if not program.suffix:
                Path(shutil.copy(program, copies)).chmod(0o755)
    Path(shutil.copy(SOURCE / "tests/leaks.supp", folder)).chmod(0o644)
    return folder


def wait_until(condition, describe=lambda: "the condition never held"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(describe())
        time.sleep(0.02)
    return result


def descriptors_of(pid, kind):
    """How many descriptors the process holds whose link contains `kind`. One that closes meanwhile is not counted."""
    count = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += kind in os.readlink(link)
    return count


def state_of(pid, tid=None):
    """The state letter in /proc, or None once the task is gone."""
    try:
        return Path(f"/proc/{pid}/task/{tid or pid}/stat").read_bytes().rsplit(b")", 1)[1].split()[0].decode()
    except (FileNotFoundError, ProcessLookupError):
        return None


def threads_of(pid):
    return sorted(int(path.name) for path in Path(f"/proc/{pid}/task").iterdir())


def read_if_there(path):
    """A file of a task in /proc, which is empty once the task has gone. pfmtop too has threads that come and go."""
    try:
        return Path(path).read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def thread_named(pid, name):
    """The id of the process's oldest thread of this name, once there is one. /proc lists them by age."""
    return wait_until(lambda: next((int(tid) for tid in os.listdir(f"/proc/{pid}/task")
                                    if read_if_there(f"/proc/{pid}/task/{tid}/comm") == f"{name}\n"), None))


def wait_for_poll(pid, name):
    """Waits until a thread has done all that it was woken for, and waits in poll or epoll again."""
    wchan = Path(f"/proc/{pid}/task/{thread_named(pid, name)}/wchan")
    wait_until(lambda: "poll" in wchan.read_text())


def wait_for_state(pid, states):
    wait_until(lambda: all((state_of(pid, tid) or states) in states for tid in threads_of(pid)))


def children_of(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
            for child in read_if_there(path).split()]


class Records(list):
    """The records that one run of pfmtop --format json has printed."""

    def of(self, kind, /, **fields):
        return [r for r in self if r["type"] == kind and all(r.get(k, ...) == v for k, v in fields.items())]

    def one(self, kind, /, **fields):
        found = self.of(kind, **fields)
        assert len(found) == 1, f"{len(found)} {kind} records with {fields} among {self[-12:]}"
        return found[0]

    def event(self, name):
        return next(event for event in self.one("events")["events"] if event["name"] == name)

    def notices(self):
        return "\n".join(record["message"] for record in self.of("notice"))

    @classmethod
    def parse(cls, text):
        return cls(json.loads(line) for line in text.splitlines())


class Workload:
    """A running tests/workloads/workload.c. Call it with a command to get the answer; tell() does not wait."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self("sleep 0")

    def tell(self, command):
        self.process.stdin.write((command if isinstance(command, bytes) else command.encode()) + b"\n")
        self.process.stdin.flush()

    def __call__(self, command):
        self.tell(command)
        return int(self.process.stdout.readline())

    def warm_thread(self, name):
        """Creates a thread whose code and stack are all faulted in, and returns its id once it is idle."""
        for _ in range(2):
            tid = self(f"on {name} do touch 1; spin 1; nap 1; usage switches; tid")
        wait_until(lambda: state_of(self.pid, tid) == "S")
        return tid

    def wait_until_idle(self):
        wait_for_state(self.pid, "S")

    def finish(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


class Monitor:
    """A pfmtop that is printing JSON. Records of the type `skipping` are dropped unparsed, to save time."""

    def __init__(self, process, skipping=None):
        self.process = process
        self.skipped_start = f'{{"type":"{skipping}",'.encode()
        self.records = Records()
        self.lines = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        self.until(lambda record: record["type"] == "events")  # Counting has begun.

    def _read(self):
        with contextlib.suppress(ValueError):  # The test has ended, and closed it.
            for line in self.process.stdout:
                if not line.startswith(self.skipped_start):
                    self.lines.put(line)
        self.lines.put(None)

    def until(self, wanted):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and (line := self.lines.get(timeout=PATIENCE)):
            self.records.append(json.loads(line))
            if wanted(self.records[-1]):
                return self.records[-1]
        raise AssertionError(f"the record never came; the last were {self.records[-8:]}")

    def has_unread(self, kind):
        return any(line and json.loads(line)["type"] == kind for line in list(self.lines.queue))

    def next_interval(self):
        """Waits for an interval that began after this moment."""
        now = time.time()
        return self.until(lambda record: "interval" in record and record["type"] != "system"
                          and record["time"] - record["interval"] > now)

    def suspend(self):
        self.process.send_signal(signal.SIGSTOP)
        wait_for_state(self.process.pid, "T")

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def wait(self):
        self.until(lambda record: record["type"] == "end")
        self.process.wait(PATIENCE)
        return self.records

    def stop(self, pid=None):
        os.kill(pid or self.process.pid, signal.SIGINT)
        records = self.wait()
        assert self.process.returncode == 0, self.process.returncode
        return records


class Case(unittest.TestCase):
    privileged = IS_ROOT
    sanitized = False
    was_disturbed = False  # See stolen_ns().
    maxDiff = None

    def setUp(self):
        if self.privileged:
            self.need_root()
        self._stolen_before_ns = stolen_since_boot_ns()
        self.folder = Path(tempfile.mkdtemp(prefix="pfmtop-test-"))
        self.folder.chmod(0o777)
        self.addCleanup(shutil.rmtree, self.folder)
        self.addCleanup(self._check_sanitizers)
        self.as_user = AS_NOBODY if IS_ROOT and not self.privileged else []
        log = f"log_path={self.folder}/sanitizer"
        self.env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "ASAN_OPTIONS": log, "UBSAN_OPTIONS": log,
                    "TSAN_OPTIONS": f"{log}:atexit_sleep_ms=0",
                    "LSAN_OPTIONS": f"suppressions={programs()}/leaks.supp:print_suppressions=0"}

    @property
    def pfmtop(self):
        return str(programs() / ("sanitized/pfmtop" if self.sanitized else "pfmtop"))

    @property
    def workload_path(self):
        return str(programs() / "workload")

    def _check_sanitizers(self):
        self.assertEqual("", "".join(log.read_text() for log in self.folder.glob("sanitizer*")))

    def need_root(self):
        if not IS_ROOT:
            self.skipTest("needs root; run the tests with sudo to include it")

    def need_counters(self):
        if not self.privileged and paranoid_level() > 2:
            self.skipTest("kernel.perf_event_paranoid forbids counters to ordinary users")

    def need_program(self, name):
        if not shutil.which(name) or subprocess.run([name, "--version"], capture_output=True).returncode:
            self.skipTest(f"needs a working {name}")

    def spawn(self, command, **options):
        """Starts a command in a process group of its own, which ends with the test."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "env": self.env, **options}
        process = subprocess.Popen([str(word) for word in command], cwd=self.folder, start_new_session=True, **options)
        self.addCleanup(self._end, process)
        return process

    @staticmethod
    def _end(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        with process:
            pass

    def end_later(self, pid):
        """Kills, when the test ends, a process of the test's that outlives its parent."""
        handle = os.pidfd_open(pid)

        def end():
            try:
                signal.pidfd_send_signal(handle, signal.SIGKILL)
            except ProcessLookupError:
                pass
            os.close(handle)
        self.addCleanup(end)

    def execute(self, command, **options):
        process = self.spawn(command, stderr=subprocess.PIPE, encoding="utf-8", **options)
        output, errors = process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def run_pfmtop(self, *arguments, wrapper=(), **options):
        return self.execute([*self.as_user, *wrapper, self.pfmtop, *arguments], **options)

    def run_json(self, *arguments, status=0, **options):
        """The records of a whole run. What a started command printed is left in `self.printed`."""
        report = self.folder / "report.json"
        done = self.run_pfmtop("--format", "json", "-o", report, *arguments, **options)
        self.assertEqual(status, done.returncode, done.stderr)
        self.printed = done.stdout
        return Records.parse(report.read_text())

    def monitor(self, *arguments, wrapper=(), skipping=None, **options):
        command = [*self.as_user, *wrapper, self.pfmtop, "--format", "json", *arguments]
        return Monitor(self.spawn(command, **options), skipping)

    def workload(self, program=None, prefix=None):
        command = [*(self.as_user if prefix is None else prefix), program or self.workload_path, "serve"]
        return Workload(self.spawn(command, stdin=subprocess.PIPE))

    def namespace(self):
        """A PID namespace of the test's own. Returns the words that run a command in it as root."""
        self.need_root()
        holder = self.spawn([*OWN_NAMESPACE, "sleep", "infinity"])
        init = wait_until(lambda: children_of(holder.pid))[0]
        wait_until(lambda: Path(f"/proc/{init}/comm").read_text() == "sleep\n")
        return ["nsenter", f"--target={init}", "--pid", "--mount", "--root", f"--wd={self.folder}"]

    def mount(self, *arguments):
        """Gives each later command of the test's user this mount, in a mount namespace of its own."""
        self.need_root()
        script = f'mount {shlex.join(map(str, arguments))} && exec "$@"'
        self.as_user = ["unshare", "--mount", "sh", "-c", script, "sh", *self.as_user]

    def mount_tracefs(self):
        self.need_root()
        self.as_user = ["unshare", "--mount", *WITH_TRACEFS, *self.as_user]

    def write_pmus(self, files):
        """Replaces the kernel's list of PMUs in sysfs."""
        for name, text in files.items():
            path = self.folder / "pmus" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        self.mount("--bind", self.folder / "pmus", "/sys/bus/event_source/devices")

    def monitor_inside(self, inside, *arguments):
        """Starts pfmtop in a namespace(). Returns the monitor, and its pid as seen from outside."""
        monitor = Monitor(self.spawn([*inside, *self.as_user, self.pfmtop, "--format", "json", *arguments]))
        return monitor, children_of(monitor.process.pid)[0]

    def assertWithin(self, expected, actual, share):
        self.assertAlmostEqual(expected, actual, delta=abs(expected) * share)

    def stolen_ns(self, span_ns, most=MOST_STOLEN):
        """
        The allowance for time that a hypervisor stole during a measurement of `span_ns`. perf's clocks count stolen
        time and the scheduler's accounting does not. The kernel only tells how much was stolen from all CPUs together,
        so the allowance is capped at a share `most` of the span. A test that fails with more stolen is run again.
        """
        stolen_ns = stolen_since_boot_ns() - self._stolen_before_ns
        self.was_disturbed |= stolen_ns > most * span_ns
        return min(stolen_ns, most * span_ns)

    def assertCpuTime(self, accounted_ns, measured_ns, share, most_stolen=MOST_STOLEN):
        """Compares the scheduler's CPU time with a figure that comes, at least in part, from a perf clock."""
        self.assertGreaterEqual(measured_ns, accounted_ns * (1 - share))
        self.assertLessEqual(measured_ns, accounted_ns * (1 + share) + self.stolen_ns(accounted_ns, most_stolen))

    def assertTotalsAddUp(self, cpu_ns, faults, counts):
        """The README's promise for a process's totals, against the kernel's figures. No stolen time is allowed for."""
        self.assertWithin(faults, counts["page-faults"], PROMISED_ERROR)
        self.assertCpuTime(cpu_ns, counts["task-clock"], PROMISED_ERROR, most_stolen=0)

    def assertRefused(self, done, status, *words):
        """pfmtop printed one line, with a cause and a remedy that contain `words`, and nothing else."""
        self.assertEqual((status, ""), (done.returncode, done.stdout or ""), done.stderr)
        self.assertRegex(done.stderr, r"\Apfmtop: [^\n]+; [^\n]+\n\Z")
        for word in words:
            self.assertIn(word, done.stderr)


def alone(tests):
    """Marks a test, or a class of them, to run while no other test does."""
    tests.runs_alone = True
    return tests


def quick(tests):
    """Marks a test, or a class of them, as part of `make check-quick`. Each should take about a second at most."""
    tests.is_quick = True
    return tests


def background(tests):
    """Marks a test, or a class of them, to run in the time that the others leave idle. Give it no time limit."""
    tests.runs_niced = True
    return tests


def variants(root=True, user=True, sanitized=True):
    """Turns a class of tests into one for root, one for an ordinary user, and one under ASan and UBSan."""
    def decorate(tests):
        kinds = [("AsRoot", True, False)] * root + [("AsUser", False, False)] * user
        kinds += [("Sanitized", root and (IS_ROOT or not user), True)] * sanitized
        for suffix, privileged, with_sanitizers in kinds:
            name = tests.__name__ + suffix
            fields = {"privileged": privileged, "sanitized": with_sanitizers, "__module__": tests.__module__}
            setattr(sys.modules[tests.__module__], name, type(name, (tests, Case), fields))
        return tests
    return decorate
