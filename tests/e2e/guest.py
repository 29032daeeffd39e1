"""Boots the emulated Arm machine, with a cross build of pfmtop in it."""
import fcntl
import filecmp
import functools
import os
import platform
import shlex
import shutil
import subprocess

from harness import BUILD, SOURCE, Case
from terminal import Terminal

TOOL = SOURCE / "tests/tools/pmu-guest"
GUEST = BUILD / "guest"
TURNS = 20_000_000  # Of two instructions each. The guest spends two cycles on an instruction.
JSON = "./pfmtop --format json"


@functools.cache
def payload():
    """The first worker to come builds it; the others wait, and then find nothing to do."""
    GUEST.mkdir(exist_ok=True)
    with open(GUEST / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return build_payload()


def build_payload():
    """Also proves that a cross build works."""
    build, folder = GUEST / "build", GUEST / "payload"
    subprocess.run([TOOL, "setup", GUEST], check=True)
    build.mkdir(exist_ok=True)
    folder.mkdir(exist_ok=True)
    script = (f'eval "$("$1" env "$2")" && {{ test -e Makefile || "$3" -q --enable-werror --host=aarch64-linux-gnu; }} '
              f'&& make -s -j{os.cpu_count()} pfmtop workloads obj/tests/drivers/switcher >/dev/null')
    subprocess.run(["bash", "-c", script, "bash", TOOL, GUEST, SOURCE / "configure"], cwd=build, check=True,
                   env={"PATH": os.environ["PATH"]})
    for program in ("pfmtop", "obj/tests/workloads/workload", "obj/tests/workloads/terminal",
                    "obj/tests/workloads/hot", "obj/tests/workloads/called", "obj/tests/drivers/switcher"):
        copy = folder / os.path.basename(program)
        if not (copy.exists() and filecmp.cmp(build / program, copy)):  # Another worker may be booting from it.
            shutil.copy(build / program, copy)
    return folder


def as_user(command):
    return f"su user -c {shlex.quote(command)}"


class GuestCase(Case):
    def boot(self, *commands, cpus=1):
        """What each command printed."""
        if platform.freedesktop_os_release().get("ID") != "debian":
            self.skipTest("the guest is made from Debian's packages")
        self.need_program("qemu-system-aarch64")
        self.need_program("aarch64-linux-gnu-gcc")
        script = "\necho '--- next'\n".join(commands)
        done = subprocess.run([TOOL, "run", GUEST, payload(), script], capture_output=True,
                              env={**os.environ, "PMU_GUEST_SMP": str(cpus)})
        self.assertEqual(0, done.returncode, done.stdout + done.stderr)
        return done.stdout.decode().split("--- next\n")

    def last_screen(self, setup, arguments, *keys, cpus=1):
        """A terminal that shows pfmtop after these keys. The guest's time is virtual, so its pauses are exact."""
        typing = "; ".join(f"sleep 0.3; printf {shlex.quote(key)}" for key in [*keys, "", r"\033[21~"])
        output, = self.boot(f"{setup}\nsleep 0.1; ({typing}) | ./terminal ./pfmtop -d 100ms {arguments}", cpus=cpus)
        (self.folder / "frames").write_text(output[:output.rindex("\x1b[?1049l")])  # Up to where it leaves the screen.
        return Terminal(self, ["sh", "-c", "stty raw; cat frames; sleep 600"])
