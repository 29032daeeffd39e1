"""What `pfmtop waits` costs itself and its target, when it times waits as root and when it polls them as a user."""
import os
import signal
import statistics
import subprocess
import time

from bench_helpers import AS_NOBODY, on_terminal, running
from slowdown import LOADS, SECONDS, compare, cpu_ns_of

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
    compare([title for title in LOADS if "busy" not in title], {
        **{f"waits, {user}": [*prefix, *command] for user, prefix in USERS.items()},
        "waits --budget off, as root": [*command, "--budget", "off"]})
    bystander()
