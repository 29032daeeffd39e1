"""Why a call was slow: its callers, the split of its time, the places of that time, its arguments, and --during."""
import csv
import functools
import io
import re
import subprocess
from pathlib import Path

from argument_helpers import NEVER_KNOWN, PLANTED, unknown_values
from call_helpers import Probes
from harness import SOURCE, Records, variants, wait_until
from profile_helpers import share
from recording_helpers import Recordings, query
from terminal import Terminal
from test_profile_screen import OpensProfile

MS = 1e6
SLEEPS, COMPUTES, YIELDS = 21, 22, 23  # The numbers of the slow calls of a first round.
SECRET = b"password-42-of-the-stack"
SLOW_SOURCE = SOURCE / "tests/workloads/slow_calls.c"
ARGUMENTS_SOURCE = SOURCE / "tests/workloads/arguments.c"

CLASSES = """
struct Owner { long id; ~Owner(); };
struct Plain { int a, b; Plain(int a) : a(a), b(a + 1) {} };
struct Tag {};
volatile long sink;
Owner::~Owner() { sink = id; }
struct Store { long n; __attribute__((noinline)) int put(int key) { return sink = n + key; } };
__attribute__((noinline)) Owner make(int id) { return Owner{ id }; }
__attribute__((noinline)) void take(Owner owner, Tag, Plain plain, int after) { sink = owner.id + plain.b + after; }
int main(int one, char **) { Store{ one }.put(one + 1); take(make(one + 4), Tag(), Plain(one + 5), one + 7); }
"""

# Each call of descend() goes one level deeper, and only the one at level 2 sleeps itself.
RECURSION = """
#include <unistd.h>
__attribute__((noipa)) void descend(int level) {
    if (level < 3) descend(level + 1);
    if (level == 2) usleep(300000);
    __asm__ volatile("");
}
int main(void) { descend(0); return 0; }
"""

# nap() returns how long the scheduler says that it has waited for a CPU. Its wake-ups do not preempt the child.
WOKEN_LATE = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static int schedstat;
static long waited(void) {
    char text[99] = "";
    long ran, waited;
    return pread(schedstat, text, 98, 0) > 0 && sscanf(text, "%ld %ld", &ran, &waited) == 2 ? waited : 0;
}
__attribute__((noipa)) long nap(void) {
    long before = waited();
    usleep(300000);
    for (int i = 0; i < 30; i++) usleep(100);
    return waited() - before;
}
int main(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    if (fork() == 0) {
        for (usleep(280000); clock() < CLOCKS_PER_SEC / 5;);
        return 0;
    }
    schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
    nap();
    return getchar();
}
"""


def time_in(call, state, function):
    return sum(place["ns"] for place in call["places"] if place["state"] == state and function in place["stack"])


class SlowCalls(Probes):
    @functools.cached_property
    def slow(self):
        """Without frame pointers, and with the debug information that arguments need."""
        return self.compile("slow_calls", SLOW_SOURCE, "-D_GNU_SOURCE", "-O2", "-g", "-pthread")

    def assertExplained(self, records):
        sleeps, computes, yields = (records.one("call", n=n) for n in (SLEEPS, COMPUTES, YIELDS))
        for call, caller in (sleeps, "serve_commit"), (computes, "serve_export"), (yields, "serve_crowded"):
            self.assertEqual(["main", caller, "handle"], call["stack"][-3:])
            self.assertAlmostEqual(call["wall_ns"], call["cpu_ns"] + call["wait_ns"] + call["blocked_ns"],
                                   delta=0.05 * call["wall_ns"])
        self.assertGreater(sleeps["blocked_ns"], 250 * MS)
        self.assertGreater(time_in(sleeps, "blocked", "flush_log"), 250 * MS)
        self.assertEqual(["handle", "flush_log"], sleeps["places"][0]["stack"][:2])
        for call in computes, yields:
            self.assertLess(call["blocked_ns"], 0.1 * call["wall_ns"])
        self.assertGreater(yields["wait_ns"], 45 * MS)
        compress, checksum = (time_in(computes, "running", name) for name in ("compress", "checksum"))
        self.assertAlmostEqual(0.75, compress / (compress + checksum), delta=0.15)
        self.assertEqual(0, time_in(computes, "running", "between_calls"))


@variants()
class Explained(SlowCalls, Recordings):
    def test_a_command_s_calls_are_told_apart_and_replay_alike(self):
        records = self.calls("handle", "--args", "--record", self.file, "-d", "100ms", "--", self.slow, 1)
        self.assertExplained(records)
        self.assertEqual(({"request": "COMPUTES", "label": "export", "secret": SECRET.decode()}, COMPUTES),
                         tuple(map(records.one("call", n=COMPUTES).get, ("args", "result"))))
        self.assertEqual(records.of("call"),
                         Records.parse(self.run_pfmtop("replay", self.file, "--format", "json").stdout).of("call"))
        (stack, blocked_ns), = query(self.file, f"SELECT stack, blocked_ns FROM call_details WHERE n = {SLEEPS}")
        self.assertEqual(tuple(map(records.one("call", n=SLEEPS).get, ("stack", "blocked_ns"))),
                         (stack.split(";"), blocked_ns))
        table = self.run_pfmtop("replay", self.file, "--format", "csv").stdout
        row = list(csv.DictReader(io.StringIO(table), strict=True))[SLEEPS - 1]
        self.assertEqual((stack, f'request=SLEEPS, label="commit", secret="{SECRET.decode()}"', "21"),
                         (row["stack"], row["args"], row["result"]))
        self.assertRegex(self.run_pfmtop("replay", self.file, "-b", "--slower-than", "290ms").stdout,
                         r'label="commit", .*\) = 21\n +WHERE THE TIME WENT\n.* blocked  flush_log > .*\n'
                         r"(.*\n)*? +CALLED FROM\n +serve_commit +slow_calls\S*\n +main ")

    def test_a_running_process_and_no_secret_without_args(self):
        # With frame pointers, which /proc does not give for a blocked thread.
        work = self.running(1, program=self.compile("slow_calls", SLOW_SOURCE, "-D_GNU_SOURCE", "-O0", "-pthread"))
        monitor = self.attach(work, "handle", "--probe", self.methods[-1], "--record", self.file)
        self.go(work)
        monitor.until(lambda record: record.get("n") == YIELDS)
        if not self.sanitized:  # Its shadow memory is too large to search.
            wait_until(lambda: SECRET[:8] not in self.memory_of(monitor.process.pid),
                       lambda: "a copy of the stack was never wiped")
        records = monitor.stop()
        self.assertExplained(records)
        self.assertFalse([call for call in records.of("call") if "args" in call or "result" in call])
        self.assertNotIn(SECRET[:8], self.file.read_bytes())

    def memory_of(self, pid):
        """A process's private, writable memory."""
        self.need_root()
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            parts = []
            for start, end in re.findall(r"^(\w+)-(\w+) rw-p ", Path(f"/proc/{pid}/maps").read_text(), re.M):
                try:
                    memory.seek(int(start, 16))
                    parts.append(memory.read(int(end, 16) - int(start, 16)))
                except OSError:  # It was unmapped meanwhile.
                    pass
        return b"".join(parts)

    def test_a_profile_has_only_the_time_inside_the_calls(self):
        records = self.profile("--during", "checksum", "-F", 3000, "--", self.slow, 1)
        self.assertEqual(("checksum", 1), tuple(map(records.one("profile").get, ("during", "calls"))))
        self.assertGreater(share(records, "checksum", "total_pct"), 90)
        self.assertEqual([], records.of("profile_row", name="compress"))


