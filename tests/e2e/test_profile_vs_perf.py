"""Real programs, sampled by pfmtop and by perf in one and the same run."""
import bisect
import functools
import random
import re
from collections import Counter
from pathlib import Path

from harness import Records, variants
from profile_helpers import Profiles, tool

SCRIPT = """import re, time
def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
while time.process_time() < 3:
    fibonacci(19)
    sorted(re.findall(r"[a-z]+", "one two three " * 1000))
"""


@functools.cache
def unwind_entries(path):
    """Their offsets from the start of the module, in order."""
    starts = re.findall(r" FDE .* pc=(\w+)", tool("readelf", "--debug-dump=frames,no-follow-links", path))
    base = re.search(r"LOAD +\w+ (\w+)", tool("readelf", "-lW", path))[1]
    return sorted(int(start, 16) - int(base, 16) for start in starts)


def our_name(path, offset, symbol):
    """Where perf has no name, we name the function around the offset. Its column of names can cut an offset short."""
    if not symbol.startswith("0x") or not path.startswith("/"):
        return symbol
    starts = unwind_entries(path)
    return f"{Path(path).name}+{starts[bisect.bisect(starts, int(offset, 16)) - 1]:#x}"


@variants(root=False, sanitized=False)
class AgainstPerf(Profiles):
    def compare(self, name, *command):
        self.need_program("perf")
        self.need_counters()
        done = self.execute([*self.as_user, "perf", "record", "-q", "-N", "-o", "theirs", "-e", "cpu-clock:u", "-F",
                             2503, "--", self.pfmtop, "profile", "--format", "json", "-o", "ours", "-e", "cpu-clock:u",
                             "-F", 2999, "--stacks", "none", "--", *command])
        self.assertEqual(0, done.returncode, done.stderr)
        ours = {row["name"]: row["self_pct"]
                for row in Records.parse((self.folder / "ours").read_text()).of("profile_row")}
        # Without comm among the fields, perf keeps or drops a function's whole row by who had its first sample.
        report = self.execute([*self.as_user, "perf", "report", "--stdio", "-v", "-t", "|", "--comm", name,
                               "-i", "theirs", "--fields", "sample,dso,sym,comm"]).stdout
        samples = Counter()
        for count, path, offset, symbol in re.findall(r"^ *(\d+) *\|(\S+) *\|(\w+) .*\[\.\] (\S+)", report, re.M):
            samples[our_name(path, offset, symbol)] += int(count)
        theirs = {function: 100 * count / samples.total() for function, count in samples.items()}
        self.assertGreater(samples.total(), 3000)
        # Two sets of samples may swap near neighbours, so each top five is held against the other's shares.
        for function in {*list(ours)[:5], *dict(samples.most_common(5))}:
            expected = theirs.get(function, 0)
            deviation = (2 * expected * (100 - expected) / samples.total()) ** 0.5
            self.assertAlmostEqual(expected, ours.get(function, 0), delta=5 * deviation,
                                   msg=(function, list(ours.items())[:8], samples.most_common(8)))

    def test_xz(self):
        chance = random.Random(1)
        words = [chance.randbytes(4).hex() for _ in range(5000)]
        (self.folder / "data").write_text(" ".join(chance.choices(words, k=800_000)))
        self.compare("xz", "sh", "-c", "exec xz -T1 -6 <data >/dev/null")

    def test_python(self):
        self.compare("python3", "/usr/bin/python3", "-c", SCRIPT)
