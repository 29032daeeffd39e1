"""How much a monitor slows a load, beside pfmtop's own estimate of that."""
import json
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from rig import running

EVENTS = "task-clock,page-faults,context-switches,cpu-migrations"
TURNS = 9


def cpu_us_of_a_round(load: subprocess.Popen, rounds: int) -> Callable[[], float]:
    """For a load that answers each number of rounds with their CPU time."""
    def measure() -> float:
        load.stdin.write(b"%d\n" % rounds)
        load.stdin.flush()
        return int(load.stdout.readline()) / 1000 / rounds
    return measure


def measure_under(command: list[object], measure: Callable[[], float]) -> tuple[float, float | None]:
    """The load's time, from the moment that the monitor has attached, and pfmtop's estimate in percent."""
    is_ours = "./pfmtop" in command
    report = Path("/tmp") / f"pfmtop-bench-{time.monotonic_ns()}.json"
    with running(*command, *["--format", "json", "-o", report] * is_ours) as monitor:
        time.sleep(0.3)
        taken = measure()
        monitor.send_signal(signal.SIGINT)
        monitor.wait()
    if not is_ours:
        return taken, None
    end = json.loads(report.read_text().splitlines()[-1])
    report.unlink()
    return taken, end["estimated_slowdown_pct"]


def compare_with_estimates(title: str, measure: Callable[[], float], monitors: dict[str, list[object]]) -> None:
    """Each turn under a monitor lies between two without, so that a drifting machine does not pass for a slowdown."""
    turns: dict[str, list[tuple[float, float | None]]] = {name: [] for name in monitors}
    alone = [measure()]
    for _ in range(TURNS):
        for name, command in monitors.items():
            taken, estimate = measure_under(command, measure)
            alone.append(measure())
            turns[name].append((100 * (taken / statistics.mean(alone[-2:]) - 1), estimate))
    print(f"{title}: {statistics.median(alone):.2f} us of CPU time alone")
    for name, results in turns.items():
        low, middle, high = statistics.quantiles([slowdown for slowdown, _ in results])
        estimates = [estimate for _, estimate in results if estimate is not None]
        print(f"  {name:28} {middle:6.1f}% slower (quartiles {low:.1f} to {high:.1f})",
              f"estimated {statistics.median(estimates):.1f}%" if estimates else "", flush=True)


def counting() -> None:
    loads = {"a round of pipe ping-pong": (["ping-pong"], 150_000),
             "a waking of one of 200 light threads": (["light", 200], 10_000),
             "a thread that exits at once": (["births", 0], 20_000)}
    for title, (arguments, rounds) in loads.items():
        with running("./crowd", *arguments) as load:
            load.stdout.readline()
            compare_with_estimates(title, cpu_us_of_a_round(load, rounds), {
                "pfmtop": ["./pfmtop"], "pfmtop -p": ["./pfmtop", "-p", load.pid],
                "pfmtop -p -e": ["./pfmtop", "-p", load.pid, "-e", EVENTS],
                "perf stat --per-thread -e": ["perf", "stat", "--per-thread", "-e", EVENTS, "-p", load.pid]})
