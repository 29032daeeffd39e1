"""Bad input gets one message and the right status, before anything is started."""
from harness import variants, wait_for_state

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
