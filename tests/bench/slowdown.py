"""How much a monitor slows a load, beside pfmtop's own estimate of that.

The load and a twin that is not watched take short turns on one CPU, so that changes of its speed affect both alike.
Each run has fresh ones, because a thread that has had counters keeps a residue of their cost.
"""
import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

from bench_helpers import AS_NOBODY, running

EVENTS = "task-clock,page-faults,context-switches,cpu-migrations"
RUNS, SECONDS = 3, 4
AS_TWIN = ["setpriv", "--reuid=65533", "--regid=65533", "--clear-groups"]
# Each load's arguments, and the rounds of one turn.
LOADS = {"pipe ping-pong": (["ping-pong"], 2000), "200 threads that wake 50 times a second": (["light", 200], 200),
         "threads that exit at once": (["births", 0], 400), "one busy thread": (["busy"], 10_000)}


def cpu_ns_of(load: subprocess.Popen, rounds: int) -> int:
    load.stdin.write(b"%d\n" % rounds)
    load.stdin.flush()
    return int(load.stdout.readline())


def measure(arguments: list[object], rounds: int, command: list[object]) -> tuple[float, float | None]:
    """The slowdown from the moment that the monitor has attached, and pfmtop's estimate, in percent."""
    pinned = ["taskset", "-c", max(os.sched_getaffinity(0)), "./crowd", *arguments]
    report = Path(f"/tmp/pfmtop-bench-{time.monotonic_ns()}.json")
    is_ours = "./pfmtop" in command
    with running(*AS_NOBODY, *pinned) as load, running(*AS_TWIN, *pinned) as twin:
        load.stdout.readline()
        twin.stdout.readline()
        words = [load.pid if word == "PID" else word for word in command]
        with running(*words, *["--format", "json", "-o", report] * is_ours) as monitor:
            time.sleep(0.3)
            turns, deadline = [], time.monotonic() + SECONDS
            while time.monotonic() < deadline:
                turns.append((cpu_ns_of(load, rounds), cpu_ns_of(twin, rounds)))
            monitor.send_signal(signal.SIGINT)
            monitor.wait()
    watched_ns, twin_ns = map(sum, zip(*turns))
    estimate = json.loads(report.read_text().splitlines()[-1])["estimated_slowdown_pct"] if is_ours else None
    report.unlink(missing_ok=True)
    return 100 * (watched_ns / twin_ns - 1), estimate


def compare(loads: list[str], monitors: dict[str, list[object]]) -> None:
    for title in loads:
        print(title)
        for name, command in monitors.items():
            slowdowns, estimates = zip(*(measure(*LOADS[title], command) for _ in range(RUNS)))
            estimate = "" if None in estimates else f"estimated {statistics.median(estimates):.1f}%"
            print(f"  {name:28} {statistics.median(slowdowns):6.1f}% slower ({min(slowdowns):.1f} to",
                  f"{max(slowdowns):.1f})", estimate, flush=True)


def counting() -> None:
    """-u takes the same way as the whole system does under the session engine, and leaves the twin out."""
    compare([title for title in LOADS if "busy" not in title], {
        "pfmtop -u": ["./pfmtop", "-u", "nobody"], "pfmtop -p": ["./pfmtop", "-p", "PID"],
        "pfmtop -p -e": ["./pfmtop", "-p", "PID", "-e", EVENTS],
        "perf stat --per-thread -e": ["perf", "stat", "--per-thread", "-e", EVENTS, "-p", "PID"]})


def measure_hooks(arguments: list[object], rounds: int, options: list[str]) -> tuple[float, float]:
    """The hooks would slow a twin too, so the load takes turns with and without them. Ctrl-Z detaches them."""
    report = Path("hooks.json")
    with running("taskset", "-c", max(os.sched_getaffinity(0)), "./crowd", *arguments) as load:
        load.stdout.readline()
        with subprocess.Popen(["./pfmtop", "--engine", "bpf", "--format", "json", "-o", report, *options],
                              process_group=0) as monitor:
            time.sleep(1)
            ratios, deadline = [], time.monotonic() + SECONDS
            while time.monotonic() < deadline:
                watched_ns = min(cpu_ns_of(load, rounds) for _ in range(5))
                monitor.send_signal(signal.SIGTSTP)
                os.waitpid(monitor.pid, os.WUNTRACED)
                ratios.append(watched_ns / min(cpu_ns_of(load, rounds) for _ in range(5)))
                monitor.send_signal(signal.SIGCONT)
                time.sleep(0.03)
            monitor.send_signal(signal.SIGINT)
        with running("./pfmtop", "--engine", "bpf", "--format", "json", "-o", report, "-n", 1, *options) as monitor:
            while monitor.poll() is None:
                cpu_ns_of(load, rounds)
    estimate = json.loads(report.read_text().splitlines()[-1])["estimated_slowdown_pct"]
    return 100 * (statistics.median(ratios) - 1), estimate


def hooks() -> None:
    counters = ["-e", "task-clock,page-faults:u,page-faults:k"]
    for title in (title for title in LOADS if "busy" not in title):
        print(title)
        for name, options in {"BPF engine": ["-e", EVENTS], "with io-wait-time": ["-e", f"{EVENTS},io-wait-time"],
                              "with two counters": counters,
                              "and --budget off": [*counters, "--budget", "off"]}.items():
            print("  {:28} {:6.1f}% slower, estimated {:.1f}%".format(name, *measure_hooks(*LOADS[title], options)),
                  flush=True)


def sampling() -> None:
    """A rate that is named has no budget, so its cost is large enough to test the estimate."""
    profile = ["./pfmtop", "profile", "-p", "PID"]
    compare([title for title in LOADS if "exit" not in title], {
        "profile, as root": profile, "profile --off-cpu, as root": [*profile, "--off-cpu"],
        "profile, as a user": [*AS_NOBODY, *profile], "profile -F 997, as a user": [*AS_NOBODY, *profile, "-F", 997]})
