"""Formulas, sets, and the config file."""
import csv
import io

from harness import SOURCE, variants
from terminal import Terminal

CONFIG = """\
# Mine.
[defaults]
set = mine
events = major-faults
interval = 20ms
threads = yes
sort = double

[set mine]
description = faults, twice over
events = faults as F, {minor-faults, cs}
metric double as X2 = 2 * faults
help double = twice the faults
"""


@variants()
class Metrics:
    def test_formulas_on_known_counts(self):
        work = self.workload()
        first, second = work.warm_thread("first"), work.warm_thread("second")
        formulas = {"share": "minor-faults / faults", "per_nap": "faults / cs", "rate": "FAULTS / interval",
                    "none": "faults / major-faults", "capped": "min({faults}, 250) - 1e3"}
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, "-e", "faults",
                               *(word for item in formulas.items() for word in ("-m", "%s = %s" % item)))
        work("do on first touch 900; on second do touch 100; on second nap 50")
        work.wait_until_idle()
        records = monitor.stop()
        self.assertEqual(["faults", "minor-faults", "cs", "major-faults"], list(records.one("process")["counts"]))
        for record in records.of("thread", tid=first) + records.of("thread", tid=second) + records.of("process"):
            counts, metrics = record["counts"], record["metrics"]
            self.assertEqual((1, None, min(counts["faults"], 250) - 1000),
                             (metrics["share"], metrics["none"], metrics["capped"]))
            self.assertAlmostEqual(counts["faults"] / counts["cs"], metrics["per_nap"])
            self.assertWithin(counts["faults"] / record["interval"], metrics["rate"], 0.001)
        self.assertEqual(records.event("faults")["scope"] == "user", "per_nap mixes user-mode" in records.notices())
        self.assertEqual(900, records.one("thread_total", tid=first)["counts"]["faults"])
        self.assertEqual(records.one("process")["metrics"], records.one("process_total")["metrics"])

    def test_a_set_is_added_to_and_what_it_lacks_is_told(self):
        records = self.run_json("-S", "Sched", "-e", "faults", "-m", "tiny=1e-9 * faults", "--", "true")
        total = records.one("process_total")
        self.assertEqual(["context-switches", "cpu-migrations", "faults", "task-clock"], list(total["counts"]))
        self.assertEqual(["us_per_switch", "migration_pct", "tiny"], list(total["metrics"]))
        self.assertGreater(total["metrics"]["tiny"], 0)
        records = self.run_json("-S", "memory", "--", "true")
        self.assertEqual("llc_mpki" not in records.one("process_total")["metrics"], "not counting" in records.notices())

    def test_the_syscalls_set(self):
        self.mount_tracefs()
        if not self.privileged:
            return self.assertRefused(self.run_pfmtop("-S", "syscalls", "--", "true"), 1, "set syscalls", "root")
        total = self.run_json("-S", "syscalls", "--", self.workload_path, "call 5000").one("process_total")
        self.assertIn(total["counts"]["raw_syscalls:sys_enter"], range(5000, 5100))
        self.assertEqual(0, total["metrics"]["futex_pct"])


@variants(root=False)
class Formulas:
    def test_an_error_points_at_its_column(self):
        for formula, words in [("x=cs +* 2", "column 7: '*'"), ("x = (cs", "column 8: the formula ends"),
                               ("x=1 + fualts", "column 7: unknown event 'fualts'; did you mean faults"),
                               ("x=faults-cs", "column 3: unknown event 'faults-cs'; a minus sign needs spaces"),
                               ("cs / 2", "NAME=FORMULA"), ("a b=1", "metric's name"), ("=1", "metric's name"),
                               ("x=" + "(" * 5000, "too long"), ("faults=faults", "another name"),
                               ("x=\x1b[2J", "column 3: '?'")]:
            with self.subTest(formula[:20]):
                self.assertRefused(self.run_pfmtop("-m", formula, "--", "touch", "ran"), 2, words)
        self.assertRefused(self.run_pfmtop(*(f"-mm{n}=1" for n in range(17))), 2, "at most 16")
        self.assertRefused(self.run_pfmtop("-S", "cash"), 2, "no set 'cash'", "cache")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_formula_uses_other_metrics(self):
        formulas = ["all=Twice * { more } - more", "more=faults + 1", "twice as X2=2 * more / more",
                    "Faults=FAULTS * 3"]
        run = ("-e", "faults", *(f"-m{formula}" for formula in formulas), "--", "true")
        total = self.run_json("--record", "run.db", *run).one("total")
        faults = total["counts"]["faults"]
        self.assertEqual({"all": faults + 1, "more": faults + 1, "twice": 2, "Faults": 3 * faults}, total["metrics"])
        self.assertEqual({**total["metrics"], "later": faults - 1},
                         self.run_json("replay", "run.db", "-m", "later=all - twice").one("total")["metrics"])
        doubling = [f"m{n}=m{n + 1} + m{n + 1}" for n in range(12)] + ["m12=cs"]
        for formulas, words in [(["a=1 + b", "b=c", "c=cs / a"], "column 7: a metric cannot use itself, but a uses b, "
                                 "which uses c, which uses a;"), (["a=b", "b=2 * b"], "but b uses b;"),
                                (["a=cs + b", "b=fualts"], "column 8: unknown event 'fualts'"),
                                (["a=b + fualts", "b=cs + cs"], "column 7: unknown event"), (doubling, "too long")]:
            self.assertRefused(self.run_pfmtop(*(f"-m{formula}" for formula in formulas), "--", "true"), 2, words)

    def test_a_metric_is_a_csv_column_of_its_own_and_stays_text(self):
        text = self.run_pfmtop("--format", "csv", "-e", "faults", "-m", '@x"=0 - faults', "--", "true").stdout
        *_, total = csv.DictReader(io.StringIO(text), strict=True)
        self.assertEqual(-int(total["faults"]), float(total["'@x\""]))
        for field in set(total) - {"'@x\"", "ppid", "cgroup"}:  # Those are newer than 1.0, and give way to a metric.
            self.assertRefused(self.run_pfmtop("-e", "faults", "-m", f"{field}=1", "--", "true"), 2, "another name")


