"""Boots the emulated machines with pfmtop in them: an Arm one, and x86 ones of several models."""
import contextlib
import fcntl
import filecmp
import functools
import os
import platform
import re
import shlex
import shutil
import subprocess

from harness import BUILD, EXPECTED_SKIP, SOURCE, Case
from terminal import Terminal

TOOL = SOURCE / "tests/tools/pmu-guest"
GUEST = BUILD / "guest"
X86_TOOL = SOURCE / "tests/tools/x86-guest"
X86_GUEST = BUILD / "x86-guest"
X86_PROGRAMS = ("pfmtop", "obj/tests/drivers/encode_events",
                *(f"obj/tests/workloads/{name}" for name in ("workload", "hot", "called", "terminal", "waiting")))
TIME_LIMIT = "600"  # Seconds for a boot, which on a busy machine can take ten times its CPU time.
TURNS = 20_000_000  # Of two instructions each. The guest spends two cycles on an instruction.
JSON = "./pfmtop --format json"


@contextlib.contextmanager
def locked(folder):
    """The first worker to come sets a guest up; the others wait, and then find nothing to do."""
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@functools.cache
def payload():
    with locked(GUEST):
        return build_payload()


def build_payload():
    """Also proves that a cross build works."""
    build, folder = GUEST / "build", GUEST / "payload"
    subprocess.run([TOOL, "setup", GUEST], check=True)
    build.mkdir(exist_ok=True)
    folder.mkdir(exist_ok=True)
    script = (f'eval "$("$1" env "$2")" && {{ test -e Makefile || "$3" -q --enable-werror --host=aarch64-linux-gnu; }} '
              f'&& make -s -j{os.cpu_count()} pfmtop workloads obj/tests/drivers/switch_events >/dev/null')
    subprocess.run(["bash", "-c", script, "bash", TOOL, GUEST, SOURCE / "configure"], cwd=build, check=True,
                   env={"PATH": os.environ["PATH"]})
    for program in ("pfmtop", "obj/tests/workloads/workload", "obj/tests/workloads/terminal",
                    "obj/tests/workloads/hot", "obj/tests/workloads/called", "obj/tests/workloads/waiting",
                    "obj/tests/workloads/arguments", "obj/tests/workloads/slow_calls",
                    "obj/tests/drivers/switch_events"):
        copy = folder / os.path.basename(program)
        if not (copy.exists() and filecmp.cmp(build / program, copy)):  # Another worker may be booting from it.
            shutil.copy(build / program, copy)
    return folder


def as_user(command):
    return f"su user -c {shlex.quote(command)}"


def run_commands(case, run, commands, **variables):
    done = subprocess.run([*run, "\necho '--- next'\n".join(commands)], capture_output=True,
                          env={**os.environ, **variables})
    case.assertEqual(0, done.returncode, done.stdout + done.stderr)
    # The guest's stderr is a terminal, on which pfmtop says how long it measures and what it has written.
    return re.sub(r"(?m)^pfmtop: (measuring until|wrote) .*\n", "", done.stdout.decode()).split("--- next\n")


def run_checks(case, boot, checks):
    """
    Runs many checks in one boot, each as a subtest. A check is a generator that yields once: a list of commands,
    for which it gets back the list of what they printed.
    """
    scripts = [next(check) for check in checks]
    outputs = iter(boot(*(command for script in scripts for command in script)))
    for check, script in zip(checks, scripts):
        own = [next(outputs) for _ in script]
        with case.subTest(check.__name__, began="".join(own)[:200]), contextlib.suppress(StopIteration):
            check.send(own)
            case.fail("a check may yield only once")


class X86Case(Case):
    def boot(self, model, *commands, watchdog=False, cpus=None):
        """What each command printed. The programs of X86_PROGRAMS are in the current folder, and perf on the path."""
        release = platform.freedesktop_os_release()
        if (release.get("ID"), release.get("VERSION_ID"), platform.machine()) != ("debian", "12", "x86_64"):
            self.skipTest(EXPECTED_SKIP + "the x86 guest is built on Debian 12 for x86-64")
        self.need_program("qemu-system-x86_64")
        with locked(X86_GUEST):
            subprocess.run([X86_TOOL, "setup", X86_GUEST], check=True)
        folder = self.folder / "payload"
        folder.mkdir(exist_ok=True)
        for program in X86_PROGRAMS:
            shutil.copy(BUILD / program, folder)
        return run_commands(self, [X86_TOOL, "run", X86_GUEST, model, folder], [*commands, "true"],
                            X86_GUEST_WATCHDOG=str(int(watchdog)), X86_GUEST_SMP=str(cpus or ""),
                            X86_GUEST_TIMEOUT=TIME_LIMIT)[:-1]

    def check(self, model, *checks, **options):
        run_checks(self, functools.partial(self.boot, model, **options), checks)


class GuestCase(Case):
    def boot(self, *commands, cpus=1):
        """What each command printed."""
        if platform.freedesktop_os_release().get("ID") != "debian":
            self.skipTest("the guest is made from Debian's packages")
        self.need_program("qemu-system-aarch64")
        self.need_program("aarch64-linux-gnu-gcc")
        return run_commands(self, [TOOL, "run", GUEST, payload()], commands, PMU_GUEST_SMP=str(cpus),
                            PMU_GUEST_TIMEOUT=TIME_LIMIT)

    def check(self, *checks, **options):
        run_checks(self, functools.partial(self.boot, **options), checks)

    def last_screen(self, setup, arguments, *keys, cpus=1):
        """A terminal that shows pfmtop after these keys. The guest's time is virtual, so its pauses are exact."""
        typing = "; ".join(f"sleep 0.3; printf {shlex.quote(key)}" for key in [*keys, "", r"\033[21~"])
        output, = self.boot(f"{setup}\nsleep 0.1; ({typing}) | ./terminal ./pfmtop -d 100ms {arguments}", cpus=cpus)
        (self.folder / "frames").write_text(output[:output.rindex("\x1b[?1049l")])  # Up to where it leaves the screen.
        return Terminal(self, ["sh", "-c", "stty raw; cat frames; sleep 600"])