@variants(user=False, sanitized=False)
class Details(SlowCalls, Recordings):
    def test_only_the_slow_calls_are_profiled_and_the_profile_replays(self):
        # The call that sleeps is slow whatever the load, and is the only one that blocks.
        records = self.profile("--during", "handle", "--slower-than", "290ms", "--off-cpu", "--budget", "off",
                               "--record", self.file, "--", self.slow, 1)
        self.assertGreater(share(records, "flush_log", "total_pct"), 99)
        self.assertEqual([], records.of("profile_row", name="rival"))
        again = Records.parse(self.run_pfmtop("replay", self.file, "--format", "json").stdout)
        for kind in "profile", "profile_row":
            self.assertEqual(records.of(kind), again.of(kind))
        records = self.profile("--during", "handle", "--slower-than", "1h", "--", self.slow, 1)
        self.assertEqual((0, 0), tuple(map(records.one("profile").get, ("calls", "samples"))))
        self.assertIn("no call was that slow", records.notices())

    def test_during_is_refused_with_the_reason(self):
        for arguments, status, words in ((["--slower-than", "1ms", "--", "true"], 2, "add --during"),
                                         (["--during", "handle"], 2, "named target"),
                                         (["--during", "handle", "--by", "data", "--", "true"], 2, "--by data"),
                                         (["--during", "handel", "--", self.slow, 0], 1, "nearest: handle")):
            done = self.run_pfmtop("profile", "-b", *arguments)
            self.assertEqual((status, ""), (done.returncode, done.stdout), done.stderr)
            self.assertIn(words, done.stderr)

    def test_each_call_of_a_recursion_has_its_own_callers_and_places(self):
        records = self.calls("descend", "--", self.compile("recursion", RECURSION, "-O2"))
        for level in range(3):
            call = records.one("call", depth=level)
            self.assertEqual(["main"] + ["descend"] * (level + 1), call["stack"][-level - 2:])
            self.assertEqual(3 - level, call["places"][0]["stack"].count("descend"))

    def test_without_a_spare_breakpoint_the_callers_come_from_inside_the_call(self):
        records = self.calls("flush_log", "checksum", "--probe", "breakpoint", "--", self.slow, 1)
        self.assertEqual([["serve_commit", "handle", "flush_log"], ["serve_export", "handle", "checksum"]],
                         [call["stack"][-3:] for call in records.of("call")])

    def test_the_wait_for_a_cpu_after_a_wake_up_is_not_blocked_time(self):
        monitor = self.monitor("calls", "nap", "--args", "--", self.compile("woken", WOKEN_LATE, "-O2", "-g"),
                               stdin=subprocess.PIPE)
        call = monitor.until(lambda record: record["type"] == "call")
        # The call may also have been preempted outside its own two readings.
        self.assertTrue(call["estimated"] or call["wait_ns"] > call["result"] - 0.02 * call["wall_ns"], call)
        self.assertGreater(call["blocked_ns"], 299 * MS)

    def test_no_stacks_leaves_the_split(self):
        call = self.calls("flush_log", "--no-stacks", "--", self.slow, 1).one("call")
        self.assertGreater(call["blocked_ns"], 250 * MS)
        self.assertEqual([], [name for name in ("stack", "places") if name in call])


