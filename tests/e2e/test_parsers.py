"""The parsers of outside input: short seeded runs of the fuzz targets, and the size limits in the real program."""
import shutil
import sys
from pathlib import Path

from harness import BUILD, SOURCE, Case, variants
from profile_helpers import Profiles, hottest
from recording_helpers import Recordings, change, query

sys.path.append(str(SOURCE / "tests/fuzz"))
import seeds  # noqa: E402

ROUNDS = {"events": 1000, "formula": 4000, "config": 400, "quantity": 2000, "perf_map": 400, "records": 4000,
          "jitdump": 400, "go_table": 1000, "hotspot": 200, "python": 2000,
          "replay": 40, "pack": 500, "names": 2000, "debug_data": 1500, "event_lists": 1000}
# Refusals take milliseconds. A limit on CPU time, unlike one on the wall clock, holds on a busy machine.
QUICKLY = ["prlimit", "--cpu=3"]
LONGEST_ARGUMENT = 128 * 1024 - 1  # That Linux passes on.


class Properties(Case):
    """To repeat a failure, run the target in a folder from seeds.py, with 0 for the rounds and the input as a seed."""
    privileged = False

    def run_targets(self, build):
        self.assertEqual({*ROUNDS}, {path.stem for path in (SOURCE / "tests/fuzz/targets").glob("*.c")})
        for name, rounds in ROUNDS.items():
            with self.subTest(name):
                inputs = seeds.prepare(name, self.folder)
                done = self.execute([build / "obj/tests/fuzz/targets" / name, rounds, *inputs], errors="replace",
                                    env={"ASAN_OPTIONS": "abort_on_error=1", "UBSAN_OPTIONS": "abort_on_error=1"})
                failed = self.folder / "failed"
                self.assertEqual((0, f"{len(inputs) + rounds} inputs\n"), (done.returncode, done.stdout),
                                 f"{done.stderr}the input: {failed.exists() and failed.read_bytes()}")

    def test_plain(self):
        self.run_targets(BUILD)

    def test_sanitized(self):
        self.run_targets(BUILD / "obj/sanitized")


@variants(root=False, user=False)
class TypedLimits:
    def refuse(self, arguments, *words):
        self.assertRefused(self.run_pfmtop("-b", *arguments, wrapper=QUICKLY), 2, *words)

    def refuse_config(self, text, *words):
        (self.folder / "big.ini").write_text(text)
        self.refuse(["--config", "big.ini"], *words)

    def test_a_config_of_a_gigabyte_or_without_an_end(self):
        with open(self.folder / "big.ini", "w") as file:
            file.truncate(1 << 30)
        for path in "big.ini", "/dev/zero":
            self.refuse(["--config", path], f"{path} is larger than 1 MiB")

    def test_a_megabyte_in_a_config(self):
        self.refuse_config("[defaults]\nevents = " + "cs," * 340_000, "big.ini:2: the line is too long")
        self.refuse_config("[defaults]\nmetric x = " + "(" * 1_000_000, "big.ini:2: the line is too long")
        self.refuse_config("[defaults]\nsort = " + "\u00a0" * 500_000 + "x" * 200, "big.ini:2: the line is too long")
        self.refuse_config("[defaults]\n" + "".join(f"events=r{n}\n" for n in range(70_000)), "at most 32")
        self.refuse_config("".join(f"[set {n}]\nevents=\n" for n in range(50_000)),
                           "big.ini:402: too many sets; define at most 200")

    def test_a_megabyte_of_events_or_formulas(self):
        for option, start, piece, words in (("-e", "", "x", "is too long; use at most 159"),
                                            ("-e", "", "{", "a group is not closed"),
                                            ("-e", "{cs}", "x", "follows a group; write it as {a,b}"),
                                            ("-m", "x=", "(", "the formula is too long; use at most 511"),
                                            ("-m", "x=", "-", "the formula is too long; use at most 511")):
            self.refuse([option, start.ljust(LONGEST_ARGUMENT, piece)] * 8, words)
        self.refuse(["-e", ",".join(f"r{n}" for n in range(18_000))] * 8, "too many events; count at most 32")
        self.refuse([f"-mx{n}=1" for n in range(20_000)], "too many metrics; show at most 16")

    def test_the_deepest_formula_that_fits_is_worked_out(self):
        self.need_counters()
        records = self.run_json("-m", "x=" + "1+(" * 127 + "1" + ")" * 127, "-m", "y=" + "(" * 255 + "2" + ")" * 255,
                                "-e", "cs", "--", "true")
        self.assertEqual({"x": 128, "y": 2}, records.one("process_total")["metrics"])

    def test_a_long_quantity_keeps_its_remedy(self):
        self.refuse(["-d", "é" * 60_000], "-d: 'ééé", "é...é", "é' is not a time; write it like 0.5, 500ms, 10s or 2m")
        self.refuse(["-C", "0-8191," * 18_000 + "x"], "is not a list of CPUs; write it like")


