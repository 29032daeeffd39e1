"""pfmtop diff. Its profiles sample every page fault, so the amounts are known."""
import csv
import io
import shutil
from xml.etree import ElementTree

from harness import SOURCE, variants
from profile_helpers import Profiles

PROGRAM = """
#include <stdlib.h>
#include <sys/mman.h>
#define TOUCH(name, pages) __attribute__((noinline)) void name(void) { \\
    char *memory = mmap(0, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \\
    madvise(memory, pages * 4096, MADV_NOHUGEPAGE); \\
    for (int page = 0; page < pages; page++) memory[page * 4096] = 1; }
#ifdef NEW
TOUCH(added, 300) TOUCH(parse, 1500)
#else
TOUCH(parse, 500) TOUCH(removed, 200)
#endif
TOUCH(steady, 700)
int main(int argc, char **argv)
{
    parse(), steady();
#ifdef NEW
    added();
#else
    removed();
#endif
    return argc > 1 ? atoi(argv[1]) : 0;
}
"""
EVERY_FAULT = ("profile", "-e", "page-faults:u", "-c", "1", "--stacks", "fp", "--buffer", "512K", "--follow", "exact")


@variants(root=False)
class Diffs(Profiles):
    def record(self, name, *arguments, status=0):
        self.run_json("--record", name, *arguments, status=status)
        return name

    def builds(self):
        flags = ("-O0", "-fno-omit-frame-pointer")
        return self.compile("app-1", PROGRAM, *flags), self.compile("app-2", PROGRAM, "-DNEW", *flags)

    def test_functions_across_a_rebuilt_and_renamed_binary(self):
        self.need_counters()
        files = [self.record(name, *EVERY_FAULT, "--", program)
                 for name, program in zip(("a.db", "b.db"), self.builds())]
        rows = self.run_json("diff", *files).of("diff_row")
        expected = [("parse", 500, 1500), ("added", 0, 300), ("removed", 200, 0)]
        self.assertEqual([name for name, *_ in expected], [row["name"] for row in rows if row["significant"]])
        for row, (name, old, new) in zip(rows, expected):
            self.assertEqual((name, "app-2", "count"), (row["name"], row["module"], row["unit"]))
            self.assertTrue(0 <= row["old"] - old <= 2 and 0 <= row["new"] - new <= 2, row)
        module = self.run_json("diff", "--by", "module", *files).of("diff_row")[0]
        self.assertAlmostEqual(1100, module["new"] - module["old"], delta=5)
        self.assertRegex(self.run_pfmtop("diff", *files).stdout,
                         r"\n +50\d +1\.50k +\+\S+ +\+\d+% +more +app-2 +parse\n")
        table = csv.DictReader(io.StringIO(self.run_pfmtop("diff", "--format", "csv", *files).stdout), strict=True)
        self.assertEqual([row["name"] for row in rows], [row["name"] for row in table if row["type"] == "diff_row"])

        self.assertRegex(self.run_pfmtop("diff", "--format", "folded", *files).stdout, r";main;parse 50\d 150\d\n")
        self.assertEqual(0, self.run_pfmtop("diff", *files, "-o", "diff.svg").returncode)
        words = " ".join(ElementTree.parse(self.folder / "diff.svg").getroot().itertext())
        for word in ("Differential flame graph", "OLD is a.db", "parse", "added", "removed"):
            self.assertIn(word, words)

        clock = self.record("clock.db", "profile", "--", self.workload_path, "spin 5")
        records = self.run_json("diff", files[0], clock)
        self.assertEqual([], records.of("diff_row"))
        self.assertIn("a.db has a profile of page-faults:u, and clock.db one of", records.notices())

    def test_figures_of_whole_runs_and_their_gates(self):
        old, new = self.builds()
        self.record("a.db", "-e", "page-faults,major-faults", "-m", "half=page-faults / 2", "--", old)
        self.record("b.db", "-e", "page-faults,cs", "-m", "half=page-faults / 2", "--", new)
        records = self.run_json("diff", "-m", "quarter=half / 2", "a.db", "b.db")
        self.assertEqual(["wall-time", "task-clock", "page-faults", "half", "quarter"],
                         [row["name"] for row in records.of("comparison")])
        faults = records.one("comparison", name="page-faults")
        for side, name in (("old", "a.db"), ("new", "b.db")):
            total = self.run_json("replay", name).one("total")
            self.assertEqual(total["counts"]["page-faults"], faults[side])
            self.assertEqual(total["cpu_ns"], records.one("comparison", name="task-clock")[side])
            self.assertEqual(faults[side] / 4, records.one("comparison", name="quarter")[side])
        self.assertTrue(faults["significant"])
        self.assertTrue(60 < faults["low_pct"] < faults["change_pct"] < faults["high_pct"] < 90)
        strict, loose = (self.run_json("diff", "--noise", noise, "a.db", "b.db").one("comparison", name="task-clock")
                         for noise in (1, 50))
        self.assertTrue(loose["low_pct"] < strict["low_pct"] < strict["high_pct"] < loose["high_pct"])
        self.assertIn("only a.db has major-faults", records.notices())
        self.assertFalse(any(row["significant"] for row in self.run_json("diff", "a.db", "a.db").of("comparison")))
        for limit, status in [("faults=50", 3), ("half=50", 3), ("faults=90", 0), ("faults=-5", 0)]:
            self.assertEqual(status, self.run_pfmtop("diff", "--fail-over", limit, "a.db", "b.db").returncode, limit)
        self.assertRefused(self.run_pfmtop("diff", "--fail-over", "cs=5", "a.db", "b.db"), 2, "no figure 'cs'")
        self.assertRefused(self.run_pfmtop("diff", "a.db", "b.db", "-o", "x.svg"), 1, "a.db has no profile")
        self.assertRefused(self.run_pfmtop("diff", "a.db", "b.db", "-o", "b.db"), 1, "b.db")

        self.record("failed.db", "-e", "page-faults", "--", old, "9", status=9)
        done = self.run_pfmtop("diff", "--fail-over", "faults=5", "b.db", "failed.db")
        self.assertEqual(1, done.returncode)
        self.assertIn("with 9 in failed.db", done.stderr)

    def test_recordings_of_different_lengths_are_scaled_to_the_shorter(self):
        work = self.workload()
        for name, intervals in (("long.db", 12), ("short.db", 3)):
            monitor = self.monitor("--record", name, "-e", "page-faults", "-d", "20ms", "-p", work.pid)
            for _ in range(intervals):
                work("touch 1000")
                monitor.next_interval()
            monitor.stop()
        records = self.run_json("diff", "long.db", "short.db")
        totals = self.run_json("diff", "--totals", "long.db", "short.db").one("comparison", name="page-faults")
        shorter_ns = min(side["wall_ns"] for side in records.of("recording"))
        for side, faults in zip(records.of("recording"), (12000, 3000)):
            self.assertWithin(faults, totals[side["side"]], 0.02)
            self.assertWithin(totals[side["side"]] * shorter_ns / side["wall_ns"],
                              records.one("comparison", name="page-faults")[side["side"]], 1e-5)
        self.assertEqual([], records.of("comparison", name="wall-time"))
        self.assertRefused(self.run_pfmtop("diff", "--fail-over", "wall=5", "long.db", "short.db"), 2, "--totals")

        intervals = self.run_json("replay", "long.db", "--from", "-30ms").of("process")
        records = self.run_json("diff", "--totals", "long.db", "long.db", "--new-from", "-30ms")
        part = records.one("comparison", name="page-faults")
        self.assertEqual(totals["old"], part["old"])
        self.assertAlmostEqual(sum(row["counts"]["page-faults"] for row in intervals), part["new"])
        self.assertRefused(self.run_pfmtop("diff", "long.db", "long.db", "--old-from", "1h"), 1, "long.db: ", "lasts")

        self.record("one.db", "-e", "page-faults", "-d", "10ms", "-n", "1", "-p", work.pid)
        records = self.run_json("diff", "long.db", "one.db", "--fail-over", "faults=5", status=1)
        self.assertIsNone(records.one("comparison", name="page-faults")["significant"])
        self.assertIn("one interval does not show", records.notices())

    def test_a_flight_recorder_s_runs_are_added_up(self):
        for pages in (1000, 2000):
            self.record("folder", "--keep", "100M", "-e", "page-faults", "--", self.workload_path, f"touch {pages}")
        faults = self.run_json("diff", "--totals", "folder", "folder").one("comparison", name="page-faults")
        self.assertIn(faults["new"], range(3000, 3300))

    def test_a_recording_in_format_1(self):
        released = shutil.copy(SOURCE / "tests/recordings/format-1.db", self.folder)
        replayed = self.run_json("replay", released, "--view", "profile")
        row = self.run_json("diff", released, released).one("diff_row", name="handle_request")
        samples = replayed.of("profile_row", name="handle_request")[0]["self"]
        self.assertEqual((samples * (10 ** 9 // 997),) * 2 + (False,), (row["old"], row["new"], row["significant"]))

    def test_refusals(self):
        (self.folder / "text").write_text("no recording\n" * 20)
        for arguments, status, words in [
            (["a.db"], 2, "two recordings"), (["a", "b", "c"], 2, "third"), (["absent", "text"], 1, "absent"),
            (["text", "text"], 1, "text"), (["a", "b", "--rates", "--totals"], 2, "opposites"),
            (["a", "b", "--format", "pprof"], 2, "folded or svg"), (["a", "b", "--from", "1m"], 2, "--old-from"),
            (["a", "b", "--by", "line"], 2, "function or module"),
        ]:
            with self.subTest(arguments):
                self.assertRefused(self.run_pfmtop("diff", *arguments), status, words)
