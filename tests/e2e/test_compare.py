"""--repeat and pfmtop compare. The verdicts here rest on page faults, which no other work on the machine changes."""
import csv
import io
import os
import signal
import statistics
import subprocess

from harness import PATIENCE, Records, quick, variants, wait_for_state, wait_until
from terminal import Terminal

FAULTS = ("-e", "page-faults")
NO_NOTICES = ("-e", "task-clock")


@variants()
class Comparisons:
    def touching(self, pages):
        return f"{self.workload_path} 'touch {pages}'"

    def test_totals_with_their_spread(self):
        records = self.run_json("--repeat", "4", "-m", "twice=2 * page-faults", "--", self.workload_path,
                                "on other touch 3000", "children 2 touch 1000", "hold 20000", "spin 20")
        runs = [run["figures"] for run in records.of("run")]
        self.assertEqual([1, 2, 3, 4], [run["run"] for run in records.of("run")])
        for name in ("wall-time", "task-clock", "page-faults", "rss", "twice"):
            values, spread = [run[name] for run in runs], records.one("spread", name=name)
            margin = 3.18245 * statistics.stdev(values) / 2
            for field, expected in {"mean": statistics.mean(values), "median": statistics.median(values),
                                    "min": min(values), "max": max(values), "stddev": statistics.stdev(values),
                                    "high": statistics.mean(values) + margin}.items():
                self.assertAlmostEqual(expected, spread[field], delta=0.01 + expected / 1e5, msg=f"{name} {field}")
        for run in runs:
            self.assertIn(run["page-faults"], range(25000, 25500))
            self.assertEqual(2 * run["page-faults"], run["twice"])
            self.assertIn(run["rss"] // 4096, range(19000, 25000))
            self.assertGreater(min(run["task-clock"], run["wall-time"]), 19e6)
            self.assertAlmostEqual(run["task-clock"], run["user-time"] + run["system-time"], delta=1)

    def test_counters_follow_threads_and_children(self):
        self.need_counters()
        records = self.run_json("--repeat", "2", "-e", "minor-faults:u", "--", self.workload_path,
                                "on other touch 3000", "children 2 touch 1000")
        self.assertEqual("perf", records.event("minor-faults:u")["via"])
        self.assertIn(int(records.one("spread", name="minor-faults:u")["mean"]), range(5000, 5500))

    def test_a_small_command_is_not_given_the_size_of_pfmtop(self):
        runs = self.run_json("--repeat", "20", "-e", "rss", "--", "true").of("run")
        self.assertEqual([], [run for run in runs if (run["figures"]["rss"] or 0) > 2 << 20])

    @quick
    def test_a_planted_change_is_found_and_fails_its_gate(self):
        commands = [self.touching(pages) for pages in (4000, 4400, 3600)]
        records = self.run_json("compare", "--repeat", "5", *FAULTS, *commands)
        more, less = (records.one("comparison", name="page-faults", command=number) for number in (2, 3))
        self.assertAlmostEqual(400, more["new"] - more["old"], delta=5)
        self.assertAlmostEqual(100 * (more["new"] / more["old"] - 1), more["change_pct"], places=2)
        self.assertTrue(8 < more["low_pct"] < more["change_pct"] < more["high_pct"] < 11, more)
        self.assertTrue(more["significant"] and less["significant"] and -11 < less["low_pct"] < less["high_pct"] < -8)
        for limits, status in [(["faults=5"], 3), (["faults=12"], 0), (["faults=12%", "page-faults=-5"], 3)]:
            gates = [f"--fail-over={limit}" for limit in limits]
            done = self.run_pfmtop("compare", "--repeat", "5", "-e", "cs", *gates, *commands)
            self.assertEqual(status, done.returncode, done.stderr)
            self.assertEqual(status == 3, "which is over the limit of" in done.stderr)
        self.assertRegex(done.stdout, r"\nfaults\S* +4\.\d\dk .* 4\.\d\dk .* \+9\.\d% .* more\n")


@variants(root=False)
class Runs:
    def compare(self, *arguments, **options):
        return self.run_pfmtop("compare", *NO_NOTICES, *arguments, **options)

    def test_runs_are_warmed_up_prepared_and_interleaved(self):
        records = self.run_json("compare", "--repeat", "30", "--warmup", "2", "--prepare", "printf . >>log",
                                "printf a >>log", "printf b >>log")
        log = (self.folder / "log").read_text()
        rounds = [log[start:start + 4] for start in range(0, len(log), 4)]
        self.assertEqual((32, {".a.b", ".b.a"}), (len(rounds), set(rounds)))
        self.assertEqual([30, 30], [spread["runs"] for spread in records.of("spread", name="wall-time")])

    def test_a_shell_is_used_only_if_a_command_needs_it(self):
        for commands, shell in [(["touch 'a b' \"c;\"", "true"], None), (["true", "exit 0"], "sh"),
                                (["X=1 printenv X", "true"], "sh"), (["ls a*", "true | true"], "sh"),
                                (["--shell", "bash", "[[ a ]]", "true"], "bash"),
                                (["--shell", "none", "touch '$d'", "true"], None)]:
            records = self.run_json("compare", "--duration", "1ms", *commands)
            self.assertEqual([shell] * 2, [command["shell"] for command in records.of("command")], commands)
            self.assertGreaterEqual(records.one("spread", name="wall-time", command=1)["runs"], 3)
        self.assertLessEqual({"a b", "c;", "$d"}, set(os.listdir(self.folder)))

    def test_each_run_gets_the_same_input_and_output_is_hidden(self):
        (self.folder / "input").write_text("line\n")
        with open(self.folder / "input") as file:
            self.run_json("--repeat", "3", "--", "cat", stdin=file)
            self.assertEqual("line\n" * 3, self.printed)
            done = self.compare("--repeat", "2", "grep line", "grep line >&2", stdin=file)
            self.assertEqual((0, []), (done.returncode, [text for text in (done.stdout + done.stderr).split("\n")
                                                         if text == "line"]))
            self.run_json("compare", "--show-output", "--repeat", "1", "cat", "cat", stdin=file)
            self.assertEqual("line\n" * 4, self.printed)
        reader, writer = os.pipe()
        os.write(writer, b"line\n")
        self.assertIn("the runs get no input", self.run_json("--repeat", "2", "--", "cat", stdin=reader).notices())
        os.close(reader), os.close(writer)

    def test_a_failing_run_stops_it(self):
        self.assertRefused(self.compare("true", "echo no; echo 'bad \x1b[2J' >&2; exit 3"), 1,
                           "in a warm-up run", "status 3", 'printed "bad ?[2J"')
        self.assertRefused(self.compare("true", "echo >>log; test $(wc -l <log) -lt 4 || cat lost"), 1, "in run 3,",
                           'printed "cat: lost: No such file')
        self.assertEqual(4, len((self.folder / "log").read_text()))
        self.assertRefused(self.compare("true", "./absent"), 127, "./absent: not found")
        self.assertRefused(self.compare("--prepare", "false", "true", "true"), 1, "to prepare a warm-up run, 'false'")
        self.assertRefused(self.run_pfmtop(*NO_NOTICES, "--repeat", "3", "--", "sh", "-c", "exit 7"), 7, "in run 1,")
        records = self.run_json("compare", "--ignore-failure", "--repeat", "2", "true", "false")
        self.assertEqual([0, 1, 0, 1], [run["exit_status"] for run in records.of("run")])
        self.assertIn("2 of the 4 runs failed", records.notices())

    def start_and_hold(self, run):
        """Starts a comparison, and returns once that run of the second command has begun to wait for the file "go"."""
        holder = f"echo >>log; while [ $(wc -l <log) = {run} ] && [ ! -e go ]; do sleep 0.02; done"
        process = self.spawn([*self.as_user, self.pfmtop, "compare", "--format", "json", "--warmup", "0", "--repeat",
                              "5", "--fail-over", "page-faults=1", "true", holder], stderr=subprocess.DEVNULL)
        wait_until(lambda: (self.folder / "log").exists() and (self.folder / "log").stat().st_size == run)
        return process

    def test_ctrl_c_gives_the_rounds_so_far_and_no_verdict(self):
        process = self.start_and_hold(4)
        os.killpg(process.pid, signal.SIGINT)
        records = Records.parse(process.communicate(timeout=PATIENCE)[0])
        self.assertEqual((130, 130), (process.returncode, records.one("end")["exit_status"]))
        self.assertEqual([3, 3], [spread["runs"] for spread in records.of("spread", name="wall-time")])
        self.assertNotIn("limit", records.notices())

    def test_a_round_in_which_pfmtop_was_stopped_is_run_again(self):
        process = self.start_and_hold(2)
        process.send_signal(signal.SIGSTOP)
        wait_for_state(process.pid, "T")
        (self.folder / "go").touch()
        process.send_signal(signal.SIGCONT)
        records = Records.parse(process.communicate(timeout=PATIENCE)[0])
        self.assertEqual((5, 6), (len(records.of("run", command=2)), (self.folder / "log").stat().st_size))

    def test_what_cannot_be_known_is_not_0_and_passes_no_gate(self):
        small, large = (f"{self.workload_path} 'hold {pages}'" for pages in (1, 30000))
        records = self.run_json("compare", "--repeat", "4", "-m", "never=1 / 0", "--fail-over", "rss=50", small, large,
                                status=3)
        self.assertTrue(records.one("comparison", name="rss")["significant"])
        self.assertEqual([None] * 3, [records.one("comparison", name="never")[field]
                                      for field in ("old", "change_pct", "significant")])
        done = self.compare("--repeat", "2", "-m", "never=1 / 0", "--fail-over", "never=5", "true", "true")
        self.assertEqual(1, done.returncode)
        self.assertIn("cannot judge never", done.stderr)
        leaver = ("sh", "-c", "tail --pid=$$ -s 0.01 -f /dev/null &")
        self.assertIn("did not wait for all", self.run_json("--repeat", "1", "--", *leaver).notices())

    def test_csv_has_one_header_for_spreads_and_comparisons(self):
        text = self.compare("--format", "csv", "--repeat", "2", "true", "true").stdout
        rows = list(csv.DictReader(io.StringIO(text), strict=True))
        self.assertEqual(["spread"] * 4 + ["comparison"] * 2, [row["type"] for row in rows])
        self.assertEqual((rows[0]["mean"], rows[2]["mean"]), (rows[4]["old"], rows[4]["new"]))

    def test_progress_is_shown_on_a_terminal_and_then_cleared(self):
        terminal = Terminal(self, [*self.as_user, self.pfmtop, "compare", *FAULTS, "--repeat", "3", "--warmup", "0",
                                   "until [ -e go ]; do sleep 0.02; done", "true"])
        terminal.expect(r"run 1 of 3, command \d")
        (self.folder / "go").touch()
        terminal.expect(r"wall time .*\nCPU time ")
        self.assertNotIn("of 3, command", terminal.text())

    def test_refusals(self):
        for arguments, words in [
            (["compare", "touch ran"], "two commands"), (["compare", "touch ran", " "], "is empty"),
            (["compare", "--", "touch", "ran"], "in quotes"), (["compare", "-n", "3", "a", "b"], "--repeat"),
            (["compare", "gzip", "-H", "gzip"], "in quotes"),
            (["compare", "gzip", "-9", "a"], "in quotes"),
            (["compare", "--repeat", "1e9", "a", "b"], "up to 100000"),
            (["compare", "--fail-over", "wal=5", "touch ran", "true"], "use one of wall-time, task-clock"),
            (["compare", "--fail-over", "5", "a", "b"], "like wall-time=5"),
            (["compare", "--fail-over", "wall=5", "--repeat", "1", "a", "b"], "larger --repeat"),
            (["compare", "--shell", "none", "touch ran; true", "b"], "leave out --shell"),
            (["compare", "-o", "page.html", "a", "b"], "text, csv or json"), (["--repeat", "3"], "add -- COMMAND"),
            (["--repeat", "3", "--record", "x.db", "--", "touch", "ran"], "--record is for a single run"),
            (["--warmup", "3", "--", "touch", "ran"], "add --repeat"),
        ]:
            with self.subTest(arguments):
                self.assertRefused(self.run_pfmtop(*arguments), 2, words)
        self.assertFalse((self.folder / "ran").exists())
