"""Things that go wrong around a run: a killed target, low limits, a stopped pfmtop, a hung thread, odd settings."""
import contextlib
import ctypes
import os
import random
import re
import subprocess
import time

import debian_packages
from harness import BUILD, PATIENCE, Records, programs, state_of, thread_named, variants, wait_until
from call_helpers import Probes
from recording_helpers import Recordings
from test_profile_screen import SOME_SAMPLES, OpensProfile

KINDS = (["-H"], ["profile"], ["calls", "touch"], ["--every", "faults=50"])
TOO_SHORT = "the run ended while its symbols were being read"
TARGET_GONE = f"{TOO_SHORT}|has exited|there is no (process|task)|no process was there for long enough"
REFUSAL = r"pfmtop: [^\n]+; [^\n]+\n\Z"


@variants()
class AnyMoment(Probes, Recordings):
    def assertEndsWell(self, process, causes):
        """
        The run gave a whole report, which its recording repeats, or was refused for one of `causes`, a pattern.
        Returns whether it gave a report.
        """
        output, errors = process.communicate(timeout=PATIENCE)
        if process.returncode:
            self.assertEqual(1, process.returncode, errors)
            self.assertRegex(errors, REFUSAL)
            self.assertRegex(errors.splitlines()[-1], causes)
            return False
        records = Records.parse(output)
        self.assertEqual("end", records[-1]["type"])
        self.assertEqual(records, self.replayed())
        for record in records.of("thread"):
            self.assertLessEqual(record["cpu_pct"] or 0, 100, record)
        return True

    def start(self, *arguments, wrapper=()):
        self.need_counters()
        self.file.unlink(missing_ok=True)
        return self.spawn([*self.as_user, *wrapper, self.pfmtop, "--format", "json", "--record", self.file, "-d",
                           "10ms",
                           *arguments], stderr=subprocess.PIPE, text=True)

    def test_the_target_is_killed_or_executes_another_program(self):
        chance = random.Random(int(os.environ.get("SEED", 1)))
        for kind in KINDS * 3:
            work = self.workload()
            work("start a churn 100000")
            process = self.start(*kind, "-p", work.pid)
            for _ in range(chance.randrange(3)):
                time.sleep(chance.expovariate(30))
                self.assertEqual(0, work(chance.choice(["exec", "on b exec"])))
                work("on c touch 100")
            time.sleep(chance.expovariate(30))
            work.process.kill()
            work.process.wait()
            self.assertEndsWell(process, TARGET_GONE)

    def test_the_target_is_killed_once_it_is_measured(self):
        self.need_counters()
        for kind in KINDS:
            work = self.workload()
            work("start a churn 100000")
            self.file.unlink(missing_ok=True)
            monitor = self.monitor(*kind, "--record", self.file, "-d", "10ms", "-p", work.pid)
            self.await_intervals(1)
            if first_record := {"calls": "probe", "--every": "slice"}.get(kind[0]):
                monitor.until(lambda record: record["type"] == first_record)
            work.process.kill()
            work.process.wait()
            self.assertEqual((monitor.wait(), 0), (self.replayed(), monitor.process.returncode))

    def test_any_limit_on_descriptors_or_locked_memory(self):
        work = self.workload()
        work("sleepers 5")
        chance = random.Random(int(os.environ.get("SEED", 1)))
        for limit in range(5 + 4 * self.sanitized, 36):
            limits = ["prlimit", f"--nofile={limit}", f"--memlock={chance.choice([0, 65536])}"]
            self.assertEndsWell(self.start(*chance.choice(KINDS), "-n", 2, "-p", work.pid, wrapper=limits),
                                f"ulimit -H?[nl]|{TOO_SHORT}")
        for kind in KINDS:
            monitor = self.monitor(*kind, "-p", work.pid, wrapper=["prlimit", "--nofile=200"])
            if kind[0] == "calls":
                monitor.until(lambda record: record["type"] == "probe")
            monitor.stop()
        self.assertEqual(0, work("touch 1"))

    def test_a_lack_of_descriptors_is_named_as_the_cause(self):
        work = self.workload()
        statuses = set()
        for limit in (*range(6 + 4 * self.sanitized, 22), 40):
            done = self.run_pfmtop("-n", 1, "-d", "10ms", "-p", work.pid, wrapper=["prlimit", f"--nofile={limit}"])
            statuses.add(done.returncode)
            if done.returncode:
                self.assertRefused(done, 1, "open files", "ulimit -n")
            else:
                self.assertRegex(done.stdout, rf"{work.pid} .* S ")
        self.assertEqual({0, 1}, statuses)

    def test_perf_event_open_is_refused(self):
        work = self.workload()
        for kind in KINDS:
            process = self.start(*kind, "-n", 2 if kind == ["-H"] else 2000, "-p", work.pid,
                                 wrapper=[programs() / "refuse", "perf_event_open"])
            self.assertEqual(kind == ["-H"], self.assertEndsWell(process, "seccomp"))


