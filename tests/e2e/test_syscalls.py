"""The table of system calls by name."""
import csv
import os
import platform
import re

from harness import read_if_there, threads_of, variants, wait_until
from profile_helpers import Profiles
from test_screen import Opens

# Each turn makes two calls that succeed and one that fails. It works in itself, in a thread and in a child.
PROGRAM = """
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
static void *work(void *turns)
{
    for (long i = 0; i < (long)turns; i++)
        syscall(SYS_getppid), syscall(SYS_getuid), syscall(SYS_fchdir, -1);
    return NULL;
}
int main(int argc, char **argv)
{
    void *turns = (void *)atol(argv[1]);
    pthread_t thread;
    work(turns);
    if (argc > 2)
        return 0;
    pthread_create(&thread, NULL, work, turns), pthread_join(thread, NULL);
    if (fork() == 0)
        work(turns), _exit(0);
    wait(NULL);
}
"""
PROGRAM_32 = """
void _start(void) { __asm__("mov $20, %eax; int $0x80; mov $1, %eax; xor %ebx, %ebx; int $0x80"); }
"""


def priority_of(tid):
    try:
        return os.getpriority(os.PRIO_PROCESS, tid)
    except ProcessLookupError:
        return None


def totals(records):
    return {record["name"]: (record["calls"], record["errors"]) for record in records.of("syscall_total")}


@variants(user=False)
class Syscalls(Opens, Profiles):
    def setUp(self):
        super().setUp()
        self.mount_tracefs()

    def test_counts_are_exact_in_every_format_and_in_a_replay(self):
        program = self.compile("program", PROGRAM, "-pthread")
        records = self.run_json("syscalls", "--budget", "off", "--record", "run.db", "--", program, 100)
        found = totals(records)
        self.assertEqual([(300, 0), (300, 0), (300, 300)], [found[name] for name in ("getppid", "getuid", "fchdir")])
        self.assertEqual(2, sum(calls - errors for name, (calls, errors) in found.items() if "clone" in name))
        records.one("syscall_total", name="fchdir", errors_by_name={"EBADF": 300})
        self.assertEqual(300, sum(record["calls"] for record in records.of("syscall", name="getuid")))
        self.assertEqual(records.of("syscall_total"), self.run_json("replay", "run.db").of("syscall_total"))
        rows = csv.DictReader(self.run_pfmtop("replay", "run.db", "--summary", "--format", "csv").stdout.splitlines())
        self.assertEqual(found, {row["name"]: (int(row["calls"]), int(row["errors"])) for row in rows})
        self.assertRegex(self.run_pfmtop("replay", "run.db").stdout, r"\nfchdir .* >?300 +>?300 +EBADF\n")

    def test_a_real_program_agrees_with_strace(self):
        self.need_program("strace")
        command = ["ls", "-lR", "/usr/include/linux"]
        found = totals(self.run_json("syscalls", "--budget", "off", "--", *command))
        table = [line.split() for line in self.execute(["strace", "-c", *command]).stderr.splitlines()[2:-2]]
        expected = {words[-1]: (int(words[3]), int(words[4]) if len(words) == 6 else 0) for words in table}
        for name in ("execve", "getdents64", "statx", "write"):
            self.assertEqual(expected[name], found[name], name)
        self.assertEqual(set(expected), set(found))

    def test_later_threads_and_children_of_a_running_process_count(self):
        work = self.workload()
        monitor = self.monitor("syscalls", "--budget", "off", "-d", "50ms", "-p", work.pid)
        self.spawn([self.workload_path, "call 999"]).wait()
        wait_until(lambda: (work("nap 5"), monitor.has_unread("syscall"))[1])
        work("on other call 200")
        work("children 3 call 50")
        self.assertEqual((350, 0), totals(monitor.stop())["getppid"])

    def test_a_tight_loop_is_counted_in_windows_and_scaled(self):
        turns = 1_000_000
        program = self.compile("program", PROGRAM, "-pthread")
        records = self.run_json("syscalls", "--summary", "--budget", "5", "--", program, turns, "alone")
        # On a machine so busy that pfmtop falls behind, the counts are declared to be lower bounds.
        least = 0 if re.search("lower bounds|faster than pfmtop", records.notices()) else turns / 3
        for name in ("getppid", "getuid", "fchdir"):
            total = records.one("syscall_total", name=name)
            self.assertIn("calls", total["estimated"])
            self.assertLess(total["coverage"], 0.5)
            self.assertTrue(least < total["calls"] < 2 * turns, total)
        self.assertIn("sampled in windows", records.notices())

    def test_only_the_thread_that_keeps_the_budget_goes_ahead_and_only_while_it_counts(self):
        work = self.workload()
        screen = self.open("-p", work.pid)
        screen.expect_selected(rf"{work.pid} ")
        ours, usual = screen.program_id(), os.getpriority(os.PRIO_PROCESS, 0)

        def raised():
            return [read_if_there(f"/proc/{ours}/task/{tid}/comm") for tid in threads_of(ours)
                    if priority_of(tid) not in (usual, None)]
        screen.keys("S")
        wait_until(lambda: raised() == ["pfmtop-collect\n"])
        screen.keys("Escape")
        wait_until(lambda: raised() == [])
        screen.quit()

    def test_a_32_bit_program_s_calls_get_no_wrong_names(self):
        if platform.machine() != "x86_64":
            self.skipTest("the program is for x86")
        program = self.compile("program", PROGRAM_32, "-m32", "-static", "-nostdlib")
        if self.execute(["sh", "-c", program]).returncode:
            self.skipTest("this kernel runs no 32-bit programs")
        records = self.run_json("syscalls", "--", program)
        self.assertEqual({"32-bit #11": (1, 0), "32-bit #20": (1, 0)}, totals(records))
        self.assertIn("no names for the calls of 32-bit programs", records.notices())

    def test_the_key_shows_the_selection_s_calls_now_and_in_the_past(self):
        work = self.workload()
        screen = self.open("--budget", "off", "--record", "run.db", "-p", work.pid)
        screen.expect_selected(rf"{work.pid} ")
        screen.keys("S")
        screen.expect("No system call has returned|SYSTEM CALL")
        work("call 123")
        screen.expect(r"getppid +0 +0 +123 +0")
        screen.answer("g", "start")
        screen.expect("System calls were not being counted at this time")
        screen.quit()
        self.assertEqual((123, 0), totals(self.run_json("replay", "run.db", "--view", "syscalls"))["getppid"])


@variants(root=False)
class Refusals:
    def test_an_ordinary_user_is_told_what_is_missing(self):
        self.mount_tracefs()
        self.assertRefused(self.run_pfmtop("syscalls", "--", "true"), 1, "cannot count system calls", "run as root")
        self.assertRefused(self.run_pfmtop("syscalls", "-C", "all"), 2, "leave out -C")
