"""The profile's views, with keys in and text out."""
import os
import random

from harness import alone, variants
from profile_helpers import Profiles, line_of
from test_screen import Opens

FOR_EVER = 600_000
SOME_SAMPLES = r" (\d{3}|[\d.]+k) samples"


class OpensProfile(Opens, Profiles):
    def busy(self, mode="sort", *arguments):
        return self.spawn([*self.as_user, self.hot, mode, FOR_EVER, *arguments])

    def open_profile(self, work, *arguments, **size):
        screen = self.open("profile", "-p", work.pid, *arguments, **size)
        screen.expect(SOME_SAMPLES)
        return screen


@variants()
class ProfileViews(OpensProfile):
    @alone  # The program must be the busiest process.
    def test_two_keys_from_the_process_list_to_the_hottest_line(self):
        inside = self.namespace()
        self.spawn([*inside, *self.as_user, self.hot, "sort", FOR_EVER])
        screen = self.open(prefix=inside)
        screen.expect_selected(r"\d+ hot ")
        screen.keys("p")
        lost = screen.expect(SOME_SAMPLES + r" +(\d+) lost")[2]
        self.assertLessEqual(int(lost), 997 * self.stolen_ns(1e9) / 1e9)  # Nobody drains a stolen CPU.
        screen.expect(r"Profile \(on\) .* all > hot \(\d+\)")
        screen.expect_selected(" sixty +hot")
        screen.keys("a")
        screen.expect_selected(rf"[\d.]+ +{line_of('The hottest line.')} +while \(TURN")
        screen.keys("i")
        screen.expect_selected(r"[\d.]+ +[0-9a-f]+  [a-z]+")
        screen.back("FUNCTION +MODULE")
        screen.back("sampling has ended; Tab shows")
        screen.expect(r"\| Profile \|")
        screen.quit()

    def test_callers_and_callees(self):
        screen = self.open_profile(self.busy())
        screen.expect_selected(" sixty ")
        screen.keys("Enter")
        screen.expect(rf"ITS HOTTEST LINES\n.* hot.c:{line_of('The hottest line.')} (.*\n)+ +CALLERS\n.* compare ")
        while " compare " not in (selected := screen.selection()):
            screen.keys("Down")
            screen.until(lambda: screen.selection()[31:] != selected[31:], "the selection move")
        screen.keys("Enter")
        screen.expect(r"CALLEES\n.* sixty .*\n.* thirty .*\n.* ten ")
        screen.quit()

    def test_rows_by_module_line_and_thread(self):
        work = self.busy()
        screen = self.open_profile(work)
        for title, row in [("MODULE$", " hot"), ("LINE +FUNCTION", r" hot\.c:\d+ +sixty"),
                           ("THREAD +PROCESS", rf" hot \({work.pid}\)")]:
            screen.keys("b")
            screen.expect(rf"SAMPLES +{title}")
            screen.expect_selected(row)
        screen.keys("Enter")
        screen.expect_selected(" sixty ")
        screen.answer("/", "thir")
        screen.expect_selected(" thirty ")
        screen.keys("m")
        screen.expect("recent samples")
        screen.expect(r" ~[\d.]+k? .* thirty ")  # The samples that the recent weight is worth.
        screen.quit()

    def test_the_flame_graph_zooms_and_searches(self):
        screen = self.open_profile(self.busy(), height=40)
        screen.expect_selected(" sixty ")
        screen.keys("f")
        screen.expect(r"FLAME GRAPH\n \[all─+\]\n(.*\n)* ?\[main─+\]")
        screen.expect(r"% in all, [\d.]+% itself: sixty in hot")
        screen.answer("/", "thirty")
        self.assertAlmostEqual(30, float(screen.expect(r"([\d.]+)% match(.*\n)+.*itself: thirty")[1]), delta=25)
        screen.keys("Enter")
        screen.expect(r"zoomed to thirty(.*\n)+ \[thirty\*{70}\]")
        screen.quit()

    def test_a_thread_s_detail_has_its_hottest_functions(self):
        screen = self.open_threads(self.busy("together", 1), height=40)
        screen.expect_selected(" sorter ")
        screen.keys("Enter")
        screen.expect(r"HOTTEST FUNCTIONS.*\n(.*\n){0,2}.* sixty .*\n.* thirty ")
        screen.keys("Enter")
        screen.expect(r"> sorter \(\d+\)(.*\n)+.*FUNCTION +MODULE")
        screen.quit()

    def test_event_rate_and_period_change_live(self):
        work = self.workload()
        screen = self.open("profile", "-p", work.pid)
        screen.expect("at 997 Hz")
        screen.answer("F", "250")
        screen.expect("at 250 Hz")
        screen.answer("e", "page-faults")
        screen.expect("page-faults.* at 250 Hz")
        screen.answer("P", "10")
        screen.expect("page-faults.* every 10 +0 samples")
        work("do touch 200; nap 100; touch 200")
        screen.expect("every 10 +4[01] samples")
        screen.answer("F", "often")
        screen.expect("often")
        screen.keys("D")
        screen.expect("a new profile has begun")
        screen.expect("every 10 +0 samples")
        work("touch 200")
        screen.expect_selected(r" \[anon\] +touch")
        screen.quit()

    def test_a_stopped_buffer_waits_for_r(self):
        screen = self.open("profile", "-p", self.busy().pid, "--on-full", "stop", "--entries", 25, width=120)
        for restarts in range(3):
            noun = "restart" if restarts == 1 else "restarts"
            screen.expect(rf" {25 * (restarts + 1)} samples(.*\n)*.* {restarts} {noun}\s+stopped for \d")
            screen.expect("STOPPED: 1 of the buffers is full; r restarts sampling")
            screen.keys("r")
        screen.keys("B")
        screen.expect(r" drain ")
        screen.expect(SOME_SAMPLES)
        screen.quit()

    def test_ending_the_sampling_closes_its_counters_and_keeps_the_figures(self):
        work = self.busy()
        screen = self.open("-p", work.pid)
        screen.expect_selected(" hot ")
        counting = screen.counters()
        screen.keys("p")
        screen.expect(SOME_SAMPLES)
        self.assertGreater(screen.counters(), counting)
        screen.keys("x")
        screen.expect("sampling has ended; z begins anew")
        screen.until(lambda: screen.counters() == counting, "its counters closed")
        screen.expect_selected(" sixty ")
        screen.quit()

    def test_o_shows_wall_time_and_then_blocked_time(self):
        screen = self.open("profile", "-p", self.spawn([*self.as_user, self.hot, "nap", FOR_EVER]).pid, height=50)
        screen.expect("at 997 Hz")
        screen.keys("o")
        screen.expect(r"wall time(.*\n)+.* \[sleep\]")
        screen.keys("o")
        screen.expect(r"time blocked(.*\n)+.* long_nap\b")
        screen.quit()

    def test_a_command_s_profile_stays_after_it_exits(self):
        screen = self.open("profile", "--", self.hot, "sort", 400)
        screen.expect("hot exited with status 0")
        screen.expect_selected(" sixty ")
        screen.keys("a")
        screen.expect_selected("The hottest line")
        screen.keys("?")
        screen.expect(r"In a profile\n +SELF%")
        screen.quit()


@variants(root=False, user=False)
class RandomUse(OpensProfile):
    def test_keys_and_sizes_in_the_profile_s_views(self):
        screen = self.open_profile(self.busy("together", 2))
        chance = random.Random(int(os.environ.get("SEED", 1)))
        keys = [*"aaffbbimnIrz<>[[]{vVG", *["Enter", "Down", "Up", "Left", "Right", "End", "Home", "NPage"] * 2, "C-l"]
        for _ in range(12):
            screen.keys(*chance.choices(keys, k=20))
            screen.resize(*chance.choice([(20, 4), (45, 9), (80, 24), (200, 60)]))
            screen.mouse(chance.randrange(20), chance.randrange(3, 9))
            screen.keys("Escape", "C-l")
        screen.resize(80, 24)
        screen.expect("pfmtop")
        screen.quit()
