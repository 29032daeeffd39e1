"""Changing events, formulas and sets on the screen during a run, and saving them to the config."""
import json
import platform
import subprocess

from harness import EXPECTED_SKIP, children_of, programs, quick, variants
from test_screen import Opens


@variants()
class Switching(Opens):
    @quick
    def test_an_event_a_formula_and_another_set_without_a_restart(self):
        work = self.workload()
        work.warm_thread("toucher")
        screen = self.open_threads(work, width=160)
        screen.keys("m", "m", "e")
        screen.type("minor")
        screen.expect_selected(r"^ minor-faults +software +yes +page faults served")
        screen.expect("encoding: type 1, config 0x5")
        screen.keys("Enter")
        screen.expect(r"TID.* minor-faults")
        work("on toucher touch 300")
        screen.expect(r"toucher .* 300 +\d+ +0 +0 +>300\b")
        screen.answer("=", "half = minor-faults / 2")
        screen.expect(r"TID.* half(:u)? (.*\n)+.*toucher .* ~150 +300 ")
        screen.keys("s")
        screen.type("sched")
        screen.expect("microseconds on a CPU")
        screen.keys("Enter")
        screen.expect(r"set: sched(.*\n)+.*TID.* US/CSW +MIGR% +half\S* +CSW +MIGR +minor-faults")
        work("on toucher touch 100")
        screen.expect(r"toucher .* ~200 +\d+ +>\d+ +>400\b")
        screen.keys("Enter")
        screen.expect(r"^ half(:u)? +[\d.]+ +\S+ ")
        screen.quit()

    def test_a_thousand_switches_leak_nothing_and_lose_no_count(self):
        self.need_counters()
        work = self.workload()
        work("sleepers 3")
        work.warm_thread("toucher")
        driver = programs() / ("sanitized/switch_events" if self.sanitized else "switch_events")
        choices = ["faults,cs", "faults,minor-faults,cpu-clock;x=major-faults / cs", "faults", "faults,mem:0x1000:w"]
        process = self.spawn([*self.as_user, driver, 1000, work.pid, *choices], stdin=subprocess.PIPE,
                             env={**self.env, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"})
        self.assertEqual(b"ready\n", process.stdout.readline())
        before = work("usage faults")
        for _ in range(200):
            work("on toucher touch 500")
        faults = work("usage faults") - before
        seen = json.loads(process.communicate()[0])
        self.assertEqual((0, 0, True), (process.returncode, seen["descriptors"], seen["exact"]))
        self.assertGreaterEqual(seen["switches"], 1000)
        self.assertLess(seen["bytes"], 16 * seen["switches"])  # The smallest allocation takes twice that.
        self.assertEqual(seen["intervals"], seen["total"])
        # The kernel can miss a fault, or count it twice, that comes as it reschedules a thread's counters.
        self.assertAlmostEqual(faults, seen["total"], delta=20)

    def test_totals_of_different_ages_do_not_mix(self):
        work = self.workload()
        work.warm_thread("toucher")
        screen = self.open_threads(work, "-e", "faults", width=160)
        screen.keys("m", "m")
        work("on toucher touch 300")
        screen.answer("=", "x=minor-faults + 0 * task-clock")
        screen.expect(r"TID.* minor-faults")
        work("on toucher touch 200")
        screen.expect(r"toucher .* - +500 +>200\b")
        screen.expect(r"totals since \d\d:\d\d:\d\d")
        screen.keys("z")
        screen.expect(r"toucher .* 0\.00 +0 +0\b")
        screen.quit()

    def test_a_change_that_fails_leaves_the_old_events_counting(self):
        work = self.workload()
        work("sleepers 20")
        work.warm_thread("toucher")
        screen = self.open_threads(work, "-e", "faults", "--sort", "faults", prefix=["prlimit", "--nofile=135:135"])
        screen.keys("m", "m")
        screen.answer("e", "minor-faults")
        screen.expect(r"the events stay as they were: the limit of 135 open files")
        screen.answer("e", "PAPI_FP_OPS")
        screen.expect("cannot count PAPI_FP_OPS")
        screen.back("all threads")
        work("on toucher touch 640")
        screen.expect(r"toucher .* 640\b")
        self.assertNotIn("minor", screen.text())
        screen.answer("=", "twice=2 * faults")
        screen.expect(r"toucher .* 1\.28k +640\b")
        screen.quit()


@variants(root=False)
class Choosing(Opens):
    def test_a_wrong_formula_stays_to_be_mended(self):
        work = self.workload()
        screen = self.open_threads(work, "-e", "faults")
        screen.answer("=", "1 + * 2")
        screen.expect(r"column 8: '\*' does not belong.*\n NAME=FORMULA: f1=1 \+ \* 2")
        self.assertIn("\x1b[7m*", screen.styled().splitlines()[-1])
        screen.keys("BSpace", "BSpace", "BSpace")
        screen.type("41\r")
        screen.expect(r"TID.* f1 .*\n.* 42\.0 ")
        screen.quit()

    def test_dropping_an_event_drops_its_metrics_and_a_metric_its_events(self):
        screen = self.open_threads(self.workload(), "-e", "faults", "-m", "a=faults", "-m", "b=cs", width=140)
        screen.click_on("faults")
        screen.keys("x")
        screen.expect(r"dropped faults(:u)?/s, and with it a")
        screen.expect(r"TID.*/BLOCK +b +cs/s +MOSTLY IN +HISTORY")
        screen.keys("Right", "Right", "Right", "Right", "x")
        screen.expect(r"TID.*/BLOCK +MOSTLY IN +HISTORY")
        screen.quit()

    def test_an_event_dropped_from_a_started_command_leaves_no_counter(self):
        screen = self.open("-e", "faults", "--", "sleep", "600")
        screen.expect(r"\d+ sleep ")
        self.end_later(children_of(screen.program_id())[0])
        self.assertEqual(6, screen.counters())  # With a clock each: for the thread, the process and the tree.
        screen.click_on("faults")
        screen.keys("x")
        screen.until(lambda: screen.counters() == 3, "only the clocks")

    def test_s_and_enter_go_round_the_sets_that_work(self):
        screen = self.open_threads(self.workload())
        seen = ["overview"]
        while len(seen) == 1 or seen[-1] != "overview":
            screen.keys("s", "Enter")
            seen.append(screen.expect(rf"\A.*set: (?!{seen[-1]})(\w+)")[1])
        self.assertLessEqual({"memory", "sched"}, set(seen))
        screen.quit()

    def test_unit_masks_and_modifiers_of_another_cpu(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "libpfm4 has the x86 tables only on x86")
        screen = self.open("events", "nhm", "l2_rqsts", "-p", self.workload().pid)
        screen.expect(r"search: nhm l2_rqsts_ +0 found(.*\n)+ Nothing matches")
        screen.keys("F3")
        screen.expect(r"found in [12]\d{4} events")
        screen.keys("F4")
        screen.type("nhm\r")
        screen.expect(r"search nhm: .* in 93 events")
        screen.expect_selected(r"L2_RQSTS:MISS +nhm +no ")
        screen.keys("Right", "Space")
        screen.expect(r"^ \[ \] MISS +unit mask")
        screen.click_on("[ ] IFETCH_HIT")
        screen.keys("Space")
        screen.expect(r"nhm::L2_RQSTS:IFETCH_HIT +encoding: .*1024$")
        screen.keys("End")
        for _ in range(5):
            screen.keys("Up")
        screen.expect_selected(r"\[ \] c= ")
        screen.type("12")
        screen.expect(r"nhm::L2_RQSTS:IFETCH_HIT:c=12 +encoding: .* 0xc\w\w1024$")
        screen.keys("Enter")
        screen.expect("cannot count nhm::L2_RQSTS:IFETCH_HIT:c=12: it is in the table of another")
        screen.keys("F10")
        screen.expect_exit()

    def test_a_modifier_ticked_in_the_catalog_applies(self):
        work = self.workload()
        screen = self.open_threads(work, "-e", "cs")
        screen.keys("e")
        screen.type("major")
        screen.keys("Right", "Space")
        screen.expect("major-faults:u +encoding: type 1, config 0x6, user mode only")
        screen.keys("Enter")
        screen.expect(r"TID.* major-faults:u/s")
        screen.quit()


@variants(root=False)
class Saving(Opens):
    def test_w_saves_the_set_up_and_keeps_what_the_user_wrote(self):
        written = "\ufeff# Mine\r\n[defaults]\r\n  interval = 100ms ; fast\r\n[set mine]\r\nevents = cs,faults".encode()
        real, link = self.folder / "real.ini", self.folder / "config.ini"
        real.write_bytes(written)
        real.chmod(0o666)
        link.symlink_to(real)
        work = self.workload()
        screen = self.open_threads(work, "--config", link, width=140)
        screen.answer("s", "mine")
        screen.expect(r"TID.* cs/s")
        screen.click_on("cs/s")
        screen.keys("x")
        screen.answer("e", "{minor-faults,major-faults}")
        screen.answer("=", "x as X! = {software/config=5,period=1/u} / 2")
        screen.expect(r"TID.* X!")
        screen.keys("i", "W")
        screen.expect("saved the set-up in")
        first = real.read_bytes()
        self.assertTrue(first.startswith(written + b"\r\n") and link.is_symlink(), first)
        self.assertEqual((0o666, first.count(b"\n")), (real.stat().st_mode & 0o777, first.count(b"\r\n")))
        real.write_bytes(first[:-2] + b" # Later\r\n[set other]\r\nevents = cs\r\n")
        screen.keys("i", "W", "C-l")
        screen.until(lambda: b"hide-idle" not in real.read_bytes(), "the second save")
        self.assertEqual(first.replace(b"hide-idle = yes\r\n", b"") + b"# Later\r\n[set other]\r\nevents = cs\r\n",
                         real.read_bytes())
        screen.quit()
        process = self.run_json("--config", link, "-n", "1", "-p", work.pid).one("process")
        self.assertEqual((["faults", "minor-faults", "major-faults", "software/config=5,period=1/u"], ["x"]),
                         (list(process["counts"]), list(process["metrics"])))

    def test_what_w_saved_follows_later_defaults_and_hides_nothing_from_scripts(self):
        path = self.folder / "config.ini"
        path.write_text("[defaults]\nset = mine\nevents = faults, cs\n[set mine]\nevents = dummy\n")
        path.chmod(0o666)
        work = self.workload()
        screen = self.open_threads(work, "--config", path, width=90)
        screen.click_on("cs/s")
        screen.keys("x")
        screen.answer("e", "major")
        screen.keys("i", "W")
        screen.expect("saved the set-up")
        screen.quit()
        path.write_text(path.read_text().replace("faults, cs", "faults, cs, cpu-clock") + "set = renamed\n")
        records = self.run_json("--config", path, "--duration", "10ms", "-p", work.pid)
        self.assertEqual(["dummy", "faults", "cpu-clock", "major-faults"], list(records.one("process")["counts"]))
        self.assertIn("there is no set 'renamed'", records.notices())
        screen = self.open("--config", path, "-p", work.pid)
        screen.expect("idle hidden")
        screen.answer("e", "cs as #1")
        screen.keys("W")
        screen.expect("nothing was saved")
        screen.quit()

    def test_w_creates_the_config_and_never_replaces_one_that_it_cannot_read(self):
        self.env["HOME"] = str(self.folder)
        path = self.folder / ".config/pfmtop/config.ini"
        screen = self.open_threads(self.workload(), "-e", "faults")
        screen.keys("W")
        screen.expect("saved the set-up in")
        self.assertRegex(path.read_text(), r"\A\[saved\]\n#.*\nset =\nevents = faults\ninterval = 0.1s\n\Z")
        path.write_text("half an edit")
        screen.keys("W")
        screen.expect(r"nothing was saved: .*\s*.*:1: ")
        self.assertEqual(["half an edit"], [file.read_text() for file in path.parent.iterdir()])
        screen.quit()
