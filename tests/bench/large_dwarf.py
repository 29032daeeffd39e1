"""How soon a profile of a binary with 500M of debug information shows names, and lines."""
import re
import statistics
import subprocess
from pathlib import Path

from bench_helpers import on_terminal, resident_mb, running

FOLDER = Path.cwd() / "obj/large-dwarf"  # In the build folder, since linking it takes long.
WANTED_BYTES = 500e6
MAIN = """__attribute__((noipa)) void hot_function(void) { for (;;) __asm__ volatile(""); }
int main(void) { hot_function(); }
"""


def debug_bytes(path: Path) -> int:
    sizes = subprocess.run(["size", "-A", path], check=True, capture_output=True, text=True).stdout
    return sum(map(int, re.findall(r"^\.debug_\w+ +(\d+)", sizes, re.M)))


def filler() -> str:
    """Local functions full of inlined ones, so that one object file can be linked many times."""
    inlined = "".join(f"static inline long step{n}(long a, long b) {{ long c = a * {n + 3} + sink; "
                      f"return c > b ? c - b : c + a; }}\n" for n in range(12))
    body = "".join(f"a = step{n}(a, b); " for n in range(12))
    return "static volatile long sink;\n" + inlined + "".join(
        f"__attribute__((used)) static long function{n}(long a, long b) {{ {body}return a + {n}; }}\n"
        for n in range(500))


def build() -> dict[str, Path]:
    forms = {name: FOLDER / name for name in ("plain", "zlib", "zstd")}
    if not forms["zstd"].exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        for name, text in ("main", MAIN), ("filler", filler()):
            (FOLDER / f"{name}.c").write_text(text)
            subprocess.run(["gcc", "-O2", "-g", "-c", f"{name}.c"], check=True, cwd=FOLDER)
        copies = int(1.02 * WANTED_BYTES / debug_bytes(FOLDER / "filler.o")) + 1
        subprocess.run(["gcc", "-fuse-ld=lld", *["filler.o"] * copies, "main.o", "-o", "plain"], check=True, cwd=FOLDER)
        for name in "zlib", "zstd":
            subprocess.run(["objcopy", f"--compress-debug-sections={name}", forms["plain"], forms[name]], check=True)
    return forms


def measure(program: Path) -> tuple[float, float, float]:
    with running(program) as load, on_terminal("./pfmtop", "profile", "--by", "line", "-p", load.pid) as screen:
        named = screen.read(30, b"hot_function")
        with_lines = named if screen.shows(b"main.c:1") else screen.read(30, b"main.c:1")
        return named - screen.began, with_lines - screen.began, resident_mb(screen.process.pid)


def large_dwarf() -> None:
    forms = build()
    print(f"from the start of pfmtop profile, for a binary with {debug_bytes(forms['plain']) / 1e6:.0f} MB of DWARF")
    for name, program in forms.items():
        medians = map(statistics.median, zip(*(measure(program) for _ in range(3))))
        print("  {:6} names after {:.2f} s, lines after {:.2f} s, in {:.0f} MB".format(name, *medians), flush=True)