@variants(root=False, sanitized=False)
class PerfMapLimits(Profiles):
    def profile_with_map(self, write):
        self.need_counters()
        work = self.waiting(self.hot, "generate", 100, "never")
        path = Path(f"/tmp/perf-{work.pid}.map")
        self.addCleanup(path.unlink, missing_ok=True)
        with open(path, "xb") as file:
            write(file)
        monitor = self.monitor("profile", "-p", work.pid, wrapper=QUICKLY)
        self.go(work)
        records = monitor.wait()
        self.assertEqual("[jit]", hottest(records)["name"])
        return records.notices()

    def test_too_many_bytes(self):
        self.assertIn("is larger than the 128M that are read; make it smaller",
                      self.profile_with_map(lambda file: file.truncate(1 << 40)))

    def test_too_many_names(self):
        self.assertRegex(self.profile_with_map(lambda file: file.write(b"1 1 a\n" * 1_000_001)),
                         r"only the first 1000000 names in /tmp/perf-\d+.map are read; make it smaller")


def numbers(first, last):
    return f"WITH RECURSIVE numbers(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM numbers WHERE i < {last}) "


@variants(root=False, user=False)
class RecordingLimits(Recordings):
    """On files whose checksums are right."""

    def forge(self, sql):
        shutil.copyfile(seeds.SAMPLE, self.file)
        self.file.chmod(0o644)
        change(self.file, f"PRAGMA synchronous = OFF; {sql}")
        self.assertEqual(0, self.execute([BUILD / "obj/tests/fuzz/fix_checksums", self.file]).returncode)

    def refuse(self, view, sql, cause):
        self.forge(sql)
        done = self.run_pfmtop("replay", "run.db", "--format", "json", "--view", view, wrapper=QUICKLY)
        self.assertEqual(1, done.returncode, sql)
        self.assertRegex(done.stderr, rf"\Apfmtop: the recording run.db is damaged \({cause}\); [^\n]+\n\Z")

    def test_forged_checksums_are_those_of_the_recorder(self):
        self.forge("UPDATE intervals SET details = 0; UPDATE entries SET details = 0; UPDATE tasks SET checksum = 0")
        for table in "intervals", "entries", "tasks":
            self.assertEqual(query(seeds.SAMPLE, f"SELECT * FROM {table}"), query(self.file, f"SELECT * FROM {table}"))

    def test_a_figure_of_a_later_release_is_not_called_damage(self):
        self.forge("UPDATE events SET accounted_as = 'not invented yet' WHERE slot = 2")
        self.assertRefused(self.run_pfmtop("replay", "run.db", "-b"), 1, "events.accounted_as", "a newer pfmtop")

    def test_absurd_counts(self):
        self.refuse("tasks", "UPDATE intervals SET id = 1 << 50 WHERE id = (SELECT max(id) FROM intervals); "
                    "UPDATE ending SET intervals = 1 << 50", "an interval is missing")
        self.refuse("tasks", "UPDATE ending SET entries = 1 << 62", "an entry is missing")
        self.refuse("tasks", "UPDATE counts SET slot = 1 << 62 WHERE slot = 2", "a count belongs nowhere")
        self.refuse("tasks", "UPDATE events SET scale = 1e300", "a row of events has changed")
        self.refuse("tasks", "UPDATE run SET time = 1e20", "it does not say what was run")
        self.refuse("profile", "UPDATE stacks SET id = 4e9 WHERE id = 2", "a profile's tables do not fit together")
        self.refuse("calls", "UPDATE call_functions SET threads = 1 << 62", "the calls' tables do not fit together")
        self.refuse("calls", "UPDATE triggers SET functions = 4e9", "a call request is missing")
        self.refuse("tasks", "UPDATE tasks SET command_line = hex(zeroblob(600000)) WHERE task = process",
                    "string or blob too big")

    def test_a_count_beyond_63_bits_keeps_its_size(self):
        self.forge("UPDATE counts SET count = 1e19 WHERE interval = 1 AND slot = 2")
        name, = query(self.file, "SELECT name FROM events WHERE list = 1 AND slot = 2")[0]
        self.assertIn(1e19, [record["counts"][name] for record in self.replayed("-H", "-n", 1).of("thread")])

    def test_absurd_nesting(self):
        last, = query(seeds.SAMPLE, "SELECT max(id) FROM entries WHERE kind = 'profile'")[0]
        nodes, frames = (numbers(query(seeds.SAMPLE, f"SELECT max(id) + 1 FROM {table}")[0][0], 5000)
                         + f"INSERT INTO {table} SELECT {last}, i, 1, {rest} FROM numbers"
                         for table, rest in (("nodes", "i - 1, 1"), ("frames", "1, i - 1, 1, '', 0, 0")))
        for sql in nodes, frames, "UPDATE nodes SET parent = id", "UPDATE frames SET host = id":
            self.refuse("profile", sql, "a profile's tables do not fit together")
        self.refuse("tasks", "UPDATE tasks SET process = task - 1, kind = 'thread' WHERE task > process",
                    "a thread has no process")
