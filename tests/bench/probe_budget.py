"""What probes cost a running process under the default budget: pfmtop's estimate beside the measured figure.

The measured share is that of the process's CPU time which did no work, going by a twin
without probes. The two take turns on one CPU, so that changes of its speed affect both. "Settled" leaves out the start,
with the first quarter second of cost.
"""
import json
import os
import signal
import subprocess
import time

from bench_helpers import running

CALLED = "./called"
SETTLING_SECONDS, MEASURED_SECONDS, TURN_SECONDS = 2.5, 5.0, 0.05
CALLS = ("calls", "tiny", "--summary")
# The title, the workload, and pfmtop's arguments, in which IDLE stands for the id of the thread that makes no call.
CASES = [("hot function", ("rounds", 0), CALLS),
         ("hot function, uprobes", ("rounds", 0), (*CALLS, "--probe", "uprobe")),
         ("hot in an unwatched thread, uprobes", ("rounds", 0), (*CALLS, "--probe", "uprobe", "-t", "IDLE")),
         ("a call in 50,000 turns of a loop", ("rounds", 50_000), CALLS),
         ("a tight loop beside a breakpoint", ("tight", 2_000_000), ("calls", "count_up", "--slower-than", "1s")),
         ("200 light threads", ("rounds", 5_000, 200), CALLS),
         ("ping-pong, rare calls", ("pingpong", 10_000), CALLS),
         ("ping-pong, slices of 1 ms", ("pingpong", 10_000), ("--every", "task-clock=1ms", "--summary"))]


def progress(load: subprocess.Popen) -> tuple[int, int]:
    """Its rounds so far, and its CPU time in nanoseconds."""
    load.stdin.write(b"\n")
    load.stdin.flush()
    rounds, cpu_ns = load.stdout.readline().split()
    return int(rounds), int(cpu_ns)


def take_turns(loads: tuple[subprocess.Popen, ...], seconds: float) -> None:
    """If they ran side by side, each would be charged for a part of the other's context switches."""
    for turn in range(round(seconds / TURN_SECONDS)):
        resting = loads[turn % len(loads)]
        resting.send_signal(signal.SIGSTOP)
        time.sleep(TURN_SECONDS)
        resting.send_signal(signal.SIGCONT)


def wasted_percent(before: list[tuple[int, int]], after: list[tuple[int, int]]) -> float:
    """From the progress of the process and of its twin."""
    probed_ns, twin_ns = ((late[1] - early[1]) / (late[0] - early[0]) for early, late in zip(before, after))
    return 100 * (1 - twin_ns / probed_ns)


def measure(workload: tuple, arguments: tuple) -> str:
    pinned = ("taskset", "-c", max(os.sched_getaffinity(0)), CALLED, *workload)
    with running(*pinned) as load, running(*pinned) as twin:
        load.stdout.readline()
        twin.stdout.readline()
        target = () if "IDLE" in arguments else ("-p", load.pid)
        words = [load.pid if word == "IDLE" else word for word in arguments]
        marks = [[progress(load), progress(twin)]]
        with running("./pfmtop", *words, *target, "--format", "json") as monitor:
            for seconds in (SETTLING_SECONDS, MEASURED_SECONDS):
                take_turns((load, twin), seconds)
                marks.append([progress(load), progress(twin)])
            monitor.send_signal(signal.SIGINT)
            records = [json.loads(line) for line in monitor.stdout]
    total = next(record for record in records if record["type"].endswith("_total") and record["tid"] is None)
    rounds, cpu_ns = (late - early for early, late in zip(marks[0][0], marks[2][0]))
    estimated = 100e9 * records[-1]["estimated_target_cpu_s"] / cpu_ns
    calls = rounds / (workload[1] if workload[0] == "pingpong" else 1)
    scaled = f"{total['scaled_entries'] / calls:.2f}" if total["scaled_entries"] and arguments[0] == "calls" else "-"
    return (f"{wasted_percent(marks[1], marks[2]):9.1f} {wasted_percent(marks[0], marks[2]):9.1f} "
            f"{estimated:9.1f} {total['probe_cost_pct']:9.1f} {total['probed_share']:9.3f} {scaled:>9}")


def probes() -> None:
    print(f"{'':36} {'measured, % of CPU':>19} {'estimated, %':>19}")
    print(f"{'':36} {'settled':>9} {'in all':>9} {'in all':>9} {'probes':>9} {'coverage':>9} {'scaled/true':>9}")
    for title, workload, arguments in CASES:
        print(f"{title:36} {measure(workload, arguments)}", flush=True)
