"""compare.py [PART...]: pfmtop beside its peers, on the same loads. Run it as root from a build folder."""
import json
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from flight_recorder import flight
from large_dwarf import large_dwarf
from probe_budget import probes
from bench_helpers import AS_NOBODY, cpu_ms, on_terminal, resident_mb, running, unpack_peers
from python_cost import python
from slowdown import counting, cpu_ns_of, hooks, sampling
from verdicts import verdicts
from wait_cost import waits
from whole_stacks import faults, stacks

SECONDS = int(os.environ.get("SECONDS_EACH", 5))
PEERS = os.environ.get("PEERS", "top htop pidstat perf").split()
EVENTS = "task-clock,page-faults,context-switches"


def has(program: str) -> bool:
    return bool(shutil.which(program))


def watch(command: list[object], refresh_mark: bytes | None = None) -> tuple[float, float, float]:
    """CPU time for a refresh, resident memory, and the time to the first frame with the load's name in it."""
    with on_terminal(*command) as screen:
        first_frame = screen.read(60, b"crowd") - screen.began
        screen.read(2.5)
        return screen.cost_ms(SECONDS, refresh_mark), resident_mb(screen.process.pid), first_frame


def compare_screens(processes: int, threads: int, active: int = 100, prefix: tuple[str, ...] = ()) -> None:
    with running(*prefix, "./crowd", "idle", processes, threads, active) as load:
        load.stdout.readline()
        pids = ",".join(Path(f"/proc/{load.pid}/task/{load.pid}/children").read_text().split())
        peers = {"top": (["top", "-H", "-d", 1], b"load average"), "htop": (["htop", "-d", 10], None),
                 "pidstat": (["pidstat", "-t", "-u", "-w", "-r", "-h", "-p", "ALL", 1], b"Time"),
                 "perf": (["perf", "stat", "--per-thread", "-I", 1000, "-e", EVENTS, "-p", pids], None)}
        ours = watch([*prefix, "./pfmtop"])
        print(f"{processes} x {threads} threads, 1 in {active} active{', as an ordinary user' * bool(prefix)}")
        print("  pfmtop   {:7.2f} ms {:6.1f} MB {:5.2f} s".format(*ours), flush=True)
        for name in filter(has, PEERS):
            if name != "perf" or 4 * processes * threads < os.sysconf("SC_OPEN_MAX"):
                theirs = watch([*prefix, *peers[name][0]], peers[name][1])
                print("  {:8} {:7.2f} ms {:6.1f} MB {:5.2f} s".format(name, *theirs),
                      f"  {theirs[0] / ours[0]:.1f} times the CPU", flush=True)
        if processes * threads == 10_000:
            with on_terminal("./pfmtop") as screen:
                screen.read(60, b"crowd")
                keys = [(b"H", b"TID"), (b"?", b"Keys"), (b"?", b"TID"), (b"/", b"filter"), (b"zz", b"Nothing")]
                print(f"  slowest key {max(screen.answer_ms(*key) for key in keys):.0f} ms")


