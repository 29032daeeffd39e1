"""`pfmtop replay` prints and shows what the run did, and still reads the files of earlier releases."""
import csv
import random
import re
import shutil

from harness import AS_NOBODY, IS_ROOT, SOURCE, Case, Records, programs, quick, variants
from call_helpers import Probes
from recording_helpers import Recordings, examples, query
from test_profile_screen import SOME_SAMPLES, OpensProfile

SAMPLE = SOURCE / "tests/recordings/format-1.db"


@variants()
class Reports(Probes, Recordings):
    def assertReplaysAlike(self, *arguments, form="json", status=0, wrapper=()):
        self.need_counters()
        self.file.unlink(missing_ok=True)
        live = self.run_pfmtop("--record", self.file, "--format", form, "-o", "live", "-d", "50ms", *arguments,
                               wrapper=wrapper)
        self.assertEqual(status, live.returncode, live.stderr)
        again = self.run_pfmtop("replay", self.file, "--format", form)
        self.assertEqual(0, again.returncode, again.stderr)
        self.assertEqual((self.folder / "live").read_text().splitlines(), again.stdout.splitlines())
        self.assertEqual(*(re.sub("when recorded: |; .*", "", done.stderr) for done in (live, again)))  # The causes.
        return Records.parse(again.stdout) if form == "json" else again.stdout

    @quick
    def test_counts_of_threads_and_children_that_come_and_go(self):
        command = ["--", self.workload_path, "on a touch 300", "churn 100", "children 3 spin 30", "name other",
                   "sleep 120", "exit 7"]
        records = self.assertReplaysAlike("-H", "-S", "sched", "-m", "twice=2 *\tfaults", *command, status=7)
        self.assertGreater(len(records.of("thread_total")), 50)
        self.assertEqual(7, records.one("end")["exit_status"])
        self.assertIn(",twice,", self.assertReplaysAlike("-i", "--sort", "twice", "-m", "twice=2 * faults", *command,
                                                         form="csv", status=7))
        self.assertIn("totals", self.assertReplaysAlike("-H", *command, form="text", status=7))

    def test_figures_that_are_denied_stay_unknown(self):
        self.need_root()
        inside = self.namespace()
        self.spawn([*inside, self.workload_path, "print sleep 0", "spin 0"]).stdout.readline()
        self.as_user = [*inside, *AS_NOBODY]
        records = self.assertReplaysAlike("-H", "-n", 4, "-e", "cpu-clock,faults")
        self.assertEqual({None}, {r["counts"]["cpu-clock"] for r in records.of("thread", name="sleep")})
        self.assertEqual([(None, "unknown")], query(self.file, "SELECT DISTINCT count, quality FROM figures "
                                                               "WHERE name = 'workload' AND event = 'cpu-clock'"))

    def test_profiles(self):
        records = self.assertReplaysAlike("profile", "--recent", "--function", "sixty", "--", self.hot, "sort", 300)
        for kind in ("profile_recent", "profile_row", "profile_caller", "profile_line", "profile_instruction"):
            self.assertTrue(records.of(kind), kind)
        records = self.assertReplaysAlike("profile", "--by", "data", "-c", 1, "--stacks", "none",
                                          "--", self.hot, "touch", 0, "mapped")
        self.assertTrue(records.one("profile_row", name="zeroed")["self"])
        self.assertIn(";sixty ", self.assertReplaysAlike("profile", "--", self.hot, "sort", 100, form="folded"))

    def test_calls_and_slices(self):
        records = self.assertReplaysAlike("calls", "tiny,finish", "-m", "f=faults + 1", "--", self.called, "span", 1500)
        self.assertEqual(1500, len(records.of("call", function="finish")))
        self.assertEqual([(1500,)], query(self.file, "SELECT count(*) FROM call_figures WHERE function = 'finish' "
                                                     "AND event = 'page-faults' AND count IS NOT NULL"))
        first = self.replayed("-n", *query(self.file, "SELECT min(interval) + 1 FROM entries WHERE kind = 'calls'")[0])
        self.assertEqual(len(first.of("call")), sum(total["measured"] for total in first.of("call_total", tid=None)))
        self.assertEqual([], self.replayed("--summary").of("call"))
        self.assertEqual([], self.replayed("--slower-than", "1h").of("call"))
        self.assertReplaysAlike("calls", "nap", "--summary", "--", self.called, "nap", 10, form="text")
        self.assertTrue(self.assertReplaysAlike("--every", "task-clock=10ms", "--", self.hot, "sort", 100).of("slice"))

    def test_a_profile_needs_neither_its_program_nor_counters(self):
        program = shutil.copy(self.hot, self.folder / "gone")
        live = self.profile("--record", self.file, "--by", "line", "--", program, "sort", 200)
        program.unlink()
        done = self.run_pfmtop("replay", self.file, "--format", "json",
                               wrapper=[programs() / "refuse", "perf_event_open"])
        self.assertEqual(live, Records.parse(done.stdout))
        self.assertEqual(live.one("profile")["samples"],
                         sum(r["self"] for r in self.replayed("--by", "module").of("profile_row")))
        self.assertEqual([(live.one("profile")["samples"],)], query(self.file, "SELECT sum(samples) FROM samples"))
        records = self.replayed("--function", "sixty")
        self.assertTrue(records.of("profile_line") and records.of("profile_instruction"))

    def test_new_formulas_and_a_choice_of_events_on_old_data(self):
        live = self.run_json("--record", self.file, "-e", "page-faults,cs", "--", self.workload_path, "touch 500")
        faults = live.one("process_total")["counts"]["page-faults"]
        self.assertEqual({"kb": 4 * faults}, self.replayed("-m", "kb=4 * FAULTS").one("process_total")["metrics"])
        self.assertEqual({"faults": faults}, self.replayed("-e", "faults").one("process_total")["counts"])
        self.assertRefused(self.run_pfmtop("replay", self.file, "-m", "x=cycles / 2"), 1,
                           "cannot show cycles: it is not in the recording; use page-faults, cs")

    def test_a_part_has_its_own_totals_and_its_own_samples(self):
        self.need_counters()
        work = self.workload()
        tid = work.warm_thread("a")
        monitor = self.monitor("profile", "-c", 1, "-e", "faults", "--stacks", "none", "-d", "50ms", "-p", work.pid,
                               "--record", self.file)
        counter = self.monitor("-H", "-d", "50ms", "-p", work.pid, "--record", "counts.db")
        work("on a touch 300")
        self.await_intervals(2)
        self.await_intervals(2)
        between = counter.next_interval()["time"]
        counter.next_interval()
        self.await_intervals(2)
        self.await_intervals(2)
        work("on a touch 200")
        counter.stop()
        monitor.stop()
        counts = self.folder / "counts.db"
        part = self.replayed("--from", between, file=counts)
        self.assertEqual((between, 200),
                         (part.of("thread")[0]["time"], part.one("thread_total", tid=tid)["counts"]["page-faults"]))
        self.assertEqual(500, self.replayed(file=counts).one("thread_total", tid=tid)["counts"]["page-faults"])
        self.assertEqual(2, len(self.replayed("-n", 2, file=counts).of("process")))
        self.assertEqual(200, self.replayed("--from", between).one("profile_row", name="touch_new_pages")["self"])
        seconds = between - monitor.records.one("start")["time"]
        self.assertEqual(300, self.replayed("--duration", f"{seconds:.3f}").one("profile_row",
                                                                                name="touch_new_pages")["self"])
        self.assertEqual(self.replayed("--from", "0.1s", file=counts), self.replayed("--start-after", 0.1, file=counts))
        self.assertIn("begins only at", self.replayed("--from", "2001-02-03 04:05", file=counts).notices())
        self.assertRefused(self.run_pfmtop("replay", counts, "--from", "1h"), 1, "lasts 0:", "give an earlier moment")


