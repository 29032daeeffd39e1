"""What a profile of a Python program costs, beside py-spy at the same rate."""
import shutil
import statistics
import time
from pathlib import Path

from bench_helpers import cpu_ms, running

import conda_forge  # bench_helpers has put its folder on the path.

PLANTED = Path(__file__).resolve().parents[1] / "workloads/planted.py"
SPY_FOLDER = Path.cwd() / "conda/pyspy"
SECONDS, TURNS = 4, 3
LOADS = {"one busy thread": ["library"], "4 busy threads, 50 idle": ["library"] * 3 + ["mixed"] + ["await_event"] * 50}


def cost_ms(scenes: list[str], command: list[object]) -> float:
    """The monitor's CPU time for each second, once it has started."""
    with running("/usr/bin/python3", PLANTED, *scenes) as load:
        load.stdout.readline()
        with running(*command, "-p", load.pid) as monitor:
            time.sleep(1.5)
            before = cpu_ms(monitor.pid)
            time.sleep(SECONDS)
            return (cpu_ms(monitor.pid) - before) / SECONDS


def python() -> None:
    spy = shutil.which("py-spy") or shutil.which("py-spy", path=conda_forge.install(SPY_FOLDER, "py-spy") or "")
    print("a profile of Python: the monitor's CPU ms for each second" + ("" if spy else "; install py-spy to compare"))
    for title, scenes in LOADS.items():
        for rate in (100, 997):
            record = [spy, "record", "-r", rate, "-f", "raw", "-o", "spied"]
            monitors = {"pfmtop": ["./pfmtop", "profile", "-F", rate, "--format", "folded", "-o", "folded"]}
            monitors |= {"py-spy": record, "py-spy --nonblocking": [*record, "--nonblocking"]} if spy else {}
            costs = {name: statistics.median(cost_ms(scenes, command) for _ in range(TURNS))
                     for name, command in monitors.items()}
            print(f"  {title:24} {rate:4} Hz ", "  ".join(f"{name} {cost:5.1f}" for name, cost in costs.items()),
                  "" if costs["pfmtop"] == min(costs.values()) else "MISSED", flush=True)
