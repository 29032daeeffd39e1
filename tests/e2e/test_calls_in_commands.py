"""`pfmtop calls` on a started command: no call is missed at its start, and ptrace does not disturb it."""
import os
import signal
import subprocess
import time

from harness import EXPECTED_SKIP, NOBODY, PATIENCE, Records, children_of, state_of, variants, wait_until
from call_helpers import Probes
from test_old_kernel import OldKernel

LATE = "may be missing"
UNTRACED = r"""#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>
__attribute__((noipa)) void work(void) { __asm__(""); }
__attribute__((constructor)) static void early(void) { work(); }
int main(void) {
    struct epoll_event event;
    char line[256];
    long tracer = -1;
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        sscanf(line, "TracerPid: %ld", &tracer);
    if (fork() == 0) { usleep(20000); work(); _exit(0); }
    printf("tracer %ld, user %d, epoll %d\n", tracer, geteuid(), epoll_wait(epoll_create1(0), &event, 1, 200));
}
"""


@variants()
class FirstCalls(OldKernel):
    def test_the_shortest_threads_and_children_are_measured(self):
        for version in ((99, 0), (6, 1)):
            with self.subTest(version):
                records = self.calls("tiny", "--", self.called, "brief", 100, wrapper=self.linux(*version))
                self.assertTotal(records, entries=200, measured=200, threads=201, threads_probed=201, probed_share=1)
                self.assertEqual(200, len(records.of("call_total", name="called", entries=1)))
                self.assertNotIn(LATE, records.notices())

    def test_a_call_that_changes_cpus_has_all_its_counts(self):
        cpus = len(os.sched_getaffinity(0))
        for version in ((99, 0), (6, 1)):
            with self.subTest(version):
                calls = self.calls("wander", "--", self.called, "wander", 40, wrapper=self.linux(*version)).of("call")
                self.assertEqual([cpus * n for n in range(2, 41)], [c["counts"]["page-faults"] for c in calls[1:]])
                for call in calls[1:]:
                    self.assertGreaterEqual(call["counts"]["context-switches"], cpus - 1)
                    self.assertTrue(0 < call["cpu_ns"] < call["wall_ns"] + 1e5, call)

    def test_the_program_is_reached_through_launchers(self):
        script = self.folder / "run.sh"
        script.write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\nnice timeout 60 {self.called} brief 5\n')
        script.chmod(0o755)
        records = self.calls("tiny", "--", "env", script)
        self.assertTotal(records, measured=10)
        self.assertNotIn(LATE, records.notices())

    def test_what_the_kernel_cannot_show_is_said(self):
        self.assertRegex(self.calls("tiny", "--", self.called, "multiply", 5).notices(),
                         f"programs .*{LATE}.*--follow exact")
        self.assertRegex(self.calls("tiny", "--", self.called, "brief", 5, wrapper=self.linux(5, 10)).notices(),
                         f"new threads .*{LATE}.*--follow exact")

    def test_hits_that_are_lost_while_we_are_stopped_are_counted(self):
        self.need_counters()
        monitor = self.monitor("calls", "tiny", "--summary", "--", "sh", "-c",
                               f"exec {self.called} timed >answers", stdin=subprocess.PIPE)
        answers = self.folder / "answers"
        wait_until(lambda: answers.exists() and answers.read_text())
        monitor.suspend()
        monitor.process.stdin.write(b"60000\n")
        monitor.process.stdin.close()
        wait_until(lambda: len(answers.read_text().split()) == 2)
        monitor.resume()
        total = self.balanced(monitor.wait()).one("call_total", tid=None)
        self.assertEqual((60_000, 60_000), (total["entries"], total["exits"]))


@variants(sanitized=False)
class Untraced(Probes):
    def test_no_tracer_and_no_interrupted_system_call(self):
        records = self.calls("work", "--", self.compile("untraced", UNTRACED, "-O2"))
        self.assertRegex(self.printed, r"\Atracer 0, user \d+, epoll 0\n")
        self.assertTotal(records, measured=2)

    def test_a_command_makes_threads_and_children_while_we_are_stopped(self):
        self.need_counters()
        monitor = self.monitor("calls", "tiny", "--", "sh", "-c", f"exec {self.called} brief 20 >ready",
                               stdin=subprocess.PIPE, env={**self.env, "CALLED_WAITS": "1"})
        wait_until(lambda: (self.folder / "ready").exists() and (self.folder / "ready").read_text())
        command, = children_of(monitor.process.pid)
        monitor.suspend()
        self.go(monitor.process)
        wait_until(lambda: state_of(command) == "Z")
        monitor.resume()
        self.assertTotal(self.balanced(monitor.wait()), measured=40)

    def test_a_shell_that_waits_only_for_us_is_still_followed(self):
        self.need_counters()
        process = self.spawn([*self.as_user, self.pfmtop, "--format", "json", "calls", "tiny", "--", "sh", "-c",
                              f"kill -STOP $PPID; exec {self.called} repeat 5"])
        wait_until(lambda: state_of(process.pid) == "T")
        time.sleep(0.6)  # Longer than a launcher may sleep.
        process.send_signal(signal.SIGCONT)
        self.assertTotal(Records.parse(process.communicate(timeout=PATIENCE)[0]), measured=5)

    def test_a_shell_that_goes_on_is_let_go(self):
        script = "until grep -q 'TracerPid:.0$' /proc/$$/status; do sleep 0.3; done; echo free"
        self.assertIn("it is not in", self.refusal("nowhere", "--", "sh", "-c", script))


@variants(root=False, sanitized=False)
class Privileged(Probes):
    def test_a_setuid_program_gains_its_privileges(self):
        self.need_root()
        self.need_counters()
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest(EXPECTED_SKIP + "the temporary folder is mounted nosuid")
        program = self.compile("untraced", UNTRACED, "-O2")
        os.chown(program, NOBODY - 1, NOBODY - 1)
        os.chmod(program, 0o4755)
        script = self.folder / "script"
        script.write_text(f"#! {program}\n")
        script.chmod(0o755)
        for command in ([program], ["sh", "-c", "./untraced; true"], [script]):
            with self.subTest(command):
                self.assertIn(f"tracer 0, user {NOBODY - 1},", self.run_pfmtop("calls", "work", "--", *command).stdout)


@variants(user=False, sanitized=False)
class TimeNamespace(Probes):
    def test_calls_and_slices_have_the_right_time(self):
        shifted = ["unshare", "--time", "--monotonic", "100000", "--fork"]
        if self.execute([*shifted, "true"]).returncode:
            self.skipTest(EXPECTED_SKIP + "there are no time namespaces")
        for arguments in (("calls", "touch"), ("calls", "touch", "--follow", "exact"), ("--every", "faults=50")):
            with self.subTest(arguments):
                began = time.time()
                records = self.run_json(*arguments, "--", self.called, "touch", 200, 1, wrapper=shifted)
                rows = records.of("call") + records.of("slice")
                self.assertTrue(rows)
                for row in rows:
                    self.assertTrue(began - 1 < row["time"] < time.time() + 1 and row["wall_ns"] > 0, row)
