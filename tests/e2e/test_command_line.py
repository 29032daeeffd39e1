"""Bad input gets one message and the right status, before anything is started."""
import os
import re
import shutil

from harness import Records, variants, wait_for_state
from terminal import Terminal

WRONG = [
    ("--nonsense", "unknown option --nonsense"), ("-Z", "unknown option -Z"), ("-bZ", "unknown option -Z"),
    ("--dur=1", "unknown option --dur"), ("--batch=1", "takes no argument"), ("xz", "-p xz"),
    ("-d abc", "not a time"), ("-d 0,5", "not a time"), ("-d -1", "not a time"), ("-d nan", "not a time"),
    ("-d 1ms", "10ms"), ("-d 1e99", "too long"), ("-n 0", "not a count"), ("-n 1.5", "not a count"),
    ("--duration 0", "too short"), ("--start-after soon", "not a time"), ("--format xml", "use text, csv, json"),
    ("--follow closely", "async or exact"), ("--sort nothing", "cpu_pct"), ("-e nonsense", "unknown event 'nonsense'"),
    ("-e faults,,cs", "empty"), ("-e faults:nonsense", "cannot encode"), ("-e " + "x" * 5000, "too long"),
    ("--json", "write --format json"), ("stat", "--summary -- COMMAND"),
    ("-m a=cpu_ns/cs", "task-clock"),
    ("-e \x1b[2J", "'?[2J'"), ("-p 1", "two targets"),
    ("-e " + ",".join("faults" + ":u" * n for n in range(33)), "at most 32"),
]
WRONG_TARGETS = [
    ("-p", "lacks its argument"), ("--", "no command"), ("-p 0", "not a task id"), ("-p -5", "not a task id"),
    ("-p 99999999999", "not a task id"), ("-t xz", "not a task id"), ("-p 1,", "empty"), ("-u no-such-user", "no user"),
    ("-C 1-0", "not a list of CPUs"), ("-C 0,", "not a list of CPUs"), ("-C all -p 1", "two targets"),
    ("--all", "pfmtop events"), ("-S ipc -S sched", "two sets"), ("events -- true", "starts no command"),
    ("-p 1 -u root", "two targets"), ("--follow exact -p 1", "started command"), ("doctor -p 1", "no target"),
]


