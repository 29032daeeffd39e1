"""Helpers for the tests of `pfmtop profile`: running it, compiling targets, and reading shares and folded stacks."""
import hashlib
import os
import shutil
import subprocess

from harness import BUILD, SOURCE, programs

HOT_SOURCE = SOURCE / "tests/workloads/hot.c"


def tool(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def line_of(comment):
    lines = HOT_SOURCE.read_text().splitlines()
    number, = [number for number, text in enumerate(lines, 1) if f"/* {comment} */" in text]
    return number


def share(records, name, field="self_pct", **wanted):
    return sum(row[field] for row in records.of("profile_row", name=name, **wanted))


def fields(records, *names):
    """Of the profile's summary."""
    return tuple(records.one("profile")[name] for name in names)


def hottest(records):
    return max(records.of("profile_row"), key=lambda row: row["self"])


def parse_folded(text):
    """{(thread, outermost, ..., innermost): weight}"""
    pairs = [line.rpartition(" ") for line in text.splitlines()]
    stacks = {tuple(stack.split(";")): int(weight) for stack, _, weight in pairs}
    assert len(stacks) == len(pairs), "a stack is listed twice"
    return stacks


def share_through(stacks, *names):
    """The percentage of the weight whose stacks have these names in this order."""
    def has_names(stack):
        frames = iter(stack)
        return all(name in frames for name in names)
    return 100 * sum(weight for stack, weight in stacks.items() if has_names(stack)) / sum(stacks.values())


def compile_once(compiler, source, *flags):
    """Dozens of tests compile the same file with the same flags, so the result is kept in the build folder."""
    key = hashlib.sha256(repr((tool(compiler, "--version"), source, source.read_bytes(), flags)).encode())
    program = BUILD / "obj/compiled" / key.hexdigest()
    if not program.exists():
        program.parent.mkdir(exist_ok=True)
        unfinished = program.with_suffix(f".{os.getpid()}")  # Another worker may be building the same.
        subprocess.run([compiler, source, "-o", unfinished, *flags], check=True, cwd="/")
        unfinished.chmod(0o755)
        unfinished.rename(program)
    return program


class Profiles:
    @property
    def hot(self):
        return str(programs() / "hot")

    def profile(self, *arguments, **options):
        self.need_counters()
        return self.run_json("profile", *arguments, **options)

    def folded(self, *arguments, **options):
        self.need_counters()
        done = self.run_pfmtop("profile", "--format", "folded", "-o", "folded", *arguments, **options)
        self.assertEqual(0, done.returncode, done.stderr)
        self.printed = done.stdout
        return parse_folded((self.folder / "folded").read_text())

    def waiting(self, *command, prefix=None):
        """A running program that begins its work with go()."""
        process = self.spawn([*(self.as_user if prefix is None else prefix), *command], stdin=subprocess.PIPE,
                             env={**self.env, "HOT_WAITS": "1"})
        self.assertEqual(b"ready\n", process.stdout.readline())
        return process

    @staticmethod
    def go(process):
        process.stdin.write(b"\n")
        process.stdin.flush()

    def compile(self, output, source, *flags, compiler="gcc", suffix=".c"):
        """Compiles text, or the file at a Path. Returns the path of what it built, which anyone may run."""
        self.need_program(compiler)
        path = self.folder / output
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, str):
            path.with_suffix(suffix).write_text(source)
            subprocess.run([compiler, path.with_suffix(suffix), "-o", path, *map(str, flags)], check=True,
                           cwd=self.folder)
        else:
            path.unlink(missing_ok=True)  # A running program may have it open.
            shutil.copy(compile_once(compiler, source, *flags), path)
        return path
