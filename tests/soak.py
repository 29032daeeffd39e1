"""soak.py [MINUTES]: from a build folder, works the screen without pause. Its memory and descriptors must stay flat."""
import itertools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent / "bench"))

from bench_helpers import on_terminal, resident_mb, running  # noqa: E402

ESCAPE = b"\x1b"
# Keys, and what the screen must then show. Each round ends where it began.
ROUND = [(b"=half=minor-faults / 2\r", b"half"), (b"ssched\r", b"sched"), (b"\r", b"TID"), (ESCAPE, b"PID"),
         (b"p", b"SELF"), (b"f", b"itself"), (ESCAPE, b"FUNCTION"), (b"/spin\r", b"spin "), (b"a", b"spin in"),
         (b"t", b"entries"), (b"[[[", b"PAST"), (b"G", b"entries"), (ESCAPE, b"spin in"), (ESCAPE, b"FUNCTION"),
         (b"v{", b"PAST"), (b"VG", b"SELF"), (ESCAPE, b"SELF"), (ESCAPE, b"PID"), (b"soverview\r", b"overview"),
         (b"^", b"HISTORY"), (b",(", b"PAST"), (b"Gz", b"PID")]


def measure(minutes: float) -> list[tuple[float, int]]:
    """Resident megabytes and descriptors after each round."""
    readings = []
    with (running("obj/tests/workloads/workload", "start a blink 1000000000", "start b spin 1000000000",
                  "churn 1000000000") as load,
          tempfile.TemporaryDirectory() as folder,
          on_terminal("./pfmtop", "-d", "100ms", "-p", load.pid, "--record", folder, "--keep", "16M") as screen):
        screen.read(30, b"workload")
        told = 0
        for rounds in itertools.count(1):
            for keys, text in ROUND:
                os.write(screen.terminal, keys)
                screen.read(0.3)
                if not any(screen.shows(text) for _ in range(50)):
                    sys.exit(f"after {keys!r} the screen never showed {text!r}:\n{screen.repaint()}")
            pid, minute = screen.process.pid, (time.monotonic() - screen.began) / 60
            readings.append((resident_mb(pid), len(os.listdir(f"/proc/{pid}/fd"))))
            if minute >= told + 1:
                told += 1
                print("minute {:2}, round {:3}: {:6.1f} MB, {} descriptors".format(told, rounds, *readings[-1]),
                      flush=True)
            if minute >= minutes:
                return readings


def main() -> None:
    readings = measure(float(sys.argv[1]) if sys.argv[1:] else 20)
    third = len(readings) // 3  # The history fills during the first.
    middle, last = ([statistics.median(column) for column in zip(*part)]
                    for part in (readings[third:-third], readings[-third:]))
    print("the middle third had {:.1f} MB and {:.0f} descriptors; the last {:.1f} and {:.0f}".format(*middle, *last))
    if last[0] > 1.03 * middle[0] or last[1] > middle[1] + 10:
        sys.exit("that is not flat")


if __name__ == "__main__":
    main()
