"""Known answers while perf_event_open refuses what an older kernel does not know."""
import re
from pathlib import Path

from harness import Records, state_of, variants, wait_for_poll, wait_until
from call_helpers import Probes

OLD_KERNEL = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#define BEFORE(major, minor) (MAJOR * 100 + MINOR < (major) * 100 + (minor))

static long (*real)(long, ...);

__attribute__((constructor)) static void start(void)
{
    real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    unsetenv("LD_PRELOAD");
}

static int is_too_new(const struct perf_event_attr *event)
{
    return (BEFORE(6, 12) && event->inherit && (event->sample_type & PERF_SAMPLE_READ)) ||
           (BEFORE(6, 0) && event->read_format >> 4) ||
           (BEFORE(5, 13) && (event->inherit_thread || event->remove_on_exec || event->sigtrap)) ||
           (BEFORE(5, 12) && event->build_id) || (BEFORE(5, 11) && event->sample_type >> 22) ||
           (BEFORE(4, 8) && event->sample_max_stack) || (BEFORE(4, 1) && event->use_clockid);
}

long syscall(long number, ...)
{
    long words[6];
    va_list arguments;

    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open && is_too_new((void *)words[0])) {
        errno = EINVAL;
        return -1;
    }
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int uname(struct utsname *system)
{
    long result = real(SYS_uname, system);

    sprintf(system->release, "%d.%d.0-old", MAJOR, MINOR);
    return (int)result;
}
"""
# Once a function is found in the program itself, pfmtop looks again only if it learns of an exec.
CALLER = """#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

void tiny(void) {}