@variants(user=False)
class Arguments(Probes):
    def unknown_with(self, compiler, *flags):
        program = self.compile("arguments", ARGUMENTS_SOURCE, "-g", *flags, compiler=compiler)
        unknown = unknown_values(self.calls(*PLANTED, "--args", "--", program), PLANTED)
        self.assertLessEqual(NEVER_KNOWN - {"shifted.mixed.weight"}, unknown)
        return unknown - NEVER_KNOWN

    def test_each_value_is_right_or_unknown(self):
        dropped = {"rewritten.unused", "rewritten.constant", "rewritten.pair", "rewritten.result"}
        self.assertLessEqual(self.unknown_with("gcc", "-O0"), {"undecoded.after"})
        self.assertLessEqual(self.unknown_with("gcc", "-O2"), dropped)
        if not self.sanitized:
            self.assertLessEqual(self.unknown_with("clang", "-O0", "-gdwarf-4"), {"undecoded.after"})
            self.assertLessEqual(self.unknown_with("clang", "-O2"), {*dropped, "reassigned.unused"})

    def test_classes_and_their_hidden_arguments(self):
        program = self.compile("classes", CLASSES, "-g", "-O0", compiler="g++", suffix=".cc")
        put, make, take = self.calls("put", "make", "take", "--args", "--", program).of("call")
        self.assertEqual((["this", "key"], 2, 3), (list(put["args"]), put["args"]["key"], put["result"]))
        self.assertEqual(({"id": 5}, None), (make["args"], make["result"]))
        self.assertEqual([{"id": 5}, {"a": 6, "b": 7}, 8], [take["args"][name] for name in ("owner", "plain", "after")])

    def test_without_debug_information_the_registers_are_raw(self):
        program = self.compile("arguments", ARGUMENTS_SOURCE, "-O2", "-g1")
        records = self.calls("reassigned", "--args", "--", program)
        call = records.one("call")
        self.assertEqual([1, 2, 3, 101], [call["args"][f"arg{n}"] for n in (1, 2, 3)] + [call["result"]])
        self.assertIn("raw registers", records.notices())


@variants(root=False, sanitized=False)
class Screen(OpensProfile, SlowCalls, Recordings):
    def test_a_call_is_explained_profiled_and_replayed(self):
        work = self.spawn([*self.as_user, self.slow, 1000], stdout=subprocess.DEVNULL)
        screen = self.open("calls", "handle", "-p", work.pid, "--record", self.file)
        screen.expect(r"x: blocked for ~?\d")
        screen.keys("a")
        screen.expect(r'WITH THEIR ARGUMENTS\n.*\(request=')
        screen.expect(r"\(request=SLEEPS")
        screen.keys("Space")
        screen.expect("FROZEN")
        self.open_sleeping_call(screen)
        screen.back("WITH THEIR ARGUMENTS")
        screen.keys("Space")
        screen.answer("P", "60ms")
        screen.expect(r"during \d+ calls? of handle slower than 60.0ms(.*\n)+.* compress ")
        self.assertNotRegex(screen.text(), "between_calls +slow_calls")
        screen.back("WITH THEIR ARGUMENTS")
        screen.keys("x")
        screen.expect("the profile of their calls has ended")
        screen.quit()

        screen = Terminal(self, [*self.as_user, self.pfmtop, "replay", self.file])
        screen.expect("Calls")
        screen.keys("G")
        screen.expect(r"WITH THEIR ARGUMENTS\n.*\(request=")
        self.open_sleeping_call(screen)
        screen.quit()

    @staticmethod
    def open_sleeping_call(screen):
        while "SLEEPS" not in (selected := screen.selection()):
            screen.keys("Down")
            screen.until(lambda: screen.selection() != selected, "the selection move")
        screen.keys("Enter")
        screen.expect(r" running.*\n.* waiting for a CPU.*\n +~?\d\S+ +\S+%  blocked .*\n ARGUMENTS\n.* = SLEEPS\n"
                      r'.* \*label = "commit"\n(.*\n)+.* blocked  flush_log > ')
        screen.keys("End")
        screen.expect(r"CALLED FROM\n +serve_commit .*\n +main ")
