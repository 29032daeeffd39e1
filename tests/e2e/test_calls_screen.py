"""The view of calls, with keys in and text out."""
import os
import random
import re

from harness import children_of, descriptors_of, variants, wait_until
from call_helpers import Probes
from terminal import Terminal
from test_profile_screen import SOME_SAMPLES, OpensProfile


@variants()
class CallsView(OpensProfile, Probes):
    def server(self):
        return self.spawn([*self.as_user, self.called, "serve"])

    def test_a_rare_slow_call_is_found_from_the_profile_and_explained(self):
        screen = self.open("-p", self.server().pid)
        screen.expect_selected(" called ")
        screen.keys("p")
        screen.expect(SOME_SAMPLES)
        screen.answer("/", "handle_re")
        screen.expect_selected(" handle_request ")
        screen.keys("t")
        screen.expect(r"Calls \(on\).*\n.*\n handle_request in called +breakpoints +probe floor \S+s")
        screen.expect(r"MIN +P50 +P99 +MAX │ WALL >= +CALLS\n WALL( +\S+s){4} │ +\S+s +\d+ ")
        screen.expect(r" FAULTS\S* +0 +0 +\S+ +6.40k ")
        screen.expect(r"SLOWEST, AGAINST THE MEDIAN\n(.*\n)*.* 2\d\dms .*x: blocked for ~?[12]\d\dms")
        screen.keys("Space")
        screen.expect("FROZEN")
        while "6.40k" not in (selected := screen.selection()):
            screen.keys("Down")
            screen.until(lambda: screen.selection() != selected, "the selection move")
        screen.expect(r"^ at [\d:]+: [\d.]+x: .*CPU.*, \+6.40k faults")
        screen.back("the probes are gone")
        screen.expect(r"Calls(?! \(on)(.*\n)+.*FUNCTION +MODULE")
        screen.quit()

    def test_a_function_of_short_lived_children_is_measured_in_those_to_come(self):
        ended = self.folder / "ended"
        script = f"while kill -0 $PPID; do timeout 0.5 {self.called} serve; echo >>ended; done"  # Ends with pfmtop.
        screen = self.open("profile", "--", "sh", "-c", script, width=120)
        wait_until(lambda: ended.exists() and ended.stat().st_size >= 3)
        screen.answer("/", "handle_re")
        screen.expect_selected(" handle_request ")
        screen.keys("t")
        screen.expect(r"Calls \(on\).* -- sh$")
        screen.expect("handle_request in called")
        screen.keys("b", "b")
        screen.expect(r"(^ +\d+ +(\d+ +)?called .*\n){2}")
        screen.keys("C-c")

    def test_threads_latest_calls_and_several_functions(self):
        work = self.running("span", 60)
        screen = self.open("calls", "tiny", "finish", "-p", work.pid, width=120)
        screen.expect(r"tiny in called .*\s+function 1 of 2")
        self.go(work)
        screen.expect("the target has exited")
        screen.keys("Right", "b")
        screen.expect(r"finish in called(.*\n)+ entries 60 +exits 60 +measured 60")
        screen.expect(rf"LATEST, AGAINST THE MEDIAN\n [\d:]+ +60 +{work.pid} .*\n [\d:]+ +59 ")
        screen.keys("b")
        screen.expect(rf"THREAD +ENTRIES +EXITS +MEASURED +P50.*\n +{work.pid} called +60 +60 +60 ")
        screen.quit()

    def test_a_named_function_a_refusal_and_the_end_of_the_probes(self):
        screen = self.open("-p", self.server().pid)
        screen.expect_selected(" called ")
        counting = screen.counters()
        screen.answer("t", "handle_reqest")
        screen.expect(r"cannot measure handle_reqest: .*\s+nearest: handle_request")
        screen.expect("measure each call of: handle_request$")
        screen.keys("Enter")
        screen.expect(r"measured [1-9]")
        screen.keys("x")
        screen.expect("the probes are gone; z begins anew")
        screen.until(lambda: screen.counters() == counting, "the probes closed")
        screen.keys("z")
        screen.expect(r"Calls \(on\)")
        screen.quit()

    def test_a_hot_function_is_measured_in_windows(self):
        screen = self.open("-p", self.spawn([*self.as_user, self.called, "repeat", 10 ** 15]).pid)
        screen.expect_selected(" called ")
        screen.answer("t", "tiny")
        screen.expect(r"Calls \(on\)(.*\n)+.*windows cover .*\n(.*\n)? entries >\d+ +exits >\d+ +measured \d+")
        screen.quit()

    def test_a_command_has_no_probes_while_the_screen_is_suspended(self):
        self.need_counters()
        screen = Terminal(self, ["env", "PS1=ready>", "bash", "--norc", "-i"])
        screen.expect("ready>")
        screen.type(" ".join([*self.as_user, self.pfmtop, "calls", "tiny", "--", self.called, "repeat", "1000000000000",
                              "1000"]) + "\r")
        screen.expect(r"measured [1-9]")
        pfmtop, = children_of(screen.program_id())
        self.end_later(children_of(pfmtop)[0])
        screen.keys("C-z")
        screen.expect(r"Stopped(.*\n)+ready>")
        self.assertEqual(0, descriptors_of(pfmtop, "perf_event"))
        screen.type("fg\r")
        screen.expect(r"windows cover .*\n(.*\n)? entries >\d+")
        screen.keys("b")
        screen.expect(r"LATEST.*\n +\d+")
        latest = re.search(r"LATEST.*\n +(\d+)", screen.text())[1]
        screen.expect_gone(rf"LATEST.*\n +{latest} ")
        screen.keys("C-c")

    def test_an_event_that_is_added_joins_the_calls(self):
        screen = self.open("calls", "handle_request", "-p", self.server().pid, width=140, height=30)
        screen.expect(r"measured [1-9]")
        screen.back(r"PID +NAME")
        screen.answer("e", "major-faults")
        screen.expect(r"PID +NAME.*major-faults")
        screen.click_on("Calls (on)")
        screen.expect(r"N +TID +WALL +CPU .*major-faults.*AGAINST")
        screen.quit()

    def test_an_inlined_function_has_no_calls(self):
        screen = self.open_profile(self.busy("inline"))
        screen.answer("/", "innermost")
        screen.expect_selected("innermost")
        screen.keys("t")
        screen.expect("it was inlined, so it has no calls; select host")
        screen.quit()

    def test_slices(self):
        screen = self.open("--every", "task-clock=5ms", "-p", self.busy().pid)
        screen.expect(r"every task-clock=5ms(.*\n)+.*WALL >= +SLICES(.*\n)+.*LATEST")
        screen.quit()


@variants(root=False, user=False)
class RandomCalls(OpensProfile, Probes):
    def test_keys_and_sizes(self):
        screen = self.open("calls", "tiny", "finish", "-p", self.spawn([*self.as_user, self.called, "span", 10**9]).pid)
        screen.expect(r"measured [1-9]")
        chance = random.Random(int(os.environ.get("SEED", 1)))
        for _ in range(12):
            screen.keys(*chance.choices([*"bbbzx [[]{G", "Down", "Up", "Left", "Right", "End", "NPage"], k=15))
            screen.resize(*chance.choice([(20, 4), (45, 9), (80, 24), (200, 60)]))
            screen.mouse(chance.randrange(20), chance.randrange(3, 9))
        screen.resize(80, 24)
        screen.quit()