@variants(root=False)
class CommandLine:
    def test_a_wrong_command_line(self):
        for words, message in WRONG:
            with self.subTest(words[:40]):
                self.assertRefused(self.run_pfmtop(*words.split(), "-o", "out", "--", "touch", "ran"), 2, message)
        for words, message in WRONG_TARGETS:
            with self.subTest(words):
                self.assertRefused(self.run_pfmtop("-o", "out", *words.split()), 2, message)
        self.assertEqual([], list(self.folder.iterdir()))

    def test_a_target_that_is_not_there(self):
        work, zombie = self.workload(), self.workload()
        tid = work("on other tid")
        zombie("sleep 50")
        zombie.process.kill()
        wait_for_state(zombie.pid, "Z")
        for arguments, message in [(("-p", 2**22 + 1), "no process"), (("-t", 2**22 + 1), "no thread"),
                                   (("-p", tid), f"use -t {tid} or -p {work.pid}"), (("-p", zombie.pid), "has exited"),
                                   (("-t", zombie.pid), "has exited"), (("--cgroup", "no/such"), "no cgroup")]:
            with self.subTest(arguments):
                self.assertRefused(self.run_pfmtop(*arguments), 1, message)

    def test_a_run_that_never_saw_its_target_says_so(self):
        name = f"w{os.getpid()}"
        work = self.workload(shutil.copy(self.workload_path, self.folder / f"{name}x"))
        script = self.spawn([*self.as_user, "sh", "-c", "echo; sleep 99; :", f"job{name}.sh"])
        script.stdout.readline()
        for command, wanted, status, near in (("why", name, 1, f"{name}x ({work.pid})?"),
                                              ("waits", f"job{name}.sh", 1, f"sh ({script.pid})"),
                                              ("-H", name, 0, f"{name}x ({work.pid})?")):
            with self.subTest(command):
                done = self.run_pfmtop(command, "-p", wanted, "--duration", "10ms")
                self.assertEqual(status, done.returncode)
                self.assertIn(f"waiting for one, but did you mean {near}", done.stderr)
                self.assertIn(f"so nothing was measured; did you mean {near}", done.stderr.splitlines()[-1])
                self.assertEqual(status == 1, done.stdout == "")
        done = self.run_pfmtop("why", "-u", 2**31 - 7, "--duration", "10ms", "--format", "json")
        self.assertEqual(1, Records.parse(done.stdout).one("end")["exit_status"])
        self.assertIn(f"no process of the user {2**31 - 7} was seen", done.stderr)

    def test_a_recording_in_place_of_a_target(self):
        self.run_json("--record", "a run.db", "--", "true")
        self.assertRefused(self.run_pfmtop("why", "a run.db"), 2, "pfmtop replay 'a run.db' --view why")
        (self.folder / "a run.db").rename(self.folder / "run.db")
        self.assertRefused(self.run_pfmtop("calls", "run.db"), 2, "pfmtop replay run.db --view calls")
        self.assertRefused(self.run_pfmtop("compare", "run.db", "run.db"), 2, "write diff")

    def test_a_file_s_ending_chooses_the_format(self):
        for name, start, *options in (("a.JSON", '{"type"'), ("a.jsonl", '{"type"'), ("a.csv", "type,"),
                                      ("a.prom", "# HELP"), ("b.json", "type,", "--format", "csv")):
            self.assertEqual(0, self.run_pfmtop("-o", name, *options, "--", "true").returncode)
            self.assertEqual(start, (self.folder / name).read_text()[:len(start)])
        for name, chosen in (("a.folded", "folded"), ("a.pprof", "pprof")):
            self.assertRefused(self.run_pfmtop("-o", name, "--", "true"), 2, f"the format {chosen} is for sampling")

    def test_tasks_are_sorted_by_any_heading(self):
        target = ("-p", self.workload().pid, "--duration", "10ms")
        for options, some in (((), {"RSS-PEAK", "PPID", "CGROUP"}), (("--by", "cgroup"), {"GONE", "QUOTA"})):
            text = self.run_pfmtop(*target, *options).stdout
            headings = set(" ".join(re.findall(r"^ *(?:PID|CGROUP) .*", text, re.M)).split())
            self.assertLessEqual(some, headings)
            for heading in headings:  # The output is opened only once the column has been found.
                done = self.run_pfmtop(*target, *options, "--sort", heading, "-o", "no/such")
                self.assertRefused(done, 1, "no/such")
        self.assertRefused(self.run_pfmtop(*target, "--sort", "mem"), 2, "CPU%, WAIT%", "RSS, RSS/s")

    def test_a_terminal_is_told_that_a_run_goes_on_and_what_it_wrote(self):
        terminal = Terminal(self, [*self.as_user, self.pfmtop, "waits", "-o", "w.csv", "-p", self.workload().pid], 120)
        terminal.expect("measuring until the target exits or Ctrl-C; give --duration")
        terminal.keys("C-c")
        terminal.expect(r"pfmtop: wrote w.csv as csv\s+restored, status 0")

    def test_an_unwritable_file_keeps_the_command_from_starting(self):
        self.assertRefused(self.run_pfmtop("-o", "no/such/file", "--", "touch", "ran"), 1, "no/such/file")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_command_that_cannot_start(self):
        self.env["PATH"] = "/usr/bin:/bin"
        (self.folder / "data").write_text("")
        for follow in ("async", "exact"):
            self.assertRefused(self.run_pfmtop("--follow", follow, "--", "no-such-command"), 127, "not found")
            self.assertRefused(self.run_pfmtop("--follow", follow, "--", "./data"), 126, "Permission denied")

    def test_an_earlier_report_is_replaced_only_by_a_run_that_starts(self):
        self.env["PATH"] = "/usr/bin:/bin"
        (self.folder / "old").write_text("an earlier report")
        (self.folder / "old").chmod(0o666)
        self.assertRefused(self.run_pfmtop("-o", "old", "--", "no-such-command"), 127)
        self.assertEqual("an earlier report", (self.folder / "old").read_text())
        self.assertEqual(0, self.run_pfmtop("-o", "old", "--format", "csv", "--", "true").returncode)
        self.assertRegex((self.folder / "old").read_text(), r"\Atype,.*\nprocess,.*\nprocess_total,.*\n\Z")

    def test_help_and_version(self):
        self.assertRegex(self.run_pfmtop("--version").stdout, r"^pfmtop \d+\.\d+\.\d+\n$")
        done = self.run_pfmtop("-h")
        self.assertEqual(0, done.returncode)
        self.assertIn("--follow async|exact", done.stdout)
        self.assertLessEqual(max(map(len, done.stdout.splitlines())), 80)
        self.assertIn("Keys in the flame graph", done.stdout)
        self.assertEqual(self.run_pfmtop("why", "--help").stdout, self.run_pfmtop("help", "why").stdout)
        terminal = Terminal(self, [self.pfmtop, "--help"], height=60)
        terminal.expect(r"(?s)BEFORE\n.*Usage:.*pfmtop help keys.*restored")
