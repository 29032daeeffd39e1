"""The screen, with keys in and text out."""
import os
import random
import signal

from harness import alone, children_of, programs, state_of, variants, wait_until
from terminal import Terminal


class Opens:
    def open(self, *arguments, prefix=(), **size):
        self.need_counters()
        return Terminal(self, [*prefix, *self.as_user, self.pfmtop, "-d", "100ms", *arguments], **size)

    def open_threads(self, work, *arguments, **size):
        screen = self.open("-p", work.pid, *arguments, **size)
        screen.expect_selected(rf"{work.pid} ")
        screen.keys("Enter")
        screen.expect(r"TID.*NAME(.*\n)+.*\(all threads\)")
        return screen


@variants()
class Figures(Opens):
    @alone  # It takes every CPU, and xz must be the busiest process.
    def test_from_the_process_list_to_one_thread_of_xz(self):
        inside = self.namespace()
        self.spawn([*inside, *self.as_user, "sh", "-c", "xz -T2 -1 </dev/urandom >/dev/null"])
        screen = self.open(prefix=inside)
        screen.expect(r"pfmtop .* every 100ms .*set: overview\n(.*\n)? .* usr \d+ .* load .*\n mem .* forks .*\n"
                      r" Tasks \|.* Calls \| Events \| Help +all .* counted")
        screen.expect(r"RSS +RSS/s +WRITE/s +MOSTLY IN +HISTORY(.*\n)+ +1 sleep +S ")
        screen.expect(r"Enter open .* q quit")
        screen.expect_selected(r"\d+ xz +R ")
        screen.expect(r"^ \w+  xz -T2 -1\n.*q quit")
        screen.keys("Down", "Up")
        screen.expect_selected(" xz ")
        screen.keys("Enter")
        screen.resize(100, 24)
        screen.expect(r"all > xz \(\d+\) +3 of 3 threads counted")
        screen.resize(80, 24)
        screen.expect(r"RUN/WAIT/BLOCK.*\n.*all threads.*\n +\d+ xz .*█.*\n +\d+ xz .*\n +\d+ xz ")
        screen.keys("Enter")
        screen.expect(r"thread \d+ of xz .* allowed on ")
        screen.expect(r"running \S+ +waiting for a CPU \S+ +blocked \S+")
        screen.expect(r"NOW +TOTAL +PEAK +LAST")
        screen.expect(r"CPU% +[\d.]+ +[\d.]+m?s +[\d.]+ +[▁▂▃▄▅▆▇█]{3}")
        screen.back("all threads")
        screen.back(r"^ +1 sleep")
        screen.expect_selected(" xz ")
        screen.quit()

    def test_the_detail_view_says_what_a_thread_is_blocked_in(self):
        os.mkfifo(self.folder / "queue")
        (self.folder / "queue").chmod(0o666)
        work = self.workload()
        work("start a-reader read queue")
        work.warm_thread("b-waiter")
        screen = self.open_threads(work, "--sort", "name", width=120)
        screen.expect(r"a-reader: blocked in read on fd 3 \(.*/queue\)")
        screen.keys("Down", "Enter")
        screen.expect(r"now: blocked in futex 0x[0-9a-f]{6,}")
        work("start b-waiter spin 0")
        screen.expect("now: running")
        os.kill(work.pid, signal.SIGSTOP)
        screen.expect("now: stopped by a signal")
        screen.quit()

    def test_events_come_and_go_without_a_gap_in_the_others(self):
        work = self.workload()
        work.warm_thread("toucher")
        screen = self.open_threads(work, "-e", "faults", width=140)
        screen.keys("m", "m")
        work("on toucher touch 300")
        screen.expect(r"toucher .* 300\b")
        screen.answer("e", " minor-faults , cs ")
        screen.expect(r"faults\S* +minor-faults\S* +cs ")
        work("on toucher touch 200")
        screen.expect(r"all threads.* 500 +>200 +>\d")
        screen.expect(r"toucher .* 500 +>200 +>\d")
        screen.answer("e", "nonsense")
        screen.expect("unknown event 'nonsense'")
        screen.back("all threads")
        screen.keys("Left", "Left", "x")
        screen.expect("dropped faults")
        screen.expect_gone(r"TID.* faults")
        work("on toucher touch 50")
        screen.expect(r"toucher .*[·█▒] +>250 +>\d")
        screen.keys("x")
        screen.expect("only an event or a metric can be dropped")
        screen.keys("z")
        screen.expect(r"toucher .*[·█▒] +0 +0")
        screen.quit()

    def test_switching_events_leaks_no_descriptor(self):
        work = self.workload()
        work("sleepers 5")
        screen = self.open_threads(work, "-d", "10ms", width=140)
        before = screen.counters()
        for _ in range(10):
            screen.answer("e", "major-faults")
            screen.expect(r"TID.*major-faults")
            screen.keys("x")
            screen.expect_gone(r"TID.*major-faults")
        self.assertEqual(before, screen.counters())
        screen.quit()

    def test_exited_threads_linger_and_an_exited_target_is_final(self):
        work = self.workload()
        work("on first quit")
        work.warm_thread("leaver")
        screen = self.open_threads(work, "-e", "faults")
        work("do on leaver touch 640; on leaver quit")
        screen.expect(r"leaver +X .* \[640\]")
        work.finish()
        screen.expect("the target has exited; these figures are final")
        screen.expect(r"totals(.*\n)+.*leaver +X .* 640\b")
        screen.quit()

    def test_the_final_totals_keep_the_heaviest_of_many_exited_processes(self):
        screen = self.open("--follow", "exact", "--", self.workload_path, "children 1 do name heavy; spin 300",
                           "children 400 touch 100", "sleep 300")
        screen.expect(r"exited with status 0(.*\n)+.* heavy .* 3\d\dms")
        screen.expect(r"workload, 400 gone .* 4\d\.\dk")
        screen.quit()

    def test_threads_by_id_belong_to_their_process(self):
        work = self.workload()
        screen = self.open("-t", work.warm_thread("chosen"))
        screen.expect(r"TID.*\n.* chosen ")
        screen.keys("Enter")
        screen.expect(rf"of workload \({work.pid}\)")
        screen.quit()

    def test_one_line_says_what_is_missing(self):
        work = self.workload()
        screen = self.open("-p", work.pid, prefix=[programs() / "refuse", "perf_event_open"])
        screen.expect(r"(0/1|0 of 1 threads) counted\n perf counters refused.*see pfmtop doctor\n.*PID")
        screen.keys("Enter", "Enter")
        screen.expect("no counters: a seccomp filter")
        screen.keys("?", "End")
        screen.expect(r"What is missing here.*\n.*seccomp")
        screen.quit()


