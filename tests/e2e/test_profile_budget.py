"""How sampling keeps to its budget, and what it sees of tasks that live for a few milliseconds."""
from subprocess import PIPE

from harness import threads_of, variants, wait_until
from profile_helpers import Profiles, fields, share


def samples_of(records, name):
    return sum(row["total"] for row in records.of("profile_row", name=name))


@variants()
class Budget(Profiles):
    def test_ping_pong_is_sampled_on_the_cpus_or_in_windows(self):
        records = self.profile("--", self.hot, "ping-pong", 700)
        scaled, missed, estimated = fields(records, "scaled", "missed_pct", "estimated")
        self.assertEqual(not self.privileged, scaled)
        self.assertEqual([scaled] * 3, [missed > 30, "self" in estimated, "sampled in windows" in records.notices()])
        if self.privileged:
            cpu_ms = int(self.printed.split()[1]) / 1e6
            self.assertGreater(sum(fields(records, "samples", "lost", "skipped")), 0.6 * cpu_ms)

    def test_a_rate_that_the_user_names_is_kept_unless_a_budget_is_named_too(self):
        named = ("-F", 997, "--buffer", "256K")  # With a size, each thread has a buffer of its own even for root.
        records = self.profile(*named, "--", self.hot, "ping-pong", 300)
        self.assertFalse(records.one("profile")["scaled"])
        self.assertGreater(records.one("end")["estimated_slowdown_pct"], 10)
        self.assertTrue(self.profile(*named, "--budget", 5, "--", self.hot, "ping-pong", 300).one("profile")["scaled"])

    def test_many_light_threads_are_judged_together(self):
        self.assertTrue(self.profile("--buffer", "8K", "--stacks", "none", "--", self.hot, "light", 1000).one(
            "profile")["scaled"])

    def test_text_marks_what_is_scaled(self):
        self.need_counters()
        # After ping-pong, the budget can take 0.4 s of CPU time to afford the next window.
        text = self.run_pfmtop("profile", "--buffer", "256K", "--", self.hot, "two-phases", 800).stdout
        self.assertRegex(text, r"scaled from windows that cover ~[\d.]+%")
        self.assertRegex(text, r"\n +~[\d.]+ +[~>][\d.]+ +\d+ +host ")


@variants(user=False)
class PrivilegedBudget(Profiles):
    def test_windows_stand_for_the_time_between_them(self):
        stacks = self.folded("--buffer", "1M", "--", self.hot, "two-phases", 1500)
        cpu_ms = 2 * int(self.printed.split()[1]) / 1e6
        self.assertWithin(cpu_ms, sum(stacks.values()), 0.3)

    def test_one_thread_that_switches_often_moves_to_the_cpus_and_its_sibling_stays_out(self):
        work = self.spawn([self.hot, "ping-pong", 600, "again"], stdin=PIPE)
        wait_until(lambda: len(threads_of(work.pid)) == 2)
        monitor = self.monitor("profile", "-t", work.pid, "--by", "thread")
        self.go(work)
        cpu_ms = int(work.stdout.readline().split()[1]) / 1e6
        records = monitor.stop()
        self.assertEqual((False, 1), fields(records, "scaled", "threads"))
        row = records.one("profile_row")
        self.assertEqual(work.pid, row["tid"])
        self.assertGreater(row["self"] + sum(fields(records, "lost", "skipped")), cpu_ms / 4)

    def test_waits_are_measured_in_windows_too(self):
        records = self.profile("--off-cpu", "--", self.hot, "ping-pong", 700)
        self.assertTrue(records.one("profile")["scaled"])
        self.assertLess(records.one("profile")["samples"], int(self.printed.split()[1]) / int(self.printed.split()[0]))

    def test_waits_of_short_lived_children(self):
        records = self.profile("--off-cpu", "--budget", "off", "--", "sh", "-c", f"{self.hot} nap 1; " * 5)
        self.assertTrue(5 * 27e6 < samples_of(records, "long_nap") <= sum(map(int, self.printed.split()[::2])))

    def test_nothing_is_kept_of_other_tasks_on_the_cpus(self):
        self.spawn([self.hot, "inline", 1000])
        records = self.profile("--", self.hot, "sort", 200)
        self.assertEqual((0, 0), (samples_of(records, "host"), samples_of(records, "innermost")))
        self.assertGreater(samples_of(records, "compare"), 100)


@variants()
class ShortLives(Profiles):
    PROCESSES = 100

    def assertSeen(self, records):
        """Each spends 3 ms in brief(). An inherited clock leaves out the last part of a period."""
        scaled, missed, lost = fields(records, "scaled", "missed_pct", "lost")
        covered = 1 - missed / 100 if scaled else 1
        self.assertGreater(samples_of(records, "brief") + lost, 1.5 * self.PROCESSES * covered)
        self.assertGreater(share(records, "sixty", module="hot"), 40)
        self.assertNotIn("ended before they could be sampled", records.notices())

    def test_of_a_command(self):
        self.assertSeen(self.profile("--", self.hot, "spawn", self.PROCESSES))

    def test_of_a_running_parent(self):
        self.need_counters()
        work = self.waiting(self.hot, "spawn", self.PROCESSES)
        monitor = self.monitor("profile", "-p", work.pid)
        self.go(work)
        self.assertSeen(monitor.wait())

    def test_of_the_whole_system(self):
        self.need_counters()
        inside = self.namespace()
        self.spawn([self.hot, "inline", 500])  # Outside it.
        work = self.waiting(self.hot, "spawn", self.PROCESSES, prefix=[*inside, *self.as_user])
        monitor, pid = self.monitor_inside(inside, "profile")
        self.go(work)
        work.wait()
        records = monitor.stop(pid)
        self.assertSeen(records)
        self.assertEqual(0, samples_of(records, "host"))

    def test_no_task_is_sampled_twice(self):
        script = f"{self.hot} sort 150; {self.hot} together 150 2 & {self.hot} inline 150; wait"
        records = self.profile("-F", 997, "--", "sh", "-c", script)
        self.assertLess(samples_of(records, "sort"), 1.25 * 450)
        self.assertLess(samples_of(records, "host"), 1.25 * 150)
        self.assertGreater(sum(fields(records, "samples", "lost", "skipped")), 0.8 * 600)

    def test_faults_of_short_lived_children(self):
        # Root's events are on the CPUs. At a frequency, their period can grow past all the faults of a child.
        period = ["-c", 10] * self.privileged
        records = self.profile("-e", "faults", *period, "--stacks", "none", "--by", "thread", "--",
                               self.hot, "spawn", 40)
        self.assertGreater(len(records.of("profile_row")), 20)

    def test_with_buffers_of_their_own_their_time_is_stated(self):
        self.need_counters()
        work = self.monitor("profile", "--buffer", "1M", "--", "sh", "-c",
                            f"read go; {self.hot} sort 300; echo >ended", stdin=PIPE)
        work.suspend()
        self.go(work.process)
        wait_until((self.folder / "ended").exists)
        work.resume()
        records = work.wait()
        self.assertGreater(records.one("profile")["missed_pct"], 90)
        self.assertIn("--follow exact", records.notices())