@variants(user=False, sanitized=False)
class Stopped(Probes, Recordings):
    def test_for_ten_seconds_the_targets_run_on_and_the_figures_say_what_was_missed(self):
        works = [self.workload() for _ in range(3)]
        tids = [work.warm_thread("a") for work in works]
        counts = self.monitor("-H", "-d", "50ms", "-p", works[0].pid, "--record", self.file)
        profile = self.monitor("profile", "-e", "faults", "-c", 1, "--buffer", "16K", "--stacks", "none", "-t", tids[1])
        calls = self.attach(works[2], "touch")
        for monitor in (counts, profile, calls):
            monitor.suspend()
        for _ in range(100):
            self.assertEqual([0, 0, 0], [work("on a do touch 50; sleep 34") for work in works])
        for monitor in (counts, profile, calls):
            monitor.resume()
        long = counts.until(lambda record: record.get("tid") == tids[0] and record["interval"] > 10)
        self.assertEqual(5000, long["counts"]["page-faults"])
        self.assertAlmostEqual(100, long["cpu_pct"] + long["wait_pct"] + long["blocked_pct"], delta=0.01)
        self.assertEqual(counts.stop(), self.replayed())
        summary = profile.stop().one("profile")
        self.assertEqual(5000, summary["samples"] + summary["lost"])
        self.assertIn(f"{summary['lost']} samples were lost", profile.records.notices())
        self.assertTotal(self.balanced(calls.stop()), measured=100)


@variants(sanitized=False)
class Surroundings(OpensProfile):
    @contextlib.contextmanager
    def holding(self, pid, name):
        """Stops one thread alone, as a file system that does not answer would."""
        self.need_root()
        tid = thread_named(pid, name)
        ptrace, seize, interrupt, detach = ctypes.CDLL(None).ptrace, 0x4206, 0x4207, 17
        self.assertEqual([0, 0], [ptrace(request, tid, None, None) for request in (seize, interrupt)])
        wait_until(lambda: state_of(pid, tid) == "t")
        yield
        self.assertEqual(0, ptrace(detach, tid, None, None))

    def test_the_screen_waits_neither_for_symbols_nor_for_the_disk(self):
        work = self.workload()
        work("start busy spin 0")
        screen = self.open_profile(work, "--record", "run.db")
        with self.holding(screen.program_id(), "pfmtop-analyse"), self.holding(screen.program_id(), "pfmtop-record"):
            screen.keys("z")
            screen.expect("Sampling...")
            screen.click_on("Tasks")
            work("name renamed")
            screen.expect(" renamed ")
        screen.click_on("Profile")
        screen.expect(SOME_SAMPLES)
        screen.quit()
        self.assertIn('"renamed"', self.run_pfmtop("replay", "run.db", "--format", "json", "-H").stdout)

    def test_nothing_connects_anywhere(self):
        self.need_program("strace")
        self.need_counters()
        self.env["DEBUGINFOD_URLS"] = "http://127.0.0.1:9"
        subprocess.run(["strip", "-g", "-o", self.folder / "bare", self.hot], check=True)
        work = self.spawn([*self.as_user, "./bare", "sort", 600_000])
        done = self.run_pfmtop("profile", "--function", "sixty", "-n", 1, "-d", "300ms", "-p", work.pid,
                               wrapper=["strace", "-f", "-e", "trace=socket,openat"])
        self.assertRegex(done.stderr, r'openat\(.*bare"|openat\(.*map_files|openat\(.*/proc/self/fd')
        self.assertNotIn("AF_INET", done.stderr)

    def test_a_locale_with_a_decimal_comma_changes_neither_options_nor_output(self):
        self.need_program("apt-get")
        definitions = debian_packages.unpack(BUILD / "locales", ["locales"]) / "usr/share/i18n"
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE"], check=True,
                       env={**self.env, "I18NPATH": definitions})
        self.env.update(LOCPATH=str(self.folder), LC_ALL="de_DE")
        self.assertEqual(",\n", self.execute(["locale", "decimal_point"]).stdout)
        command = ["-d", "0.5", "-m", "x=1.5", "-e", "faults", "--", "true"]
        self.assertEqual(1.5, self.run_json(*command).one("process_total")["metrics"]["x"])
        for form in ("text", "csv"):
            self.assertRegex(self.run_pfmtop("--format", form, *command).stdout, r"[ ,]1\.50?[ ,]")

    def test_a_cpu_that_libpfm_does_not_know(self):
        self.need_counters()
        self.env["LIBPFM_FORCE_PMU"] = "no-such-model"
        records = self.run_json("-e", "minor-faults,software/config=2/", "--", self.workload_path, "touch 500")
        counts = records.one("process_total")["counts"]
        self.assertGreater(counts["minor-faults"], 500)
        self.assertAlmostEqual(counts["minor-faults"], counts["software/config=2/"], delta=60)

    def test_colours_suit_a_light_theme_and_a_dark_one(self):
        screen = self.open_profile(self.busy())
        styles = set()
        for key, text in (("f", r"\[compare"), ("BTab BTab BTab", "PID"), ("Enter", "TID"), ("[", "THE PAST"),
                          ("Space", r"\A(?![\s\S]*THE PAST)"), ("e", "EVENT")):
            screen.keys(*key.split())
            screen.expect(text)
            self.assertNotRegex(screen.styled(), r"\x1b\[3[26]m\[?[a-z_]{4,}\b(?! \d)")  # No name in a pale colour.
            is_reversed = False
            for code in ";".join(re.findall(r"\x1b\[([\d;]*)m", screen.styled())).split(";"):
                is_reversed = code == "7" or (is_reversed and code not in ("", "0"))
                # In reverse video, the code of a background colours the text, and the other way round.
                is_swapped = is_reversed and re.fullmatch("[34][0-7]", code)
                styles.add({"3": "4", "4": "3"}[code[0]] + code[1] if is_swapped else code)
        colours = {int(code) for code in styles if code and int(code) >= 30} - {39, 49}
        self.assertLessEqual({32, 35}, colours)
        self.assertLessEqual(colours, {31, 32, 35, 36})  # No background, and no black, white, yellow or blue.
