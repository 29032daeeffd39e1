"""pfmtop as a shell's job: stopping, going on, and what becomes of the terminal and of a started command."""
import os
import signal
import subprocess

from harness import Records, children_of, descriptors_of, state_of, variants, wait_for_poll, wait_for_state, wait_until
from terminal import Terminal

TAKEN, GIVEN_BACK = "1110", "0001"


def modes_of(screen):
    """The alternate screen, the keypad, the mouse and the cursor."""
    return screen.call("display", "-p", "#{alternate_on}#{keypad_cursor_flag}#{mouse_any_flag}#{cursor_flag}").strip()


@variants(root=False)
class Jobs:
    def shell(self):
        self.need_counters()
        self.screen = Terminal(self, ["env", "PS1=ready>", "bash", "--norc", "-b", "-i"])
        self.screen.expect("ready>")
        return self.screen

    def start(self, arguments):
        self.screen.type(" ".join([*self.as_user, self.pfmtop, arguments]) + "\r")
        pid = wait_until(lambda: children_of(self.screen.program_id()))[0]
        self.end_later(pid)
        return pid

    def expect_modes(self, modes):
        self.screen.until(lambda: modes_of(self.screen) == modes, f"the modes {modes}")

    def line_modes(self):
        return subprocess.check_output(["stty", "-g", "-F", self.screen.call("display", "-p", "#{pane_tty}").strip()])

    def expect_line_modes(self, modes):
        """The shell and pfmtop each set theirs a moment after they have got the terminal."""
        self.screen.until(lambda: self.line_modes() == modes, f"the line modes {modes}")

    def go_on(self, pid, descriptors):
        """Returns once pfmtop has opened that many perf descriptors again, and has started them."""
        self.screen.type("fg\r")
        wait_until(lambda: descriptors_of(pid, "perf_event") == descriptors)
        wait_for_poll(pid, "pfmtop-collect")

    def test_the_terminal_is_whole_after_every_way_of_stopping_and_coming_back(self):
        screen = self.shell()
        at_prompt = self.line_modes()
        pid = self.start(f"-d 1h -p {self.workload().pid},{self.workload().pid}")
        screen.expect(r"\d+ workload")
        on_screen = self.line_modes()
        for width, stop in enumerate((signal.SIGTSTP, signal.SIGSTOP, signal.SIGTTIN), 90):
            os.kill(pid, stop)
            screen.expect("ready>")
            screen.type(f"bg; : >continued{width}\r")
            wait_until((self.folder / f"continued{width}").exists)
            wait_for_state(pid, "T")
            self.expect_modes(GIVEN_BACK)
            self.expect_line_modes(at_prompt)
            screen.resize(width, width - 60)
            screen.type("fg\r")
            screen.expect(rf"\A pfmtop (.*\n){{{width - 61}}}.*q quit$")
            self.expect_modes(TAKEN)
            self.expect_line_modes(on_screen)
        os.kill(pid, signal.SIGSTOP)
        screen.expect("ready>")
        screen.type("tput rmkx; tput cnorm; fg\r")
        screen.expect_gone("ready>")
        self.expect_modes(TAKEN)
        self.expect_line_modes(on_screen)
        screen.keys("C-z")
        screen.expect("ready>")
        screen.type("kill %1\r")
        wait_until(lambda: state_of(pid) is None)
        self.expect_modes(GIVEN_BACK)
        self.expect_line_modes(at_prompt)

    def test_in_the_background_the_screen_and_under_tostop_a_report_wait_for_the_foreground(self):
        screen = self.shell()
        work = self.workload()
        screen.type("stty tostop\r")
        for arguments in "-n 1", "-n 1 -b":
            screen.type("clear; echo cleared\r")
            screen.expect(r"\Acleared")
            self.start(f"-d 10ms -p {work.pid} {arguments} &")
            screen.expect("Stopped")
            self.assertEqual(GIVEN_BACK, modes_of(screen))
            self.assertNotIn("workload", screen.text())
            screen.type("fg; echo status $?\r")
            screen.expect("status 0")

    def test_a_command_prints_while_pfmtop_is_stopped_and_its_last_lines_are_kept(self):
        screen = self.shell()
        (self.folder / "script").write_text("until test -e go; do sleep 0.05; done\n"
                                            "seq -f %0999.0f 20000; echo last; touch done\n")
        pid = self.start("-- sh script")
        screen.expect(r"\d+ sh ")
        screen.keys("C-z")
        wait_for_state(pid, "T")
        (self.folder / "go").touch()
        wait_until((self.folder / "done").exists)
        screen.type("fg\r")
        screen.expect(r"Output \(20.0k\)(.*\n)+.*sh exited with status 0")
        screen.keys("q")
        screen.expect(r"020000\nlast\nready>")

    def test_a_report_in_a_pipeline_stops_and_goes_on(self):
        screen = self.shell()
        work = self.workload()
        pid = self.start(f"-d 20ms -e faults -p {work.pid} -b | cat")
        screen.expect("workload")
        screen.keys("C-z")
        screen.expect("Stopped")
        self.assertEqual("T", state_of(pid))
        screen.type("clear; fg\r")
        screen.expect_gone("Stopped")
        screen.expect("workload")
        work.finish()
        screen.expect("^totals")

    def test_a_stopped_pfmtop_has_nothing_on_its_target_and_shows_the_gap(self):
        screen = self.shell()
        work = self.workload()
        tid = work.warm_thread("toucher")
        pid = self.start(f"-H -d 20ms -e cs,faults:u -p {work.pid} --format json -o report")
        attached = wait_until(lambda: (self.folder / "report").exists() and "toucher" in
                              (self.folder / "report").read_text() and descriptors_of(pid, "perf_event"))
        work("on toucher touch 100")
        screen.keys("C-z")
        wait_for_state(pid, "T")
        self.assertEqual(0, descriptors_of(pid, "perf_event"))
        work("on toucher do touch 1000; nap 30")
        self.go_on(pid, attached)
        work("on toucher touch 20")
        work.wait_until_idle()
        screen.keys("C-c")
        wait_until(lambda: state_of(pid) is None)
        total = Records.parse((self.folder / "report").read_text()).one("thread_total", tid=tid)
        self.assertEqual((120, ["faults:u"]), (total["counts"]["faults:u"], list(total["coverage"])))
        self.assertGreater(total["counts"]["cs"], 30)

    def test_a_stopped_profile_has_nothing_on_its_target_and_states_the_gap(self):
        screen = self.shell()
        work = self.workload()
        pid = self.start(f"profile -p {work.pid} -F 997 --format json -o report")
        wait_until(lambda: (self.folder / "report").exists() and "events" in (self.folder / "report").read_text())
        attached = descriptors_of(pid, "perf_event")
        work("spin 100")
        screen.keys("C-z")
        wait_for_state(pid, "T")
        self.assertEqual(0, descriptors_of(pid, "perf_event"))
        work("spin 300")
        self.go_on(pid, attached)
        work("spin 100")
        screen.keys("C-c")
        wait_until(lambda: state_of(pid) is None)
        summary = Records.parse((self.folder / "report").read_text()).one("profile")
        self.assertAlmostEqual(60, summary["missed_pct"], delta=10)
        self.assertGreater(summary["samples"] + summary["lost"] + summary["skipped"], 110)  # From both sides of it.

    def test_the_terminal_is_whole_after_a_signal_that_kills(self):
        self.need_counters()
        work = self.workload()
        crash = signal.SIGABRT if self.sanitized else signal.SIGSEGV  # The sanitizer has its own handler for that.
        for fatal in signal.SIGHUP, crash, signal.SIGXCPU:
            screen = Terminal(self, ["prlimit", "--core=0", *self.as_user, self.pfmtop, "-p", work.pid])
            screen.expect(r"\d+ workload")
            os.kill(screen.program_id(), fatal)
            screen.expect_exit(0 if fatal == signal.SIGHUP else 128 + fatal)
            self.assertEqual(GIVEN_BACK, modes_of(screen))