int main(int argc, char **argv)
{
    for (long calls; puts("ready"), fflush(stdout), scanf("%ld", &calls) == 1;) {
        for (long i = 0; i < calls; i++)
            tiny();
        for (int i = 0; calls == 0 && i < 64; i++)  /* These small records take the last room in a full buffer. */
            prctl(PR_SET_NAME, "leaving");
        if (calls == 0)
            execv(argv[0], argv);
    }
}
"""
EXEC = 0
EVENTS = ("-e", "page-faults,task-clock")
MANY_EVENTS = ",".join(f"{name}{scope}" for scope in ("", ":u") for name in
                       ("page-faults", "minor-faults", "major-faults", "alignment-faults", "emulation-faults"))
SMALL_BUFFER = ("--buffer", "4K", "--stacks", "none")


def buffer_bytes(pid):
    """Of the largest ring that a process has mapped."""
    spans = re.findall(r"^(\w+)-(\w+) .*perf_event", Path(f"/proc/{pid}/maps").read_text(), re.M)
    return max(int(end, 16) - int(start, 16) for start, end in spans)


def ask(work, calls):
    work.stdin.write(b"%d\n" % calls)
    work.stdin.flush()
    assert work.stdout.readline() == b"ready\n"


def await_rounds(work, monitor):
    """Makes two calls. By then pfmtop has had its one further look at the program, which would find an exec too."""
    for _ in range(2):
        ask(work, 1)
        monitor.until(lambda record: record["type"] == "call")


def await_new_probes(monitor):
    """The collector gives the notice and then places them, before it next waits."""
    monitor.until(lambda record: "first calls may be missing" in record.get("message", ""))
    wait_for_poll(monitor.process.pid, "pfmtop-collect")  # The thread that closes uprobes has that name too.


class OldKernel(Probes):
    def linux(self, major, minor):
        """The words that run pfmtop as if on that version."""
        self.need_counters()
        fake = self.compile(f"linux-{major}-{minor}.so", OLD_KERNEL, "-shared", "-fPIC", f"-DMAJOR={major}",
                            f"-DMINOR={minor}", "-ldl")
        return ["env", f"LD_PRELOAD={fake}", f"ASAN_OPTIONS={self.env['ASAN_OPTIONS']}:verify_asan_link_order=0"]


@variants(sanitized=False)
class Answers(OldKernel):
    def test_counts_are_exact_and_threads_that_were_missed_are_marked(self):
        work = self.workload()
        work("churn 2")
        tid = work.warm_thread("toucher")
        monitor = self.monitor("-H", "-d", "1h", "-p", work.pid, *EVENTS, wrapper=self.linux(5, 10))
        work("on toucher touch 777")
        monitor.suspend()
        work("churn 10")
        monitor.resume()
        records = monitor.stop()
        thread, process = records.one("thread_total", tid=tid), records.one("process_total")
        self.assertEqual((777, {}), (thread["counts"]["page-faults"], thread["coverage"]))
        # /proc has a whole only for the scope that includes the kernel.
        has_whole = records.event("page-faults")["scope"] == "user+kernel"
        self.assertAlmostEqual(777 + 1000 * has_whole, process["counts"]["page-faults"], delta=5)
        self.assertEqual(not has_whole, "page-faults" in process["coverage"])
        self.assertGreater(records.one("thread_total", tid=None)["counts"]["task-clock"], 10 * 1.9e6)
        self.assertNotIn("older than", records.notices())

    def test_calls_have_their_known_counts_in_a_command_that_calls_exec(self):
        old, exact = self.linux(5, 10), ("--follow", "exact", "--probe")
        for method in self.methods:
            with self.subTest(method):
                records = self.calls("touch", *exact, method, "--", self.called, "touch", 60, 1, wrapper=old)
                self.assertEqual([n % 50 for n in range(2, 61)],
                                 [call["counts"]["page-faults"] for call in records.of("call")[1:]])
                records = self.calls("tiny", *exact, method, "--", self.called, "exec", 25, wrapper=old)
                self.assertTotal(records, entries=50, exits=50, measured=50)

    def test_a_running_program_is_probed_anew_after_exec(self):
        old, program = self.linux(5, 10), self.compile("caller", CALLER)
        for method in self.methods:
            with self.subTest(method):
                work = self.running(program=program)
                monitor = self.attach(work, "tiny", "--probe", method, wrapper=old)
                await_rounds(work, monitor)
                ask(work, EXEC)
                await_new_probes(monitor)
                ask(work, 7)
                self.assertTotal(self.balanced(monitor.stop()), entries=9, exits=9, measured=9)


@variants(root=False)
class Losses(OldKernel):
    def overflow(self, command, *arguments):
        """No record follows the last loss."""
        work = self.workload()
        tid = work.warm_thread("busy")
        monitor = self.monitor("profile", "-t", tid, *SMALL_BUFFER, *arguments, wrapper=self.linux(5, 10))
        monitor.suspend()
        work(f"on busy {command}")
        wait_until(lambda: state_of(work.pid, tid) == "S")
        monitor.resume()
        return monitor.stop()

    def test_the_lost_samples_of_a_software_event_are_all_counted(self):
        records = self.overflow("touch 3000", "-e", "faults", "-c", 3)
        summary = records.one("profile")
        self.assertEqual(1000, summary["samples"] + summary["lost"])
        self.assertGreater(summary["lost"], 800)
        self.assertNotIn("may be lost", records.notices())

    def test_losses_that_cannot_be_counted_are_told_of(self):
        self.assertRegex(self.overflow("spin 60", "-c", 100_000).notices(), r"more samples may be lost.*; .*Linux 6\.0")

    def test_an_exec_whose_record_was_lost_is_noticed(self):
        work = self.running(program=self.compile("caller", CALLER))
        # So many events fill the buffer with few calls.
        monitor = self.attach(work, "tiny", "--probe", "breakpoint", "--budget", "off", "-e", MANY_EVENTS,
                              wrapper=self.linux(5, 10))
        await_rounds(work, monitor)
        calls = buffer_bytes(monitor.process.pid) // 300  # A call's two records take more than that.
        monitor.suspend()
        ask(work, calls)
        ask(work, EXEC)
        monitor.resume()
        await_new_probes(monitor)
        ask(work, 7)
        total = self.balanced(monitor.stop()).one("call_total", tid=None)
        self.assertEqual((2 + calls + 7,) * 2, (total["entries"], total["exits"]))
        self.assertGreater(total["lost"], 0)


@variants(root=False, sanitized=False)
class TooOld(OldKernel):
    def test_a_kernel_below_the_minimum_is_named_with_the_remedy(self):
        old = self.linux(4, 0)
        verdict = "Linux 4.0 is older than pfmtop supports; use Linux 5.10 or later"
        records = self.run_json(*EVENTS, "--", "true", wrapper=old)
        self.assertEqual(1, records.notices().count(f"some figures and names may be missing: {verdict}"))
        for command in (["profile"], ["calls", "tiny"]):
            done = self.run_pfmtop(*command, "-b", "--", self.called, "repeat", 1, wrapper=old)
            self.assertRefused(done, 1, verdict)
        findings = Records.parse(self.run_pfmtop("doctor", "--format", "json", wrapper=old).stdout)
        self.assertEqual(verdict, "{cause}; {remedy}".format(**findings.one("capability", name="kernel")))
