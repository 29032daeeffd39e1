"""What `pfmtop waits` costs itself and its target, when it times waits as root and when it polls them as a user."""
import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

from bench_helpers import AS_NOBODY, on_terminal, running
from slowdown import AS_TWIN, LOADS, SECONDS, compare, cpu_ns_of

USERS = {"as root": [], "as a user": AS_NOBODY}
MOST_OWN_PERCENT = 2


def own_cost() -> None:
    print(f"waits on 1,000 threads, 1% active: pfmtop's share of a CPU, which is to be under {MOST_OWN_PERCENT}%")
    for shape, processes, threads in (("one process", 1, 1000), ("100 processes", 100, 10)):
        with running(*AS_NOBODY, "./crowd", "idle", processes, threads, 100) as load:
            load.stdout.readline()
            for user, prefix in USERS.items():
                with on_terminal(*prefix, "./pfmtop", "waits", "-p", "crowd") as screen:
                    screen.read(4)
                    percent = screen.cost_ms(10) / 10
                print(f"  {shape + ', ' + user:28} {percent:6.2f}%", "" if percent < MOST_OWN_PERCENT else "MISSED",
                      flush=True)


def schedstat_of(load: subprocess.Popen) -> tuple[int, int]:
    """The CPU time and the time slices of a load's threads, or of its child's."""
    pid, *_ = *Path(f"/proc/{load.pid}/task/{load.pid}/children").read_text().split(), load.pid
    counts = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(count[0]) for count in counts), sum(int(count[2]) for count in counts)


def measure_wakings(arguments: list[object], command: list[object]) -> tuple[float, float]:
    """
    The CPU time of a waking beside that of a twin's, and pfmtop's estimate, in percent. As in the budget, a process
    that uses less than 1% of a CPU is judged as if it used that much.
    """
    pinned = ["taskset", "-c", max(os.sched_getaffinity(0)), "./crowd", *arguments]
    with running(*AS_NOBODY, *pinned) as load, running(*AS_TWIN, *pinned) as twin:
        load.stdout.readline()
        twin.stdout.readline()
        with running(*(load.pid if word == "PID" else word for word in command), "--format", "json", "-d", "1s",
                     "--duration", SECONDS + 1) as monitor:
            monitor.stdout.readline()
            before = [schedstat_of(load), schedstat_of(twin)]
            end = json.loads(monitor.stdout.readlines()[-1])
        (cpu_ns, slices), (twin_ns, twin_slices) = ([now - then for now, then in zip(schedstat_of(process), counts)]
                                                    for process, counts in zip((load, twin), before))
    plain_ns = slices * twin_ns / twin_slices
    return 100 * (cpu_ns - plain_ns) / max(plain_ns, 0.01e9 * (SECONDS + 1)), end["estimated_slowdown_pct"]


def bystander() -> None:
    """The hooks would slow a twin too, so the load takes turns with and without them. Ctrl-Z detaches them."""
    arguments, rounds = LOADS["pipe ping-pong"]
    with running("taskset", "-c", max(os.sched_getaffinity(0)), "./crowd", *arguments) as load, \
            running("sleep", "1h") as target:
        load.stdout.readline()
        with subprocess.Popen(["./pfmtop", "waits", "-b", "--budget", "off", "-p", str(target.pid)],
                              stdout=subprocess.DEVNULL, process_group=0) as monitor:
            time.sleep(1)
            pairs, deadline = [], time.monotonic() + 3 * SECONDS
            while time.monotonic() < deadline:
                hooked_ns = min(cpu_ns_of(load, rounds) for _ in range(5))
                monitor.send_signal(signal.SIGTSTP)
                os.waitpid(monitor.pid, os.WUNTRACED)
                pairs.append((hooked_ns, min(cpu_ns_of(load, rounds) for _ in range(5))))
                monitor.send_signal(signal.SIGCONT)
                time.sleep(0.15)
            monitor.send_signal(signal.SIGINT)
    print("pipe ping-pong outside the target, while --budget off keeps the hooks attached: {:.1f}% slower, {:.0f} ns "
          "for a switch".format(100 * (statistics.median(hooked / plain for hooked, plain in pairs) - 1),
                                statistics.median(hooked - plain for hooked, plain in pairs) / rounds / 2), flush=True)


def waits() -> None:
    """Without a budget, the cost is large enough to test the estimate."""
    command = ["./pfmtop", "waits", "-p", "PID"]
    own_cost()
    monitors = {"pfmtop -p, without waits": ["./pfmtop", "-p", "PID"],
                **{f"waits, {user}": [*prefix, *command] for user, prefix in USERS.items()},
                "waits --budget off, as root": [*command, "--budget", "off"]}
    compare(["pipe ping-pong", "threads that exit at once"], monitors)
    for title, arguments in (("200 threads that wake 50 times a second", ["light", 200]),
                             ("1,000 threads, 1% active", ["idle", 1, 1000, 100])):
        print(title)
        for name, words in monitors.items():
            print("  {:28} {:6.1f}% slower, estimated {:.1f}%".format(name, *measure_wakings(arguments, words)),
                  flush=True)
    bystander()