@variants(root=False)
class Config:
    def write(self, content, name="config.ini"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def outcome(self, *arguments):
        records = self.run_json(*arguments, "-n", "1", "-p", self.work.pid)
        return (list(records.one("process")["counts"]), list(records.one("process")["metrics"]),
                len(records.of("thread")), records.one("process")["interval"] >= 0.02, records.notices())

    def setUp(self):
        super().setUp()
        self.work = self.workload()

    def test_it_adds_sets_and_defaults_and_the_command_line_wins(self):
        self.write(CONFIG, "home/.config/pfmtop/config.ini")
        self.write("[defaults]\nevents = cs\nmetric one = 1\ninterval = 20ms", "xdg/pfmtop/config.ini")
        self.env["HOME"] = str(self.folder / "home")
        self.assertEqual((["faults", "minor-faults", "cs", "major-faults"], ["double"], 1), self.outcome()[:3])
        self.assertEqual((["cs"], []), self.outcome("-e", "cs")[:2])
        self.assertEqual((["faults", "minor-faults", "cs"], ["double", "x"]), self.outcome("-S", "MINE", "-mx=1")[:2])
        self.assertIn("mine: faults, twice over", self.run_pfmtop("events", "--sets", "twice").stdout)
        self.assertEqual(0, self.outcome("--config", "/dev/null", "-d", "20ms")[2])
        self.env["XDG_CONFIG_HOME"] = str(self.folder / "xdg")
        self.assertEqual((["cs"], ["one"], 0), self.outcome()[:3])

    def test_it_reads_the_same_however_it_was_saved(self):
        clean = self.outcome("--config", self.write(CONFIG))
        shouted = "".join(key.upper() + sign + value for key, sign, value in
                          (line.partition("=") for line in CONFIG.splitlines(True))).replace("DOUBLE", "double")
        for how, text in {"CRLF": CONFIG.replace("\n", "\r\n"), "CR": CONFIG.replace("\n", "\r"),
                          "BOM": "\ufeff" + CONFIG.split("\n", 1)[1], "letter case": shouted.replace("yes", "YES"),
                          "spaces": " " + CONFIG.replace("\n", " \t\n\t  ").replace("[", "[ ").replace("]", " ]"),
                          "no-break spaces": CONFIG.replace("= ", "=\u00a0"),
                          "no spaces": CONFIG.replace(" = ", "=").rstrip(),
                          "quotes": CONFIG.replace("= mine", '= "mine"').replace("20ms", "'20ms'"),
                          "comments": CONFIG.replace("\n", " # " + "long " * 90 + "\n; more\n")}.items():
            with self.subTest(how):
                self.assertEqual(clean, self.outcome("--config", self.write(text)))

    def test_a_wrong_line_is_named(self):
        for old, new, words in [
            ("set = mine", "set = yours", ":3: there is no set 'yours'"),
            ("set = mine", "sets = mine", ":3: there is no"),
            ("major-faults", "mayor-faults", ":4: unknown event 'mayor-faults'; did you mean major-faults"),
            ("20ms", "soon", ":5: 'soon' is not a time"), ("= yes", "= maybe", ":6: 'maybe'"),
            ("threads = yes", "threads", ":6: this is neither"), ("[defaults]", "", ":3: this setting is under no"),
            ("[set mine]", "[mine]", ":10: this setting is under the unknown heading"), ("cs}", "cs", ":11: a group"),
            ("[set mine]", "[set mine", ":9: this is neither"), ("2 * faults", "2 ** faults", ":12, column 26: '*'"),
            ("2 * faults", "2 * fault", ":12, column 27: unknown event"), ("help double", "help triple", ":13: "),
            ("threads = yes", "without = cs, nonsense", ":6: the set has no 'nonsense'"),
            ("[defaults]", "[defaults] threads = no", ":2: something follows"),
            ("major-faults", "cs, " * 60 + "cs", ":4: the line is too long"),
        ]:
            with self.subTest(new[:20]):
                path = self.write(CONFIG.replace(old, new).replace("\n", "\r\n"))
                self.assertRefused(self.run_pfmtop("--config", path, "--", "touch", "ran"), 2, f"{path}{words}")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_metric_outlives_the_set_whose_metric_it_uses(self):
        path = self.write(CONFIG.replace("[set mine]", "metric more = double + 1\n[saved]\nset = io\n[set mine]"))
        total = self.run_json("--config", path, "--", "true").one("total")
        self.assertEqual(2 * total["counts"]["faults"] + 1, total["metrics"]["more"])

    def test_the_profile_s_settings(self):
        self.need_counters()

        def sampled(settings, *arguments):
            path = self.write(f"[Profile]\n{settings}")
            self.records = self.run_json("profile", "--config", path, *arguments, "--", self.workload_path, "touch 900")
            profile = self.records.one("profile")
            return profile["event"], profile["frequency"], profile["period"], profile["whole_stacks_pct"] is not None
        faults = "event = faults\nperiod = 3\nstacks = none\nby = module\n"
        self.assertEqual(("faults", None, 3, False), sampled(faults))
        self.assertIn("workload", [row["name"] for row in self.records.of("profile_row")])
        self.assertEqual(("faults", 50, None), sampled(faults, "-F", "50")[:3])
        self.assertEqual(("faults", None, 3, True), sampled(faults, "--stacks", "dwarf", "--by", "line"))
        self.assertNotIn("workload", [row["name"] for row in self.records.of("profile_row")])
        self.assertEqual(("task-clock", 997, None, False), sampled(faults, "-e", "task-clock"))
        self.assertEqual((99, None), sampled("frequency = 99 Hz\nown = yes\ninlined = on\nsort = Total")[1:3])
        self.assertEqual((None, 10 ** 6), sampled("frequency = 99", "-c", "1e6")[1:3])
        self.assertEqual((997, None), sampled("event = PAPI_FP_OPS\nperiod = 3")[1:3])
        self.assertIn("using the default event", self.records.notices())
        for settings, words in [("event = fualts", ":2: unknown event"),
                                ("event = cs, faults", ":2: a profile samples"),
                                ("frequency = 9\nperiod = 9", ":3: frequency and period"), ("by = data", ":2: "),
                                ("buffer = 1G", ":2: '1G' is too much"), ("rate = 9", ":2: there is no setting")]:
            path = self.write(f"[profile]\n{settings}")
            self.assertRefused(self.run_pfmtop("profile", "--config", path, "--", "true"), 2, f"{path}{words}")

    def test_the_key_p_takes_the_profile_s_settings(self):
        self.need_counters()
        path = self.write("[profile]\nfrequency = 123\n")
        terminal = Terminal(self, [*self.as_user, self.pfmtop, "--config", path, "-p", self.work.pid])
        terminal.expect("workload")
        terminal.keys("p")
        terminal.expect("at 123 Hz")

    def test_the_example(self):
        counts, metrics, *_ = self.outcome("--config", self.write((SOURCE / "examples/config.ini").read_text()),
                                           "-d", "20ms")
        self.assertLessEqual({"major-faults", "major_share", "major_pct"}, {*counts, *metrics})

    def test_a_file_that_is_no_config(self):
        for path, status, words in [(self.write(CONFIG.encode("utf-16")), 2, "UTF-8"), ("/dev/zero", 2, "1 MiB"),
                                    (self.folder, 1, "Is a directory"), ("absent", 1, "no config file absent")]:
            self.assertRefused(self.run_pfmtop("--config", path, "--", "true"), status, words)

    def test_a_default_that_cannot_be_counted_here_is_left_out(self):
        path = self.write("[defaults]\nevents = cs, PAPI_FP_OPS\nmetric x = cs / PAPI_DP_OPS\ninterval = 20ms")
        counts, metrics, *_, notices = self.outcome("--config", path)
        self.assertEqual((["cs"], []), (counts, metrics))
        self.assertIn("not counting PAPI_FP_OPS, PAPI_DP_OPS: ", notices)
