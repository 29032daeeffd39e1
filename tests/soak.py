"""soak.py [MINUTES]: from a build folder, works two screens without pause. Memory and descriptors must stay flat."""
import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent / "bench"))

from bench_helpers import Screen, on_terminal, resident_mb, running  # noqa: E402

ESCAPE = b"\x1b"
# Keys, and what the screen must then show. Each list ends where it began, with the workload selected.
PROFILES = [(b"=half=minor-faults / 2\r", b"half"), (b"ssched\r", b"sched"), (b"\r", b"TID"), (ESCAPE, b"PID"),
            (b"p", b"SELF"), (b"f", b"itself"), (ESCAPE, b"FUNCTION"), (b"/spin\r", b"spin "), (b"a", b"spin in"),
            (b"t", b"entries"), (b"[[[", b"PAST"), (b"G", b"entries"), (ESCAPE, b"spin in"), (ESCAPE, b"FUNCTION"),
            (b"v{", b"PAST"), (b"VG", b"SELF"), (ESCAPE, b"SELF"), (ESCAPE, b"PID"), (b"soverview\r", b"overview"),
            (b"^", b"HISTORY"), (b",(", b"PAST"), (b"Gz", b"PID")]
WAITS = [(b"w", b"BECAUSE OF"), (b"a", b"ledger_lock"), (b"f", b"FLAME GRAPH"), (ESCAPE, b"BECAUSE OF"),
         (b"x", b"BECAUSE OF"), (ESCAPE, b"PID"), (b"y", b"ledger_lock"), (b"E\x15page.html\r", b"Next:"),
         (ESCAPE, b"PID"), (b"S", b"clone"), (ESCAPE, b"PID"), (b"b", b"by name"), (b"bb", b"by cgroup"),
         (b"bb", b"PID"), (b"/churn\r", b"churn")]
CLEAR_FILTER = [(ESCAPE, b"PID")]
Reading = tuple[float, int]  # Resident megabytes, and descriptors.


def play_round(screen: Screen) -> Reading:
    for keys, text in CLEAR_FILTER + WAITS + PROFILES:
        os.write(screen.terminal, keys)
        screen.read(0.3)
        if not any(screen.shows(text) for _ in range(50)):
            sys.exit(f"after {keys!r} the screen never showed {text!r}:\n{screen.repaint()}")
    os.remove("page.html")
    return resident_mb(screen.process.pid), len(os.listdir(f"/proc/{screen.process.pid}/fd"))


def measure(build: Path, minutes: float) -> dict[str, list[Reading]]:
    """A reading after each round, for a screen of two processes and for one of the whole PID namespace."""
    workloads = build / "obj/tests/workloads"
    with contextlib.ExitStack() as stack:
        load = stack.enter_context(running(workloads / "workload", "start a blink 1000000000",
                                           "start b spin 1000000000", "churn 1000000000"))
        locks = stack.enter_context(running(workloads / "waiting", "mutex", "network", "pipe"))
        screens = {engine: stack.enter_context(on_terminal(build / "pfmtop", "--engine", engine, *target, "-d", "100ms",
                                                           "--record", engine, "--keep", "16M"))
                   for engine, target in (("sessions", ["-p", f"{load.pid},{locks.pid}"]), ("bpf", []))}
        readings: dict[str, list[Reading]] = {engine: [] for engine in screens}
        began, told = time.monotonic(), 0
        for rounds in itertools.count(1):
            for engine, screen in screens.items():
                readings[engine].append(play_round(screen))
            minute = (time.monotonic() - began) / 60
            if minute >= told + 1:
                told += 1
                latest = ("{} {:5.1f} MB, {} descriptors".format(name, *some[-1]) for name, some in readings.items())
                print(f"minute {told:2}, round {rounds:3}:", "; ".join(latest), flush=True)
            if minute >= minutes:
                break
    return readings


def is_flat(engine: str, readings: list[Reading]) -> bool:
    third = len(readings) // 3  # The history fills during the first.
    middle, last = ([statistics.median(column) for column in zip(*part)]
                    for part in (readings[third:-third], readings[-third:]))
    print("{}: the middle third had {:.1f} MB and {:.0f} descriptors; the last {:.1f} and {:.0f}"
          .format(engine, *middle, *last))
    return last[0] <= 1.03 * middle[0] and last[1] <= middle[1] + 10


def main() -> None:
    if os.getpid() != 1:
        os.execvp("unshare", ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", sys.executable, "-B",
                              *sys.argv])
    subprocess.run(["mount", "-t", "tracefs", "nodev", "/sys/kernel/tracing"], check=False)  # Unless it is there.
    build = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        readings = measure(build, float(sys.argv[1]) if sys.argv[1:] else 20)
    if not all([is_flat(engine, some) for engine, some in readings.items()]):
        sys.exit("that is not flat")


if __name__ == "__main__":
    main()
