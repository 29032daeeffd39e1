"""Going back in time on the screen, and comparing with a baseline."""
import re
import shlex
import subprocess

from harness import programs, variants
from call_helpers import Probes
from recording_helpers import Recordings, query
from test_profile_screen import OpensProfile

BURST = r"burster .* 777 "


@variants()
class Rewinding(OpensProfile, Probes, Recordings):
    def burst(self, work, screen, pages=777):
        """In one interval, whose figure is then exact."""
        screen.answer("d", "1h")
        screen.expect("every 60.0m")
        work(f"on burster touch {pages}")
        screen.answer("d", "50ms")

    def step_until(self, screen, key, pattern):
        for _ in range(600):
            if re.search(pattern, screen.text()):
                return
            screen.keys(key, "?")
            screen.expect("Keys to begin")
            screen.keys("?")
            screen.expect_gone("Keys to begin")
        self.fail(screen.text())

    def test_a_past_burst_is_found_by_rewinding_in_the_recording_and_by_sql(self):
        work = self.workload()
        tid = work.warm_thread("burster")
        screen = self.open_threads(work, "--record", self.file)
        screen.keys("m")
        screen.expect("per interval.* REC$")
        self.burst(work, screen)
        self.await_intervals(70)
        screen.expect_gone(BURST)
        screen.keys("Right", "Right", "Right", "^")
        screen.expect(r"[\d:]+  THE PAST: [\d.]+m?s ago")
        screen.expect_selected(BURST)
        screen.keys("}")
        screen.expect_gone(BURST)
        self.await_intervals(3)
        screen.keys(*"[" * 9)
        screen.expect(r"burster .* 0 +\d+ ")
        screen.keys("[")
        screen.expect(BURST)
        screen.keys("Space")
        screen.expect_gone("THE PAST|777")
        screen.quit()

        time, = query(self.file, "SELECT time FROM figures WHERE event = 'page-faults' AND tid = ? AND count = 777",
                      tid)
        self.assertEqual([(tid, "burster", 777, "exact")], query(self.file, (
            "SELECT tid, name, count, quality FROM figures WHERE event = 'page-faults' AND kind = 'thread' "
            "ORDER BY count DESC LIMIT 1")))
        screen = self.open_replay("-H")
        screen.keys("m", "/")
        screen.type("burster\r")
        screen.answer("g", f"{time[0]:.3f}")
        screen.expect(BURST)
        screen.keys("G")
        screen.expect("REPLAY at the end")
        screen.expect_gone(BURST)
        screen.keys("Right", "Right", "Right", "^")
        screen.expect_selected(BURST)
        screen.quit()

    def test_a_finding_is_on_the_strip_of_the_past_and_its_next_command_works_in_another_zone(self):
        self.need_counters()
        self.env["TZ"] = "JST-9"
        stuck = self.spawn([*self.as_user, programs() / "waiting", "deadlock"], stdin=subprocess.PIPE)
        self.assertEqual(b"ready\n", stuck.stdout.readline())
        screen = self.open("why", "-p", stuck.pid, "-d", "100ms", "--record", self.file)
        named = r"^ target CPU 0-.*\^.* \( \) findings\n(.*\n)+ 1\. 3 threads of waiting \(\d+\) are stuck"
        screen.until(lambda: screen.keys("G", "(") or re.search(named, screen.text(), re.M), "the finding")
        screen.expect(r"^ \w{3} \d+ [\d:]+ +[▁-█]{40,} .* JST$")
        screen.quit()

        screen = self.open_replay(width=90)
        screen.answer("g", "start")
        screen.expect(r"^ target CPU 0-\S+ +.*\^.*!.* \( \) findings\n")
        marks = screen.expect(r"^ target CPU 0-[^!\n]*")
        screen.mouse(len(marks[0]), marks.string.count("\n", 0, marks.start()))
        screen.expect(r"^ target CPU 0-[^!\n]*findings")
        screen.answer("g", "start")
        screen.expect(r"^ target CPU 0-.*!")
        screen.keys(")")
        screen.expect("finding 1 of 1: deadlock")
        command = screen.expect(r"To return: pfmtop (replay [^+]* --from\s+\S+\+09:00)$")[1]
        place = screen.expect(r"(\S+) JST .*\n(?s:.*)REPLAY [^,]*, (\S+ of [\d:]+)")
        screen.quit()
        self.env["TZ"] = "EST5"
        screen = self.open_replay(*shlex.split(command)[2:])
        screen.expect(place[2])
        screen.expect(rf":{place[1][-5:]} EST")
        screen.quit()

    def test_the_baseline_shows_the_change_of_each_thread_also_of_one_that_has_gone(self):
        work = self.workload()
        work.warm_thread("burster")
        screen = self.open_threads(work, width=120)
        screen.keys("m", "v")
        screen.expect(r"CHANGE against the baseline of [\d:]+; V drops it")
        self.burst(work, screen)
        screen.keys("Right", "Right", "Right", "Right")
        screen.expect(r"FAULTS\S* is ")
        held_rise = r"(THE PAST|FROZEN)(.*\n)+.*burster .* \+777 "  # Shown live, it would be gone before the next key.
        screen.until(lambda: screen.keys("G", "^") or re.search(held_rise, screen.text()), "the rise")
        screen.keys("C-l")
        screen.expect(r"burster: FAULTS\S* is 777 here and 0 in the baseline")
        screen.keys("v", "Space")
        screen.expect(r"burster .* -777 ")
        work("on burster quit")
        work.warm_thread("newcomer")
        screen.expect(r"burster +X .* -777 ")
        screen.keys("z", "C-l")  # Which lets go of the exited.
        screen.expect(r"burster: FAULTS\S* is 0 here and 777 in the baseline; the task is not here")
        screen.keys("Enter")
        screen.expect("burster is no longer watched")
        screen.keys("V")
        screen.back(r"newcomer")
        screen.expect_gone(r"CHANGE|\d burster")  # A late message may name it.
        screen.quit()

    def test_the_profile_of_that_moment_and_its_change_by_function(self):
        work = self.workload()
        work.warm_thread("burster")
        screen = self.open("profile", "-p", work.pid, "-e", "page-faults", "-c", 1, "--stacks", "none")
        screen.expect(" 0 samples")
        work("on burster touch 300")
        screen.expect(" 300 samples")
        screen.keys("Space")
        screen.expect("FROZEN")
        screen.keys("Space")
        work("on burster touch 200")
        screen.expect(r" 500 samples(.*\n)+.* 500 \S+ +touch")
        screen.answer("g", "start")
        screen.expect(r"THE PAST(.*\n)+.*( 0 samples|Nothing had been sampled)")
        self.step_until(screen, "]", r" 300 samples(.*\n)+.* 300 \S+ +touch")
        screen.keys("v")
        screen.expect(r"CHANGE in self page-faults/s(.*\n)+ +BASE +SHOWN +CHANGE.*\n *~(\S+) +~\2 +~0 +touch")
        screen.keys("G")
        screen.expect(r" 500 samples(.*\n)+ *~(\S+) +~0 +~-\2 █+  touch")
        screen.keys("z")
        screen.expect("this profile was not running at the baseline")
        screen.keys("V")
        self.step_until(screen, "[", " 500 samples")
        screen.keys("a")
        screen.expect("only the latest profile has its source")
        screen.keys("Space")
        screen.expect(r" 0 samples(.*\n)+.*FUNCTION")
        screen.quit()

    def test_the_past_of_a_target_that_has_ended_and_its_calls(self):
        work = self.running("nap", 40)
        screen = self.open("calls", "nap", "-p", work.pid, "--record", self.file)
        screen.expect("nap in called")
        self.await_intervals(3)
        self.go(work)
        screen.expect("the target has exited")
        screen.expect("measured 40")
        screen.answer("g", "start")
        screen.expect("THE PAST.* before the end")
        screen.expect_gone("measured 40")
        screen.keys("[")
        screen.expect("the run begins here")
        screen.answer("g", "soon")
        screen.expect("'soon' is not a moment; write it like")
        screen.keys("G")
        screen.expect("measured 40")
        screen.quit()

    def test_an_earlier_interval_has_the_columns_that_it_had(self):
        screen = self.open_threads(self.workload(), width=160)
        screen.expect("FAULTS")
        screen.answer("=", "half=minor-faults / 2")
        screen.expect("TID.* half.* minor-faults")
        screen.answer("g", "start")
        screen.expect(r"THE PAST(.*\n)+ +TID(?!.*(half|minor))")
        screen.quit()

    def test_no_key_acts_on_the_present_while_the_past_is_shown(self):
        work = self.workload()
        screen = self.open_threads(work, "-e", "faults", width=160)
        screen.keys("Right", "Right", "Right", "Right")
        screen.until(lambda: screen.keys("[") or "THE PAST" in screen.text(), "the past")
        counters = screen.counters()
        self.assertNotRegex(screen.text(), "e add event|F9 signal")
        for key in "p", "t", "F9", "z", "d", "e", "s", "x":
            screen.keys(key)
            screen.expect("not sampled at this time" if key == "p" else "this is the past")
            screen.keys("C-l")
            screen.expect_gone("not sampled at this time|this is the past")
        screen.answer("=", "cs")
        screen.expect("would change the events of the present")
        screen.expect(r"THE PAST(.*\n)+ Tasks \|.* Profile \| Calls ")
        self.assertEqual(counters, screen.counters())

    def test_clicks_on_rewind_and_peak_do_what_their_keys_do(self):
        work = self.workload()
        work.warm_thread("burster")
        screen = self.open_threads(work, width=200, prefix=["env", "TERM=xterm"])  # Its mouse reaches that far.
        work("do on burster spin 10; sleep 300; on burster spin 10; sleep 300")
        screen.click_on("rewind")
        screen.expect("THE PAST")
        for rank in 1, 2:
            screen.click_on("^ peak")
            screen.expect(f"peak {rank}:")
