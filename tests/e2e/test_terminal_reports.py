"""Reports that are printed to a terminal fit its width, and those that go into a pipe keep everything."""
import contextlib
import fcntl
import os
import re
import struct
import termios

from harness import PATIENCE, programs, variants


@variants(root=False)
class TerminalReports:
    def on_terminal(self, *arguments, width=80):
        """What pfmtop prints there, of which no line is too long."""
        ours, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        process = self.spawn([*self.as_user, self.pfmtop, *arguments], stdout=theirs, stderr=theirs)
        os.close(theirs)
        printed = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while more := terminal.read(4096):
                printed += more
        process.wait(PATIENCE)
        text = printed.decode().replace("\r\n", "\n")
        self.assertEqual([], [line for line in text.splitlines() if len(line) > width], text)
        return text

    def test_the_least_important_columns_give_way_and_are_named(self):
        work = self.workload()
        self.run_pfmtop("-b", "-n", 1, "-d", "10ms", "-p", work.pid, "--record", "run.db")
        piped = self.run_pfmtop("replay", "run.db").stdout
        self.assertRegex(piped, r"BLOCK% +PPID CGROUP\n")
        self.assertRegex(piped, rf"totals\n.*RSS-PEAK.*\n +{work.pid} workload .* \d{{6,}} ")
        text = self.on_terminal("replay", "run.db", "-b")
        self.assertRegex(text, rf"PID +NAME .*CPU%.*\n *{work.pid} +workload ")
        self.assertRegex(text, rf"totals\n.*RSS-PEAK.*\n *{work.pid} +workload .* [\d.]+[KM] ")
        self.assertRegex(text, r"\(no room for [^;]*CGROUP")
        self.assertRegex(self.on_terminal("replay", "run.db", "-b", "--sort", "user", width=60), "NAME +USER")
        self.assertNotIn("no room", self.on_terminal("replay", "run.db", "-b", width=400))
        for by in "cgroup", "user":
            self.assertRegex(self.on_terminal("replay", "run.db", "-b", "--by", by), rf"\n{by.upper()} +PROCS")

    def test_named_columns_go_on_in_a_second_table_with_every_digit(self):
        events = ["task-clock", "page-faults", "minor-faults", "major-faults", "context-switches", "cpu-migrations"]
        text = self.on_terminal("-b", "-d", "1h", "-e", ",".join(events), "--", self.workload_path, "touch 2000",
                                width=50)
        totals = text[text.index("totals\n"):]
        self.assertEqual(events, re.findall("|".join(events), totals))
        self.assertGreater(len(re.findall("PID +NAME", totals)), 1)
        self.assertRegex(totals, r" 2\d{3}\s")

    def test_calls_and_profiles_fit(self):
        self.need_counters()
        text = self.on_terminal("calls", "handle", "-b", "--limit", 3, "--", programs() / "slow_calls", 1)
        self.assertRegex(text, r"TID +N +WALL +CPU")
        self.assertRegex(self.on_terminal("profile", "--wall", "-b", "--", self.workload_path, "spin 20", "sleep 50"),
                         "OWN% .*FUNCTION +MOSTLY IN")

    def test_prose_is_wrapped_at_words(self):
        for arguments in ["events", "--sets", "-b"], ["events", "-b", "faults"], ["-e", "wait-time:u", "--", "true"]:
            done = self.run_pfmtop(*arguments)
            self.assertEqual((done.stdout + done.stderr).split(), self.on_terminal(*arguments, width=60).split())
