"""How often compare and diff find a change where there is none, and where one is planted; and times beside hyperfine's.

The load is a loop of a fixed number of turns, so a planted change is one of work. VERDICT_TRIALS scales the effort.
"""
import json
import os
import shutil
import statistics
import subprocess
from pathlib import Path

TRIALS = int(os.environ.get("VERDICT_TRIALS", 200))
Record = dict[str, object]


def run_json(*arguments: object) -> list[Record]:
    printed = subprocess.check_output(["./pfmtop", "--format", "json", *map(str, arguments)], stdin=subprocess.DEVNULL)
    return [json.loads(line) for line in printed.splitlines()]


def figure(records: list[Record], kind: str, name: str) -> Record:
    return next(record for record in records if record["type"] == kind and record["name"] == name)


def loop(turns: float) -> str:
    return f"./fixed_work {round(turns)}"


def turns_in_a_millisecond() -> float:
    turns = 200_000_000
    records = run_json("--repeat", 3, "--", "./fixed_work", turns)
    return turns * 1e6 / figure(records, "spread", "task-clock")["min"]


def any_differs(records: list[Record]) -> bool:
    return any(record.get("significant") for record in records)


def equal_commands(turns: float) -> None:
    trials = [run_json("compare", "--repeat", 10, loop(10 * turns), loop(10 * turns)) for _ in range(TRIALS)]
    walls = sum(figure(records, "comparison", "wall-time")["significant"] for records in trials)
    print(f"equal commands of 10 ms, 10 runs each: {sum(map(any_differs, trials))} of {TRIALS} comparisons found a "
          f"change in some figure, {walls} in the wall time", flush=True)


def planted_change(turns: float) -> None:
    walls = [figure(run_json("compare", loop(50 * turns), loop(52.5 * turns)), "comparison", "wall-time")
             for _ in range(max(TRIALS // 10, 1))]
    found = sum(wall["significant"] and wall["change_pct"] > 0 for wall in walls)
    change = statistics.median(wall["change_pct"] for wall in walls)
    margin = statistics.median((wall["high_pct"] - wall["low_pct"]) / 2 for wall in walls)
    print(f"5% more work than 50 ms, default settings: found in {found} of {len(walls)} comparisons, typically as "
          f"{change:+.1f}% +- {margin:.1f}", flush=True)


def beside_hyperfine(turns: float) -> None:
    if not shutil.which("hyperfine"):
        print("no hyperfine to compare the wall times with")
        return
    for title, command in {"true": "true", "sleep 0.02": "sleep 0.02", "a loop of 50 ms": loop(50 * turns),
                           "500 processes": "./workload 'children 500 tid'"}.items():
        ours, theirs = [], []
        for _ in range(25):  # In turn, so that a drifting machine treats both alike.
            records = run_json("compare", "--repeat", 1, command, command)
            ours += [record["figures"]["wall-time"] / 1e6 for record in records if record["type"] == "run"]
            subprocess.run(["hyperfine", "--shell=none", "--warmup=2", "--runs=2", "--export-json=times.json",
                            command], check=True, capture_output=True)
            theirs += [1e3 * seconds for seconds in json.loads(Path("times.json").read_text())["results"][0]["times"]]
        mine, other = statistics.median(ours), statistics.median(theirs)
        print(f"median wall time of {title + ':':17} {mine:8.3f} ms, hyperfine {other:8.3f} ms: {mine - other:+.3f} ms",
              flush=True)


def diffs(turns: float) -> None:
    def record(name: str, milliseconds: float, *view: str) -> str:
        Path(name).unlink(missing_ok=True)
        run_json(*view, "--record", name, "--", "./fixed_work", round(milliseconds * turns))
        return name
    count = max(TRIALS // 5, 1)
    for view in ((), ("profile",)):
        false = found = 0
        for _ in range(count):
            old = record("old.db", 200, *view)
            false += any_differs(run_json("diff", old, record("same.db", 200, *view)))
            records = run_json("diff", old, record("new.db", 300, *view))
            found += figure(records, "comparison", "task-clock")["low_pct"] > 0
        print(f"diff of {'profiles' if view else 'counts'} of 200 ms: {false} of {count} found a change between equal "
              f"runs, and {found} found 50% more work", flush=True)


def verdicts() -> None:
    turns = turns_in_a_millisecond()
    for part in (equal_commands, planted_change, beside_hyperfine, diffs):
        part(turns)
