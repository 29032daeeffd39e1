"""includes.py SOURCE_FOLDER: prints each #include that breaks the layering in doc/architecture.md."""
import graphlib
import re
import sys
from pathlib import Path

MODEL = ["src/base", "src/model"]
KERNEL = [*MODEL, "src/os", "src/perf"]
COLLECT = [*KERNEL, "src/profile", "src/calls", "src/waits", "src/collect"]
# A layer is a folder with its sub-folders, unless those have a line of their own.
MAY_INCLUDE = {
    "src/base": [],
    "src/model": ["src/base"],
    "src/os": MODEL,
    "src/perf": KERNEL,
    "src/symbols": KERNEL,
    "src/profile": [*KERNEL, "src/symbols"],
    "src/calls": [*KERNEL, "src/symbols", "src/profile"],
    "src/waits": [*KERNEL, "src/symbols", "src/profile"],
    "src/collect": [*COLLECT, "src/symbols"],
    "src/store": [*MODEL, "src/profile"],
    "events": [*KERNEL, "src/collect"],
    "ui/table": [*MODEL, "events"],
    "ui/report": [*MODEL, "events", "ui/table"],
    "ui/screen": [*MODEL, "events", "ui/table", "ui/report"],
    "ui/cli": [*KERNEL, "src/symbols", "src/collect", "src/store", "events", "ui/table", "ui/report", "ui/screen"],
}
# jansson writes JSON in one folder, and reads vendors' lists of events in another.
LIBRARY_HOMES = {"perfmon/": "events", "libproc2/": "src/os", "uthash.h": "src/base",
                 "proc/": "src/os", "ini.h": "events", "curses.h": "ui/screen", "term.h": "ui/screen",
                 "elfutils/": "src/symbols", "gelf.h": "src/symbols", "lzma.h": "src/symbols",
                 "libiberty/": "src/symbols", "capstone.h": "src/symbols", "sqlite3.h": "src/store",
                 "bpf/": "src/collect", "zlib.h": "src/base", "jansson.h": "ui/report or events"}


def layer_of(name: str) -> str:
    return next((str(folder) for folder in Path(name).parents if str(folder) in MAY_INCLUDE), name)


def faults(root: Path) -> list[str]:
    found = []
    headers: dict[str, list[str]] = {}
    for path in sorted(path for top in ("src", "events", "ui") for path in (root / top).rglob("*.[ch]")):
        name, text = str(path.relative_to(root)), path.read_text()
        folder = layer_of(name)
        headers[name] = re.findall(r'^#include "(.*\.h)"', text, re.M)
        found += [f"{name} may not include {header}" for header in headers[name]
                  if layer_of(header) not in [folder, *MAY_INCLUDE[folder]]]
        found += [f"{name} may not include <{library}>, which belongs to {home}"
                  for library, home in LIBRARY_HOMES.items() if f"#include <{library}" in text
                  and folder not in home.split(" or ")]
    try:
        graphlib.TopologicalSorter(headers).prepare()
    except graphlib.CycleError as cycle:
        found.append(f"these headers include each other: {cycle.args[1]}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
