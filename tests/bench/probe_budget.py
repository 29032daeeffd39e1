"""What probes cost a running process under the default budget: pfmtop's estimate beside the measured figure.

Run it in the build folder. The measured share is that of the process's CPU time which did no work, going by the CPU
time for a round of work just before and after. It starts once the first quarter second of cost has been borne.
"""
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from rig import running

CALLED = Path("obj/tests/workloads/called").resolve()
SETTLING_SECONDS, MEASURED_SECONDS, BASELINE_SECONDS = 1.5, 3.0, 0.7
CALLS = ("calls", "tiny")
# The title, the workload, and pfmtop's arguments, in which IDLE stands for the id of the thread that makes no call.
CASES = [("hot function", ("rounds", 0), CALLS),
         ("hot function, uprobes", ("rounds", 0), (*CALLS, "--probe", "uprobe")),
         ("hot in an unwatched thread, uprobes", ("rounds", 0), (*CALLS, "--probe", "uprobe", "-t", "IDLE")),
         ("a call in 50,000 turns of a loop", ("rounds", 50_000), CALLS),
         ("200 light threads", ("rounds", 20_000, 200), CALLS),
         ("ping-pong, rare calls", ("pingpong", 10_000), CALLS),
         ("ping-pong, slices of 1 ms", ("pingpong", 10_000), ("--every", "task-clock=1ms"))]


def progress(load: subprocess.Popen, seconds: float) -> tuple[int, int]:
    """The rounds, and the CPU time in nanoseconds, of that much time."""
    def ask() -> list[int]:
        load.stdin.write(b"\n")
        load.stdin.flush()
        return [int(word) for word in load.stdout.readline().split()]

    before = ask()
    time.sleep(seconds)
    after = ask()
    return after[0] - before[0], after[1] - before[1]


def measure(workload: tuple, arguments: tuple, budget: tuple) -> str:
    with running(CALLED, *workload) as load:
        load.stdout.readline()
        target = () if "IDLE" in arguments else ("-p", load.pid)
        words = [load.pid if word == "IDLE" else word for word in arguments]
        before = progress(load, BASELINE_SECONDS)
        with running("./pfmtop", *words, *target, *budget, "--summary", "--format", "json") as monitor:
            first = progress(load, SETTLING_SECONDS)
            during = progress(load, MEASURED_SECONDS)
            monitor.send_signal(signal.SIGINT)
            records = [json.loads(line) for line in monitor.stdout]
        after = progress(load, BASELINE_SECONDS)
    round_ns = (before[1] + after[1]) / (before[0] + after[0])
    total = next(record for record in records if record["type"].endswith("_total") and record["tid"] is None)
    whole = [first[0] + during[0], first[1] + during[1]]
    estimated = 100e9 * records[-1]["estimated_target_cpu_s"] / whole[1]
    calls = whole[0] / (workload[1] if workload[0] == "pingpong" else 1)
    scaled = f"{total['scaled_entries'] / calls:.2f}" if total["scaled_entries"] and arguments[0] == "calls" else "-"
    return (f"{100 * (1 - round_ns * during[0] / during[1]):9.1f} {100 * (1 - round_ns * whole[0] / whole[1]):9.1f} "
            f"{estimated:9.1f} {total['probe_cost_pct']:9.1f} {total['probed_share']:9.3f} {scaled:>9}")


def main(budget: tuple = ()) -> None:
    print(f"{'':36} {'measured, % of CPU':>19} {'estimated, %':>19}")
    print(f"{'':36} {'settled':>9} {'in all':>9} {'in all':>9} {'probes':>9} {'coverage':>9} {'scaled/true':>9}")
    for title, workload, arguments in CASES:
        if (os.geteuid() == 0 or "uprobe" not in arguments) and os.environ.get("ONLY", "") in title:
            print(f"{title:36} {measure(workload, arguments, budget)}", flush=True)


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
