"""The sample buffers of a profile: the --on-full policies, lost samples, and locked memory."""
import contextlib
import ctypes
import os
import re
from pathlib import Path

from harness import alone, children_of, thread_named, variants, wait_for_poll
from profile_helpers import Profiles, fields, hottest

EVERY_FAULT = ("-e", "faults", "-c", 1)
OTHER_KERNEL = """#define _GNU_SOURCE
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>
int uname(struct utsname *system) { syscall(SYS_uname, system); strcpy(system->release, RELEASE); return 0; }
"""


@contextlib.contextmanager
def held(tid):
    """Stops one thread, as a file system that does not answer would."""
    seize, interrupt, detach, any_child = 0x4206, 0x4207, 17, 0x40000000
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(seize, tid, None, None) == 0 and ptrace(interrupt, tid, None, None) == 0
    os.waitpid(tid, any_child)
    try:
        yield
    finally:
        ptrace(detach, tid, None, None)


@variants()
class Policies(Profiles):
    def restart_until(self, restarts, command, *arguments):
        """Four threads work until their one-page buffers have been restarted this often."""
        work = self.workload()
        names = [f"t{n}" for n in range(4)]
        for name in names:
            work.warm_thread(name)
        for rounds in (2 ** n for n in range(3, 12)):
            monitor = self.monitor("profile", "-p", work.pid, "--on-full", "restart", "--buffer", "4K", "--entries", 5,
                                   "--stacks", "none", "--by", "thread", *arguments)
            for _ in range(rounds):
                work(f"each {command}")
            records = monitor.stop()
            summary = records.one("profile")
            self.assertEqual((5, 5, 0, 0, 4096), fields(records, "smallest_batch", "largest_batch", "lost",
                                                        "overshoot", "buffer_bytes"))
            self.assertIn(summary["samples"] - 5 * summary["restarts"], range(5 * 5 + 1))  # Each thread's last batch.
            self.assertGreaterEqual(summary["notifications"], summary["restarts"])
            self.assertGreater(summary["stopped_ns"], 0)
            # How many restarts fit in the work depends on when we get a CPU.
            if summary["restarts"] >= restarts:
                break
        self.assertGreaterEqual(summary["restarts"], restarts)
        for name in names:
            self.assertGreater(records.one("profile_row", name=name)["self"], 5 * 32)

    def test_ten_thousand_restarts_of_one_page_each_with_exactly_its_entries(self):
        self.restart_until(10_000, "touch 2000", *EVERY_FAULT)

    def test_restarts_on_the_clock(self):
        self.restart_until(500, "spin 30", "-c", 200_000)

    def test_stop_keeps_the_first_batch_of_each_thread_and_the_target_runs_on(self):
        records = self.profile("--on-full", "stop", "--entries", 20, "--follow", "exact", "--by", "thread", "--",
                               self.hot, "together", 300, 3)
        self.assertEqual([20] * 3, [row["self"] for row in records.of("profile_row", name="sorter")])
        self.assertEqual((0, 0, 20), fields(records, "restarts", "lost", "entries"))
        self.assertGreater(records.one("profile")["stopped_ns"], 3 * 200e6)
        self.assertGreater(records.one("profile")["missed_pct"], 80)

    def test_each_thread_counts_as_stopped_during_the_budget_s_pauses(self):
        records = self.profile("--on-full", "stop", "--entries", 20, "--follow", "exact", "--budget", 0.01, "--",
                               self.hot, "together", 100, 12)
        # Each thread runs for 100 ms, of which a batch covers 20.
        self.assertGreater(records.one("profile")["stopped_ns"], 12 * 60e6)

    def away_for_many_faults(self, *arguments):
        work = self.workload()
        work.warm_thread("toucher")
        monitor = self.monitor("profile", "-t", work("on toucher tid"), *EVERY_FAULT, "--buffer", "4K", "--stacks",
                               "none", *arguments)
        monitor.suspend()
        work("on toucher touch 5000")
        monitor.resume()
        return monitor.stop()

    def test_drain_counts_each_sample_that_a_full_buffer_loses(self):
        records = self.away_for_many_faults()
        samples, lost = fields(records, "samples", "lost")
        self.assertEqual(5000, samples + lost)
        self.assertGreater(lost, 4800)
        self.assertIn(f"{lost} samples were lost to a full buffer; ", records.notices())

    def test_restart_loses_nothing_however_long_we_are_away(self):
        self.assertEqual((50, 0), fields(self.away_for_many_faults("--on-full", "restart", "--entries", 50),
                                         "samples", "lost"))

    def test_the_target_survives_our_death_with_a_stopped_buffer(self):
        work = self.workload()
        monitor = self.monitor("profile", "-p", work.pid, "--on-full", "stop", "--entries", 2)
        work("spin 50")
        monitor.process.kill()
        monitor.process.wait()
        work("spin 50")
        self.assertEqual(0, work.finish())


