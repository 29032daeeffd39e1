"""How much a profile slows its target, beside pfmtop's estimate. It needs root, and ./pfmtop and ./hot."""
import functools
import subprocess

from rig import AS_NOBODY, running
from slowdown import compare_with_estimates

MILLISECONDS = 1000
LOADS = {"ping-pong": "a round of pipe ping-pong", "light": "a waking of one of 200 light threads",
         "busy": "a round of one busy thread"}


def cpu_us_of_a_round(load: subprocess.Popen) -> float:
    load.stdin.write(b"\n")
    load.stdin.flush()
    return int(load.stdout.readline().split()[0]) / 1000


def sampling() -> None:
    for name, title in LOADS.items():
        with running(*AS_NOBODY, "./hot", name, MILLISECONDS, "again") as load:
            profile = ["./pfmtop", "profile", "-p", load.pid]
            # A rate that is named has no budget, so its cost is large enough to test the estimate.
            compare_with_estimates(title, functools.partial(cpu_us_of_a_round, load), {
                "profile, as root": profile, "profile --off-cpu, as root": [*profile, "--off-cpu"],
                "profile, as a user": [*AS_NOBODY, *profile],
                "profile -F 997, as a user": [*AS_NOBODY, *profile, "-F", 997]})
