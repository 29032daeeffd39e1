"""What the comparisons are made of: peers that are unpacked and not installed, loads, and monitors on a terminal."""
import contextlib
import fcntl
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

import debian_packages  # noqa: E402

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
PACKAGES = {"top": "procps", "htop": "htop", "pidstat": "sysstat", "bpftrace": "bpftrace",
            "redis-server": "redis-server", "redis-benchmark": "redis-tools", "sqlite3": "sqlite3",
            "hyperfine": "hyperfine"}


def unpack_peers(folder: Path) -> None:
    """Installing them would start services. Afterwards they are on the path, if Debian's tools could get them."""
    root = folder / "root"
    os.environ["PATH"] += f":{root}/usr/bin"
    system = f"{os.uname().machine}-linux-gnu"
    os.environ["LD_LIBRARY_PATH"] = f"{root}/usr/lib/{system}:{root}/lib/{system}"
    missing = [package for program, package in PACKAGES.items() if not shutil.which(program)]
    if not missing or not shutil.which("apt-get"):
        return
    plan = subprocess.run(["apt-get", "install", "-s", "--no-install-recommends", *missing], capture_output=True,
                          text=True).stdout
    debian_packages.unpack(folder, re.findall(r"^Inst (\S+)", plan, re.M))


@contextlib.contextmanager
def running(*command: object, **options: object) -> Iterator[subprocess.Popen]:
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, **options}
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # We are the first process of the namespace, and get the orphans.
        while os.waitpid(-process.pid, 0):
            pass


def cpu_ms(pid: int) -> float:
    return time.clock_gettime_ns(~pid << 3 | 2) / 1e6


def resident_mb(pid: int) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


class Screen:
    """A program on a terminal of 120 by 40, whose output is read and thrown away."""

    def __init__(self, process: subprocess.Popen, terminal: int, began: float) -> None:
        self.process, self.terminal, self.began = process, terminal, began

    def read(self, seconds: float, until: bytes | None = None) -> float:
        """Returns when that text came, or NaN."""
        seen, deadline = b"", time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                seen = seen[-100:] + os.read(self.terminal, 1 << 16)
                if until and until in seen:
                    return time.monotonic()
        return float("nan")

    def shows(self, text: bytes) -> bool:
        """Whether a repaint has it."""
        os.write(self.terminal, b"\x0c")
        return self.read(0.3, text) > 0

    def repaint(self) -> str:
        """The words on it."""
        os.write(self.terminal, b"\x0c")
        time.sleep(1)
        return re.sub(r"(\x1b\W[\d;?]*\w| )+", " ", os.read(self.terminal, 1 << 16).decode(errors="replace"))

    def answer_ms(self, key: bytes, text: bytes) -> float:
        self.read(0.05)
        began = time.monotonic()
        os.write(self.terminal, key)
        return 1000 * (self.read(5, text) - began)

    def cost_ms(self, seconds: float, refresh_mark: bytes | None = None) -> float:
        """CPU time for each second; or, if a refresh may take longer, for each time that the mark is printed."""
        if refresh_mark:
            self.read(30, refresh_mark)
        before, began, refreshes = cpu_ms(self.process.pid), time.monotonic(), 0
        while refresh_mark and time.monotonic() < began + seconds:
            self.read(0.6)
            self.read(30, refresh_mark)
            refreshes += 1
        self.read(0 if refresh_mark else seconds)
        return (cpu_ms(self.process.pid) - before) / (refreshes or seconds)


@contextlib.contextmanager
def on_terminal(*command: object) -> Iterator[Screen]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    began = time.monotonic()
    try:
        with running(*command, stdin=theirs, stdout=theirs, stderr=theirs,
                     env={**os.environ, "TERM": "xterm", "LANG": "C.UTF-8", "HOME": "/nonexistent"}) as process:
            yield Screen(process, ours, began)
    finally:
        os.close(ours)
        os.close(theirs)