@variants(root=False)
class OnScreen(OpensProfile, Probes, Recordings):
    def test_totals_that_were_restarted_or_began_late_say_so(self):
        work = self.workload()
        screen = self.open("-p", work.pid, "-e", "faults", "--record", self.file, width=160)
        screen.expect_selected(" workload ")
        screen.keys("m", "m")
        work("touch 5000")
        screen.expect(r" 5\.0\dk ")
        screen.keys("z")
        screen.expect(r"\A(?!(.*\n)*.* 5\.0\dk )")
        work("touch 300")
        screen.expect(r" 30\d ")
        screen.answer("e", "minor-faults")
        screen.expect("PID.*minor-faults")
        work("touch 100")
        screen.expect(r" 40\d +>10\d ")
        screen.quit()
        records = self.replayed()
        self.assertIn("the totals were restarted at", records.notices())
        self.assertEqual(4, records.one("process_total")["counts"]["faults"] // 100)
        self.assertEqual(["minor-faults"], list(records.one("process_total")["coverage"]))
        whole = self.replayed("--from", "start")
        self.assertNotIn("restarted", whole.notices())
        self.assertEqual(54, whole.one("process_total")["counts"]["faults"] // 100)

    def test_all_that_was_done_on_the_screen_is_in_the_file(self):
        screen = self.open("-p", self.spawn([*self.as_user, self.called, "serve"]).pid, "--record", self.file,
                           width=160)
        screen.expect_selected(" called ")
        screen.answer("=", "half=minor-faults / 2")
        screen.expect("half.*minor-faults")
        screen.keys("Left", "p")
        screen.expect(SOME_SAMPLES)
        screen.answer("/", "handle_re")
        screen.expect_selected(" handle_request ")
        screen.keys("a")
        screen.expect("400000")
        screen.keys("t")
        screen.expect(r"measured \d\d")
        screen.keys("z")
        self.await_intervals(5)
        screen.quit()

        records = self.replayed()
        self.assertEqual([False, True], ["minor-faults" in str(record) for record in records.of("events")])
        self.assertEqual(None, records.of("process")[0]["metrics"]["half"])
        last = records.of("process")[-1]
        self.assertEqual(last["counts"]["minor-faults"] / 2, last["metrics"]["half"])
        table = list(csv.DictReader(self.run_pfmtop("replay", self.file, "--format", "csv").stdout.splitlines()))
        self.assertEqual(["", str(last["counts"]["minor-faults"])],
                         [table[0]["minor-faults"], table[-2]["minor-faults"]])
        calls = self.replayed("--view", "calls")
        self.assertEqual(2, len(calls.of("call_total", tid=None)))
        self.assertEqual(len(calls.of("call")), sum(total["measured"] for total in calls.of("call_total", tid=None)))

        screen = self.open_replay(width=160)
        screen.expect(r"PID(?!.*minor)")
        screen.keys("G")
        screen.expect("PID.*half.*minor-faults")
        screen.answer("=", "third=minor-faults / 3")
        screen.expect("PID.*third")
        screen.keys("s")
        screen.expect("a recording has only what was measured then")
        screen.keys("p")
        screen.answer("/", "handle_re")
        screen.expect_selected(" handle_request ")
        screen.keys("a")
        screen.expect("400000")
        screen.keys("Tab")
        screen.expect(r"handle_request in called(.*\n)+.*SLOWEST")
        screen.answer("g", "start")
        screen.expect("No calls had been measured by then")
        screen.quit()

    def test_play_pause_step_and_jump_in_an_hour(self):
        done = self.execute([*self.as_user, programs() / "synthetic_hour", "record", self.file, 10, 10])
        self.assertEqual(0, done.returncode, done.stderr)
        self.env["TZ"] = "UTC"
        screen = self.open_replay("-H", width=140)
        screen.expect(r"example +2027-01-15 08:00:01 (.*\n)+ REPLAY paused, 0:01 of 1:00:00")
        for keys, place in ("]", "0:02"), ("}}", "0:22"), ("[", "0:21"), ("{{{", "0:01"):
            screen.keys(*keys)
            screen.expect(f"paused, {place} of")
        for moment, place in ("8:40", "40:00"), ("-90s", "38:30"), ("10m", "10:00"), ("2027-01-15 08:33:19", "33:19"):
            screen.answer("g", moment)
            screen.expect(f"paused, {place} of")
        screen.keys("]")
        screen.expect(r"1007 +crowd .* 54.3k ")
        screen.keys(*"+" * 8, "Space")
        screen.expect("REPLAY at 256x")
        screen.keys("Space")
        screen.expect("REPLAY paused")
        screen.answer("g", "59m")
        screen.expect("paused, 59:00")
        screen.keys("Space")
        screen.expect("REPLAY at the end, 1:00:00 of")
        screen.quit()

    def test_a_file_that_is_being_written_is_followed(self):
        self.need_counters()
        work = self.workload()
        monitor = self.monitor("-d", "50ms", "-p", work.pid, "--record", self.file)
        self.await_intervals(1)
        records = self.replayed()
        self.assertIn("still being written", records.notices())
        self.assertEqual({"end", None}, set(records.one("end").values()))
        screen = self.open_replay()
        screen.keys("G", "Space")
        work("name renamed")
        screen.expect("REPLAY at 1x(.*\n)+.* renamed ")
        live = monitor.stop()
        screen.expect("REPLAY at the end,")
        screen.quit()
        self.assertEqual(live, self.replayed())

    def test_random_keys(self):
        shutil.copy(SAMPLE, self.file)
        screen = self.open_replay()
        keys = [*"[]{}[]{}^vVGmHpafbin+-<>Rx", "Space", "Enter", "Enter", "Escape", "Tab", "Tab", "Down", "Right"]
        choice = random.Random(7)
        for _ in range(60):
            screen.call("send-keys", "--", *choice.choices(keys, k=12))
        screen.keys("C-l", "C-l")
        screen.quit()


class Released(Case, Recordings):
    """A file that an earlier release wrote."""
    privileged = False
    sanitized = IS_ROOT

    def setUp(self):
        super().setUp()
        shutil.copy(SAMPLE, self.file)

    def assertHolds(self, expected, actual):
        """Later releases may add fields."""
        if isinstance(expected, dict):
            for name, value in expected.items():
                self.assertHolds(value, actual[name])
        elif isinstance(expected, list):
            self.assertEqual(len(expected), len(actual))
            for pair in zip(expected, actual):
                self.assertHolds(*pair)
        else:
            self.assertEqual(expected, actual)

    @quick
    def test_format_1_opens_whole(self):
        for name, arguments in (("tasks", ["-H"]), ("profile", ["--function", "handle_request"]),
                                ("calls", ["--view", "calls"])):
            expected = Records.parse(SAMPLE.with_suffix(f".{name}.json").read_text())
            actual = self.replayed(*arguments)
            for kind in {record["type"] for record in expected} - {"notice"}:
                self.assertHolds(expected.of(kind), actual.of(kind))
        self.assertEqual(SAMPLE.read_bytes(), self.file.read_bytes())

    def test_new_files_have_all_the_columns_of_format_1_and_the_manual_has_them_all(self):
        self.run_json("--record", "new.db", "--", "true")
        columns = ("SELECT s.name, c.name, c.type, c.pk, iif(c.name = 'checksum', 'last', c.cid) "
                   "FROM sqlite_schema s, pragma_table_info(s.name) c")
        self.assertEqual([(2,)], query(self.folder / "new.db", "PRAGMA user_version"))
        self.assertEqual(set(), set(query(self.file, columns)) - set(query(self.folder / "new.db", columns)))
        manual = (SOURCE / "doc/recording-format.md").read_text().splitlines()
        for name, in query(self.folder / "new.db", "SELECT name FROM sqlite_schema"):
            line, = [line for line in manual if line.startswith(f"| `{name}` |")]
            for column, in query(self.folder / "new.db", "SELECT name FROM pragma_table_info(?)", name):
                self.assertTrue(f"`{column}`" in line or column == "checksum", (name, column))

    def test_the_manual_s_queries_find_something(self):
        self.assertGreater(len(examples("recording.md", "sql")), 3)
        for sql in examples("recording.md", "sql"):
            if not re.search(r"FROM (system|cpu_use|levels)\b", sql):  # Format 1 lacks these; see test_machine.py.
                self.assertTrue(query(self.file, sql), sql)
