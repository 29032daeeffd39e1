"""Helpers for the tests of `pfmtop calls`: running it, and checking that its totals balance."""
import os
import re
import subprocess
from pathlib import Path

from harness import programs
from profile_helpers import Profiles

OUTCOMES = ("skipped", "measured", "abandoned", "open", "past_limit")


class Probes(Profiles):
    @property
    def called(self):
        return str(programs() / "called")

    @property
    def methods(self):
        return ("breakpoint", "uprobe") if self.privileged else ("breakpoint",)

    def on_command(self, method):
        """The options with which a command's new threads have this kind of probe from their start."""
        return ("--probe", method, *(("--follow", "exact") if method == "uprobe" else ()))

    def calls(self, *arguments, **options):
        self.need_counters()
        return self.balanced(self.run_json("calls", *arguments, **options))

    def balanced(self, records):
        """Every entry of every run must be accounted for."""
        for total in records.of("call_total"):
            self.assertEqual(total["entries"], sum(map(total.get, OUTCOMES)), total)
        return records

    def assertTotal(self, records, function=None, **expected):
        """Outcomes that are not named must be 0."""
        total = records.one("call_total", tid=None, **({"function": function} if function else {}))
        expected = {**dict.fromkeys((*OUTCOMES, "lost"), 0), **expected}
        self.assertEqual(expected, {name: total[name] for name in expected})

    def running(self, *arguments, program=None, waits=True):
        """A program that has said "ready", and goes on with go()."""
        process = self.spawn([*self.as_user, program or self.called, *arguments], stdin=subprocess.PIPE,
                             env={**self.env, **({"CALLED_WAITS": "1"} if waits else {})})
        self.assertEqual(b"ready\n", process.stdout.readline())
        return process

    def attach(self, work, *arguments, **options):
        """Returns once the probes are in place."""
        self.need_counters()
        monitor = self.monitor("calls", *arguments, "-p", work.pid, **options)
        monitor.until(lambda record: record["type"] == "probe")
        return monitor

    def code_of(self, work):
        start, end = re.search(r"^(\w+)-(\w+) r-xp .*/called$", Path(f"/proc/{work.pid}/maps").read_text(),
                               re.M).groups()
        with open(f"/proc/{work.pid}/mem", "rb") as memory:
            return os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16))

    def refusal(self, *arguments, status=1):
        self.need_counters()
        done = self.run_pfmtop("calls", "-e", "task-clock", *arguments)
        self.assertEqual(status, done.returncode, done.stderr)
        self.assertRegex(done.stderr, r"pfmtop: [^\n]+; [^\n]+\n\Z")
        return done.stderr.splitlines()[-1]