@variants(root=False)
class Handling(Opens):
    def crowd(self, *names):
        work = self.workload()
        for name in names:
            work.warm_thread(name)
        return work

    def test_the_selection_follows_its_task_through_sorting(self):
        work = self.crowd("alpha", "beta", "gamma")
        screen = self.open_threads(work, "--sort", "name")
        screen.keys("j")
        screen.expect_selected("beta")
        screen.keys("R")
        screen.expect(r"NAMEv(.*\n)+.*workload.*\n.*gamma.*\n.*beta.*\n.*alpha")
        screen.expect_selected("beta")
        screen.keys(">", ">", ">")
        work("start alpha spin 0")
        screen.expect(r"CPU%v.*\n.*\n.*alpha")
        screen.expect_selected("beta")
        screen.keys("i")
        screen.expect_gone("gamma")
        screen.expect_selected("alpha")
        screen.keys("<", "i")
        screen.expect(r"ON\^(.*\n)+.*gamma")
        screen.quit()

    def test_filters_and_toggles(self):
        work, other = self.crowd("needle", "hay"), self.crowd()
        other("name other")
        screen = self.open("-p", f"{work.pid},{other.pid}")
        screen.expect(" other ")
        screen.keys("H", "/")
        screen.type("NEEDx")
        screen.expect("Nothing matches")
        screen.keys("BSpace")
        screen.expect(r"PID/TID.*\n.* workload .*\n +\d+   needle .*\n\n")
        screen.keys("Enter")
        screen.expect("filter: NEED(.*\n)+.*q quit")
        screen.back(" hay ")
        screen.answer("u", "12345")
        screen.expect("user: 12345(.*\n)+.*Nothing matches")
        screen.answer("u", "no-such-user")
        screen.expect("there is no user")
        screen.back(" hay ")
        screen.keys("c")
        screen.expect("COMMAND(.*\n)+.* /.*/wo")
        screen.answer("d", "1ms")
        screen.expect("out of range")
        screen.answer("d", "20ms")
        screen.expect("every 20.0ms")
        screen.quit()

    def test_freezing_holds_the_figures_while_measuring_goes_on(self):
        work = self.crowd("toucher")
        screen = self.open_threads(work, "-e", "faults")
        screen.keys("m", "m", "Space")
        screen.expect("FROZEN")
        frozen = screen.text()
        work("do on toucher touch 432; sleep 400")
        self.assertEqual(frozen, screen.text())
        screen.keys("Space")
        screen.expect(r"toucher .* 432\b")
        screen.quit()

    def test_scrolling_in_both_directions(self):
        work = self.crowd()
        work("sleepers 60")
        work("name first")
        last = work.warm_thread("zulu")  # Not by its id, which may have wrapped round.
        screen = self.open_threads(work, "--sort", "name", "-e", "faults,cs,minor-faults,major-faults,cpu-clock")
        screen.expect(r"TID.*>$")
        screen.keys("End")
        screen.expect_selected(f"{last} +zulu")
        screen.keys("PPage", "Home")
        screen.expect_selected(f"{work.pid} +first")
        screen.keys(*["l"] * 6)
        screen.expect(r"^< +TID NAME\^ .*cpu-clock/s")
        screen.keys(*["Left"] * 6)
        screen.expect(r"^ +TID NAME\^ .*CPU%")
        screen.quit()

    def test_the_mouse(self):
        screen = self.open_threads(self.crowd("alpha", "beta", "gamma"))
        screen.click_on("NAME")
        screen.expect(r"NAME\^.*\n.*\n.*alpha")
        screen.mouse(10, 10, button=65)
        screen.expect_selected("workload")
        screen.click_on("gamma")
        screen.expect_selected("gamma")
        screen.click_on("gamma")
        screen.expect(r"> gamma \(\d+\)")
        screen.click_on("Help")
        screen.expect("^ Keys")
        screen.click_on("q quit")
        screen.expect_exit()

    def test_a_signal_is_sent_only_after_confirmation(self):
        work = self.crowd()
        screen = self.open_threads(work)
        screen.answer("F9", "")
        screen.expect(rf"send SIGTERM to process workload \({work.pid}\)\? y/N")
        screen.keys("n")
        screen.expect("no signal was sent")
        screen.answer("F9", "nonsense")
        screen.expect("there is no signal")
        self.assertEqual("S", state_of(work.pid))
        screen.answer("F9", "sigusr1")
        screen.keys("y")
        self.assertEqual(-signal.SIGUSR1, work.process.wait())
        screen.quit()

    def test_a_command_s_output_stays_off_the_table_and_can_be_read(self):
        script = (r"printf 'one\033[2J\033[H\033]0;x\007\n'; echo two >&2; echo three 2>/dev/null >/dev/tty; seq 100; "
                  "read -r key; until test -e go; do sleep 0.05; done; exit 5")
        screen = self.open("--", "sh", "-c", script)
        screen.expect(r"\A pfmtop (.*\n)+ Tasks \|.* Calls \| Output \(10\d\)(.*\n)+.*\d+ sh ")
        self.end_later(children_of(screen.program_id())[0])
        self.assertNotRegex(screen.text(), r"(?m)^(one|two|three)")
        screen.click_on("Output")
        screen.expect(r"^99\n100$")
        screen.keys("Home")
        screen.expect(r"^one\ntwo$")
        (self.folder / "go").touch()
        screen.expect("sh exited with status 5")
        screen.keys("q")
        screen.expect(r"^100\nrestored, status 5")

    def test_a_command_outlives_the_screen_and_keeps_its_output(self):
        for ending in ("quit", "kill"):
            with self.subTest(ending):
                screen = self.open("--", "sh", "-c", f"until test -e {ending}; do sleep 0.05; done; echo LATE$?")
                screen.expect(r"\d+ sh ")
                pfmtop = screen.program_id()
                self.end_later(children_of(pfmtop)[0])
                if ending == "quit":
                    screen.quit()
                    screen.expect(r"sh \(\d+\) is still running")
                else:
                    os.kill(pfmtop, signal.SIGKILL)
                    wait_until(lambda: state_of(pfmtop) is None)
                (self.folder / ending).touch()
                screen.until(lambda: "LATE0" in screen.call("capture-pane", "-p", "-J"), "LATE0, which may wrap")

    def test_ctrl_c_ends_the_command_too(self):
        screen = self.open("--follow", "exact", "--", "sleep", "600")
        screen.expect(r"\d+ sleep ")
        screen.keys("C-z")
        screen.expect("suspending would stall the traced command")
        screen.keys("C-c")
        screen.expect_exit(130)

    def test_a_flood_of_output_leaves_the_keys_working(self):
        screen = self.open("--", "yes")
        screen.expect(r"Output \([\d.]+[kM]\)")
        self.end_later(children_of(screen.program_id())[0])
        screen.answer("F9", "")
        screen.keys("y")
        screen.expect("yes exited with status 143")
        screen.keys("q")
        screen.expect("restored, status 143")

    def test_the_terminal_is_restored_however_the_run_ends(self):
        work = self.crowd()
        for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            screen = self.open_threads(work)
            os.kill(screen.program_id(), stop)
            screen.expect_exit()
        self.open("-p", work.pid, "-n", "2").expect_exit()

    def test_bad_input_never_touches_the_screen(self):
        for arguments, prefix, status in ((["-e", "nonsense"], [], 2), (["--", "./absent"], [], 127),
                                          (["--", "touch", "ran"], ["env", "TERM=dumb"], 1)):
            screen = self.open(*arguments, prefix=prefix)
            screen.expect_exit(status)
            screen.expect(r"\ABEFORE\npfmtop: ")
        self.assertFalse((self.folder / "ran").exists())

    def test_suspending_gives_the_terminal_back(self):
        screen = Terminal(self, ["env", "PS1=ready>", "bash", "--norc", "-i"])
        screen.expect("ready>")
        screen.type(" ".join([*self.as_user, self.pfmtop, "-p", str(self.crowd().pid)]) + "\r")
        screen.expect(r"\d+ workload")
        screen.keys("C-z")
        screen.expect(r"BEFORE(.*\n)+.*Stopped(.*\n)+ready>")
        screen.type("fg; echo back $?\r")
        screen.expect(r"\d+ workload")
        screen.keys("Enter", "Down")
        screen.expect("all threads")
        screen.keys("q")
        screen.expect("back 0")

    def test_a_hung_up_terminal_ends_the_run_even_under_nohup(self):
        screen = self.open("-p", self.crowd().pid, prefix=["sh", "-c", 'trap "" HUP; exec "$@"', "sh"])
        screen.expect(r"\d+ workload")
        pfmtop = screen.program_id()
        self.end_later(pfmtop)
        screen.close()
        wait_until(lambda: state_of(pfmtop) in (None, "Z"))

    def test_names_cannot_steer_the_terminal_and_columns_stay_aligned(self):
        work = self.crowd("a", "b", "c")
        for thread, name in ((b"a", b"\x1b[2J\x1b[H"), (b"b", "漢字\u202ee\u0301".encode()), (b"c", b"\xff\xc2\x9b")):
            work(b"on %s name %s" % (thread, name))
        screen = self.open_threads(work, width=82)  # With room for the state beside ids of seven digits.
        for shown in (r"\?\[2J\?\[H {9}S", "漢字\\?e\u0301 {10}S", r"\d \?\? {14}S", "workload {8}S"):
            screen.expect(shown)
        screen.quit()

    def test_plain_terminals_get_ascii_and_no_colour(self):
        work = self.crowd("漢字")
        work("start busy spin 0")
        self.env.update(LANG="C", NO_COLOR="1")
        screen = self.open_threads(work)
        screen.expect(r"busy .*#(.*\n)+.* \?\?\?\? .*\.{14}")
        self.assertTrue(screen.text().isascii())
        self.assertNotRegex(screen.styled(), r"\x1b\[(\d+;)*[34][0-7]m")
        screen.quit()

    def test_any_key_at_any_size(self):
        work = self.crowd("one", "two")
        work("start churner churn 100000")
        screen = self.open_threads(work, "-d", "20ms")
        keys = [*"hjkl<>RHicmxz?es=ppafboDBrnI[[]{}^vVG", "Enter", "Enter", "Space", "Tab", "BTab", "PPage", "NPage",
                "Home", "End", "Escape", "Escape", "Down", "Right", "F2", "F3", "F4"]
        chance = random.Random(2)
        for width, height in ((1, 1), (200, 60), (5, 3), (30, 9), (80, 2), (12, 40), (61, 11), (300, 5)):
            screen.resize(width, height)
            screen.call("send-keys", *chance.choices(keys, k=60))
            screen.mouse(chance.randrange(8), chance.randrange(height))  # Left of where the key bar has "quit".
        screen.resize(80, 24)
        screen.keys("C-u", "Enter", "C-l")  # Closes a prompt, if one is open.
        screen.expect(r"\A pfmtop .*\n CPU (.*\n){22}.* (q|F10) quit$")
        screen.keys("F10")
        screen.expect(r"restored, status 0\.")
