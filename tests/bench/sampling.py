"""sampling.py [LOAD...]: a profile's estimated cost beside the measured one. Run it as root from a build folder."""
import json
import os
import signal
import statistics
import subprocess
import sys

from rig import AS_NOBODY, running

MILLISECONDS = int(os.environ.get("MILLISECONDS_EACH", 1500))
TURNS = int(os.environ.get("TURNS", 5))
LOADS = ["ping-pong", "light", "busy"]
# A rate that is named has no limit. The cost is then large enough to test the estimate.
WAYS = {"default": [], "no limit": ["-F", "997"], "--off-cpu": ["--off-cpu"]}


def cost_of_a_round(load: subprocess.Popen) -> int:
    load.stdin.write(b"\n")
    load.stdin.flush()
    return int(load.stdout.readline().split()[0])


def profile_once(load: subprocess.Popen, prefix: list[str], options: list[str]) -> tuple[float, float, float]:
    """The measured and the estimated slowdown, and the share of the CPU time that was sampled, all in percent."""
    before = cost_of_a_round(load)
    with running(*prefix, "./pfmtop", "profile", "--format", "json", "-d", "3600", "-p", load.pid, *options) as monitor:
        monitor.stdout.readline()
        profiled = cost_of_a_round(load)
        monitor.send_signal(signal.SIGINT)
        records = {record["type"]: record for record in map(json.loads, monitor.stdout)}
    bare = (before + cost_of_a_round(load)) / 2
    return (100 * (profiled / bare - 1), records["end"]["estimated_slowdown_pct"],
            100 - (records["profile"]["missed_pct"] or 0))


def sampling(loads: list[str] = LOADS) -> None:
    print(f"{'':38} measured estimated  sampled")
    for name in loads:
        for user, prefix in (("root", []), ("user", AS_NOBODY)):
            with running(*prefix, "./hot", name, MILLISECONDS, "again") as load:
                cost_of_a_round(load)
                for way, options in WAYS.items():
                    if prefix and "--off-cpu" in options:
                        continue
                    turns = [profile_once(load, prefix, options) for _ in range(TURNS)]
                    figures = " ".join(f"{statistics.median(column):8.1f}%" for column in zip(*turns))
                    print(f"  {name:12} {user:6} {way:15}", figures, flush=True)


if __name__ == "__main__":
    sampling(sys.argv[1:] or LOADS)