@variants(root=False, sanitized=False)
class KernelsThatHang(Profiles):
    def run_on(self, release, *arguments):
        """The records, and how often the kernel was given a limit."""
        self.need_program("strace")
        shim = self.compile("uname.so", OTHER_KERNEL, "-shared", "-fPIC", f'-DRELEASE="{release}"')
        work = self.workload()
        for rounds in (5, 20, 80):
            monitor = self.monitor("profile", "-p", work.pid, "--on-full", "restart", "--entries", 10, *arguments,
                                   wrapper=["strace", "-f", "-e", "ioctl", "-o", "calls", "-E", f"LD_PRELOAD={shim}"])
            for _ in range(rounds):
                work("do spin 40; touch 40; nap 50")
            records = monitor.stop(children_of(monitor.process.pid)[0])
            # Whether a restart fits in the work depends on when we get a CPU, and on the budget's pauses.
            if records.one("profile")["restarts"]:
                break
        self.assertGreater(records.one("profile")["restarts"], 0)
        return records, (self.folder / "calls").read_text().count("PERF_EVENT_IOC_REFRESH")

    def test_a_clock_never_gets_a_limit_there(self):
        for release in ("6.16.0", "6.17.12+deb14-amd64", "6.17-rc1"):
            with self.subTest(release):
                records, limits = self.run_on(release)
                self.assertEqual(0, limits)
                self.assertIn("Linux 6.16 and 6.17 can hang", records.notices())
                summary = records.one("profile")
                self.assertGreaterEqual(summary["smallest_batch"], 10)
                self.assertGreaterEqual(summary["overshoot"], summary["largest_batch"] - 10)

    def test_other_events_and_other_kernels_do(self):
        # Each window of the budget would open the event anew, with a limit that is no restart.
        for release, arguments in (("6.17.1", EVERY_FAULT), ("6.1.170", ("--budget", "off"))):
            with self.subTest(release):
                records, limits = self.run_on(release, *arguments)
                self.assertEqual((10, limits - 1), fields(records, "largest_batch", "restarts"))
                self.assertNotIn("can hang", records.notices())


@alone  # They use up the user's locked memory.
@variants(root=False)
class LockedMemory(Profiles):
    def test_a_crowd_shares_it_and_the_one_thread_that_works_is_sampled(self):
        self.need_counters()
        work = self.waiting(self.hot, "crowd", 3000, 1000)
        self.go(work)
        self.assertEqual(b"ready\n", work.stdout.readline())
        monitor = self.monitor("profile", "-p", work.pid, "-d", "250ms", wrapper=["prlimit", "--memlock=1048576"])
        self.go(work)
        records = monitor.wait()
        self.assertEqual("sixty", hottest(records)["name"])
        threads, sampled = fields(records, "threads", "threads_sampled")
        self.assertTrue(0 < sampled < threads == 1002)
        self.assertRegex(records.notices(), r"some threads are not sampled: .*; .*ulimit -l")

    def test_a_buffer_that_cannot_be_locked_is_refused(self):
        self.need_counters()
        done = self.run_pfmtop("profile", "--buffer", "256M", "--", "touch", "ran", wrapper=["prlimit", "--memlock=0"])
        self.assertRefused(done, 1, "ulimit -l")
        self.assertFalse((self.folder / "ran").exists())


@alone
@variants(user=False, sanitized=False)
class FallingBehind(Profiles):
    def test_memory_stays_bounded_and_every_drop_is_counted(self):
        work = self.workload()
        work.warm_thread("toucher")
        monitor = self.monitor("profile", "-t", work("on toucher tid"), *EVERY_FAULT, "--stacks", "dwarf")
        pid = monitor.process.pid
        wait_for_poll(pid, "pfmtop-analyse")

        def memory_kib(field):
            return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])

        def touch():
            work("on toucher do touch 200; nap 1")
        turns, nearly_full_kib = 0, memory_kib("RssAnon") + (40 << 10)
        with held(thread_named(pid, "pfmtop-analyse")):
            while memory_kib("RssAnon") < nearly_full_kib and turns < 5000:
                touch()
                turns += 1
            for _ in range(turns):
                touch()
            peak_kib = memory_kib("VmHWM")
        records = monitor.stop()
        samples, lost, dropped = fields(records, "samples", "lost", "dropped")
        self.assertEqual(2 * turns * 200, samples + lost)
        self.assertTrue(0 < dropped <= lost)
        self.assertLess(peak_kib, 90 << 10)
        self.assertIn(f"{dropped} samples were dropped", records.notices())