def most_threads() -> int:
    """50,000, unless that would leave the rest of the machine without room for new tasks."""
    limits = [int(Path(f"/proc/sys/kernel/{name}").read_text()) for name in ("pid_max", "threads-max")]
    return min(50_000, int(os.environ["HOST_PID_MAX"]) * 2 // 3, min(limits) * 2 // 3)


def screens() -> None:
    for load in [(1, 100), (1, 1000, 1), (100, 10, 1), (1, 4000), (400, 10), (1, 10_000), (1000, 10),
                 (most_threads() // 10, 10)]:
        compare_screens(*load)


def storm() -> None:
    command = ["./workload", "children 300 do name brief; spin 3", "print usage children"]
    for engine in ("bpf", "sessions"):
        with running("./pfmtop", "--engine", engine, "--format", "json") as monitor:
            monitor.stdout.readline()
            used_ns = int(subprocess.check_output(command))
            monitor.send_signal(signal.SIGINT)
            totals = [record["cpu_ns"] or 0 for record in map(json.loads, monitor.stdout)
                      if record["type"] == "process_total" and record["name"] == "brief"]
        print(f"300 processes of 3 ms, {engine} engine: {len(totals)} by name, with {sum(totals) / used_ns:.1%} of "
              "their CPU time")


def unprivileged() -> None:
    for load in [(1, 4000), (400, 10)]:
        compare_screens(*load, prefix=tuple(AS_NOBODY))


def slab_kb() -> int:
    return int(re.search(r"Slab:\s*(\d+)", Path("/proc/meminfo").read_text())[1])


def kernel_memory() -> None:
    with running("./crowd", "idle", 1, 4000, 4000) as load:
        load.stdout.readline()
        time.sleep(2)
        before = slab_kb()
        with on_terminal("./pfmtop", "--engine", "sessions") as screen:
            screen.read(60, b"crowd")
            print(f"kernel memory for a thread: {(slab_kb() - before) / 4000:.1f} KB of slabs, and a page")


def profile() -> None:
    with running("./hot", "sort", 10 ** 9) as load:
        for method in ("fp", "dwarf"):
            print(f"live profile at 4 kHz with {method} stacks")
            costs = []
            for command in (["./pfmtop", "profile", "--stacks", method], ["perf", "top", "--call-graph", method]):
                with on_terminal(*command, "-e", "cpu-clock", "-F", 4000, "-d", 1, "-p", load.pid) as screen:
                    screen.read(3)
                    costs.append(screen.cost_ms(2 * SECONDS))
                    print(f"  {command[0].strip('./'):8} {costs[-1]:7.2f} ms {resident_mb(screen.process.pid):6.1f} MB",
                          f"  {costs[1] / costs[0]:.1f} times the CPU" if costs[1:] else "", flush=True)


def cost_of_recording(title: str, command: list[object]) -> None:
    costs: dict[bool, list[float]] = {False: [], True: []}
    for records in (False, True) * 3:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            with on_terminal(*command, *["--record", f"{folder}/run.db"] * records) as screen:
                screen.read(3)
                costs[records].append(screen.cost_ms(2 * SECONDS))
    plain, recorded = (statistics.median(costs[records]) for records in (False, True))
    print(f"  {title:28} {plain:6.2f} ms, with --record {recorded:6.2f} ms: {recorded / plain:.2f} times", flush=True)


def recording() -> None:
    for processes, threads in [(1, 1000), (100, 10)]:
        with running("./crowd", "idle", processes, threads, 100) as load:
            load.stdout.readline()
            print(f"{processes} x {threads} threads, 1 in 100 active")
            cost_of_recording("the screen", ["./pfmtop"])
            cost_of_recording("JSON of the processes", ["./pfmtop", "--format", "json", "-o", "/dev/null"])
    with running("./hot", "sort", 10 ** 9) as load:
        cost_of_recording("a profile of a busy thread", ["./pfmtop", "profile", "-p", load.pid])


def replay() -> None:
    for processes, threads in [(1, 1000), (1000, 1)]:
        subprocess.run(["./synthetic_hour", "record", "hour.db", str(processes), str(threads)], check=True)
        with on_terminal("./pfmtop", "replay", "hour.db") as screen:
            opened = screen.read(10, b"REPLAY") - screen.began
            keys = [(b"G", b"end"), (b"[", b"paused"), (b"g30m\r", b"30:00"), (b"^", b"next highest")]
            times = (screen.answer_ms(*key) for key in keys)
            print(f"an hour of {processes} x {threads} threads: {os.path.getsize('hour.db') / 1e6:.1f} MB, opens in "
                  f"{1000 * opened:.0f} ms;", "end {:.0f}, step {:.0f}, jump {:.0f}, peak {:.0f} ms".format(*times))
        Path("hour.db").unlink()


def compare_slowdowns(title: str, measure: Callable[[], float], monitors: dict[str, list[object]], turns: int) -> None:
    """Takes them in turn, again and again, so that a drifting machine treats all alike."""
    times: dict[str, list[float]] = {name: [] for name in ("alone", *monitors)}
    for _ in range(turns):
        times["alone"].append(measure())
        for name, command in monitors.items():
            with on_terminal(*command) as screen:
                screen.read(3 if command[0] == "bpftrace" else 0.8)
                measure()
                screen.read(0.1)
                times[name].append(measure())
    alone = statistics.median(times.pop("alone"))
    print(f"{title}: {alone:.3f} us alone")
    for name, taken in times.items():
        print(f"  {name:32} {statistics.median(taken):7.3f} us, from {min(taken):.3f} to {max(taken):.3f}", flush=True)


def calls() -> None:
    with running("./called", "timed") as load:
        load.stdout.readline()
        ours = ["./pfmtop", "calls", "tiny", "--summary", "--budget", "off", "-p", load.pid, "--probe"]
        code = subprocess.check_output(["objdump", "-d", "--disassemble=tiny", "called"], text=True)
        offsets = re.search(r"^0*(\w+) <tiny>:", code, re.M)[1], re.search(r"^ *(\w+):.*\tret", code, re.M)[1]
        monitors = {name: command for method in ("breakpoint", "uprobe") for name, command in (
            (f"bare {method}s", ["./bare_probes", method, load.pid, *offsets]),
            (f"pfmtop, {method}s", [*ours, method]))}
        if has("bpftrace"):
            monitors["bpftrace, uprobe and uretprobe"] = ["bpftrace", "-p", load.pid, "-e", (
                f"uprobe:{Path.cwd()}/called:tiny {{ @began[tid] = nsecs; }} "
                f"uretprobe:{Path.cwd()}/called:tiny {{ @ns = hist(nsecs - @began[tid]); }}")]
        compare_slowdowns("a call of an empty function", lambda: cpu_ns_of(load, 20_000) / 20_000_000, monitors, 5)


def redis() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                 stdout=subprocess.DEVNULL) as server:
        def measure() -> float:
            before = cpu_ms(server.pid)
            subprocess.run(["redis-benchmark", "-h", "127.0.0.1", "-p", str(port), "-t", "get", "-n", "100000", "-q"],
                           check=True, stdout=subprocess.DEVNULL)
            return (cpu_ms(server.pid) - before) / 100
        time.sleep(1)
        compare_slowdowns("redis-server's CPU time for a request", measure, {
            "pfmtop": ["./pfmtop"], "pfmtop -p": ["./pfmtop", "-p", server.pid],
            "pfmtop profile -p": ["./pfmtop", "profile", "-p", server.pid]}, 5)


PARTS = {part.__name__: part for part in (screens, unprivileged, kernel_memory, profile, stacks, faults, recording,
                                          replay, counting, hooks, storm, sampling, waits, probes, calls, redis,
                                          large_dwarf, python, flight, verdicts)}


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("the comparisons need a PID namespace of their own; run make bench as root")
    if os.getpid() != 1:
        os.environ["HOST_PID_MAX"] = Path("/proc/sys/kernel/pid_max").read_text()  # A namespace can show its own.
        unpack_peers(Path.cwd() / "peers")
        os.execvp("unshare", ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", sys.executable, "-B",
                              *sys.argv])
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for program in ("pfmtop", "obj/tests/bench/bare_probes", "obj/tests/bench/fixed_work",
                        "obj/tests/drivers/synthetic_hour",
                        *(f"obj/tests/workloads/{name}" for name in ("crowd", "hot", "called", "workload"))):
            shutil.copy(program, folder)
        os.chdir(folder)
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()


if __name__ == "__main__":
    main()
