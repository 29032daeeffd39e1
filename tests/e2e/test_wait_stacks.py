"""The stacks of waiting threads, which are unwound from nothing but the stack pointer and the program counter."""
import os
import re
import shutil
import subprocess

from guest import JSON, GuestCase, as_user
from harness import EXPECTED_SKIP, SOURCE, Case, Records
from profile_helpers import Profiles
from test_waits import Scenes, main_wait, summary

CUT = "[callers not found]"

# Each thread first leaves a chain of stale frames on its stack, and then waits in a frame that lies over them.
TRAPS = r"""
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#define NAMED __attribute__((noinline))
volatile int done, choice = 3, bytes = 600;
pthread_barrier_t step;
NAMED void keep(volatile char *buffer) { done += buffer == 0; }
NAMED void stale(int depth) { if (depth) stale(depth - 1); else usleep(1); done++; }
NAMED void in_buffer(void) { volatile char b[600]; keep(b); sleep(1000); done++; }
NAMED void in_pages(void) { volatile char b[30000]; keep(b); sleep(1000); done++; }
NAMED void in_alloca(void) { keep(alloca(bytes)); sleep(1000); done++; }
NAMED void in_switch(void) {
    volatile char b[40];
    switch (choice) {
    case 0: keep(b); break;
    case 1: puts("1"); break;
    case 2: stale(2); break;
    case 3: sleep(1000); break;
    case 4: usleep(4); break;
    case 5: done += 5; break;
    }
    done++;
}
NAMED void handler(int signal) { sleep(1000); done++; }
NAMED void in_handler(void) { signal(SIGUSR1, handler); raise(SIGUSR1); done++; }
#define THREAD(name) void *name##_thread(void *unused) { \
    prctl(PR_SET_NAME, #name); stale(40); pthread_barrier_wait(&step); name(); done++; return 0; }
THREAD(in_buffer) THREAD(in_pages) THREAD(in_alloca) THREAD(in_switch) THREAD(in_handler)
int main(void) {
    void *(*threads[])(void *) = {
        in_buffer_thread, in_pages_thread, in_alloca_thread, in_switch_thread, in_handler_thread };
    pthread_t thread;
    pthread_barrier_init(&step, 0, 6);
    for (int i = 0; i < 5; i++) pthread_create(&thread, 0, threads[i], 0);
    pthread_barrier_wait(&step);
    puts("ready"); fflush(stdout);
    return getchar() == 0;
}
"""

GO = """
package main
// #include <unistd.h>
import "C"
import ("os"; "syscall")
//go:noinline
func awaitPipe() { var ends [2]int; syscall.Pipe(ends[:]); syscall.Read(ends[0], make([]byte, 1)) }
func main() { go awaitPipe(); go C.sleep(1000); os.Stdout.WriteString("ready\\n"); os.Stdin.Read(make([]byte, 1)) }
"""

JAVA = """
public class Reader {
    public static void main(String[] words) throws Exception { System.out.println("ready"); System.in.read(); }
}
"""


def blocked(records, kind):
    return [row for row in records.of("wait_row", kind=kind) if row["stack"]]


class WaitStacks(Scenes, Profiles, Case):
    def run_program(self, *command):
        self.need_tracing()
        work = self.spawn(command, stdin=subprocess.PIPE)
        self.assertEqual(b"ready\n", work.stdout.readline())
        return work

    def test_a_mutex_has_its_whole_stack_however_the_program_was_built(self):
        for flags in ("-O0", "-O2 -fomit-frame-pointer", "-O2 -fno-omit-frame-pointer", "-O0 -static",
                      "-O2 -fno-omit-frame-pointer -s"):
            with self.subTest(flags):
                program = self.compile("built", SOURCE / "tests/workloads/waiting.c", "-D_GNU_SOURCE", "-pthread",
                                       *flags.split())
                work = self.run_program(program, "chain")
                self.settle(work.pid, "first", "second")
                records = self.waits("-p", work.pid, seconds=0.3, until=lambda records: all(
                    main_wait(records, name)["stack"] for name in ("first", "third")))
                for thread, function in (("first", "take_outer"), ("third", "hold_inner")):
                    row = main_wait(records, thread)
                    own = [name for name in row["stack"] if name in ("play", function) or name.startswith("built+")]
                    self.assertNotIn(CUT, row["stack"])
                    self.assertRegex(" ".join(own), r"^built\S+ built\S+$" if "-s" in flags.split()
                                     else f"^play {function}$")
                    self.assertEqual(own[1], row["function"])

    def test_stale_return_addresses_never_become_frames(self):
        for level in ("-O0", "-O2"):
            program = self.compile("built", TRAPS, level, "-fno-omit-frame-pointer", "-fstack-clash-protection",
                                   "-pthread")
            work = self.run_program(program)
            records = self.waits("-p", work.pid, seconds=0.3, until=lambda records: len(blocked(records, "sleep")) == 5)
            for row in blocked(records, "sleep"):
                name = row["name"]
                own = [frame for frame in row["stack"] if re.match(r"in_|stale|handler|\[callers", frame)]
                whole = [name + "_thread", name] + ["handler"] * (name == "in_handler")
                with self.subTest(level=level, thread=name):
                    # Nothing tells how large that frame is, unless the C library has saved the frame pointer.
                    self.assertIn(own, [whole, [CUT, name]] if name == "in_alloca" else [whole])

    def test_go_is_followed_to_the_start_of_a_goroutine_and_never_across_stacks(self):
        if not shutil.which("go"):
            self.skipTest("needs go")
        (self.folder / "main.go").write_text(GO)
        subprocess.run(["go", "build", "-o", "built", "main.go"], check=True, cwd=self.folder,
                       env={**os.environ, "GOCACHE": str(self.folder / "cache")})
        work = self.run_program(self.folder / "built")

        def in_c(records):
            return [row["stack"] for row in blocked(records, "sleep") if "sleep" in row["stack"]]
        records = self.waits("-p", work.pid, seconds=0.3, until=lambda records: (
            len(blocked(records, "pipe")) == 2 and in_c(records)))
        row = records.one("wait_row", function="main.awaitPipe")
        self.assertRegex(row["stack"][0], r"^runtime\.goexit")
        self.assertRegex(" ".join(in_c(records)[0]), rf"^{re.escape(CUT)} runtime\.asmcgocall")

    def test_a_jvm_is_followed_through_its_generated_code(self):
        if not shutil.which("javac"):
            self.skipTest(EXPECTED_SKIP + "a JDK is too large to require")
        (self.folder / "Reader.java").write_text(JAVA)
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "Reader.java"], check=True, cwd=self.folder)
        work = self.run_program("java", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-cp", self.folder, "Reader")
        row, = blocked(self.waits("-p", work.pid, seconds=0.3, until=lambda records: blocked(records, "pipe")), "pipe")
        self.assertIn("Reader.main", row["stack"])
        self.assertIn("start_thread", row["stack"][:2])


class GuestWaits(GuestCase):
    def test_a_mutex_is_named_from_a_leaf_function_and_yama_hides_only_the_details(self):
        waits = as_user(f"{JSON} waits --duration 1s -d 250ms -p waiting")
        _, free, hidden, profiled = self.boot(
            as_user("sleep 100 | ./waiting chain >/dev/null &") + "; sleep 1",
            f"echo 0 >/proc/sys/kernel/yama/ptrace_scope; {waits}",
            f"echo 1 >/proc/sys/kernel/yama/ptrace_scope; {waits}",
            as_user(f"{JSON} profile --off-cpu --duration 500ms -p waiting"))
        first, third = (main_wait(Records.parse(free), name) for name in ("first", "third"))
        self.assertEqual(("lock", "outer_lock", "take_outer"), summary(first))
        self.assertEqual(("second", "take_both"), (first["culprit"]["name"], first["culprit"]["function"]))
        self.assertRegex(" ".join(first["stack"]), r"^[^[]* play take_outer \w*pthread_mutex_lock \S+$")
        self.assertEqual(("sleep", None, "hold_inner"), summary(third))
        records = Records.parse(hidden)
        self.assertEqual(("sleep", None, None), summary(main_wait(records, "third")))
        self.assertEqual("a lock or a condition", main_wait(records, "first")["object"])
        self.assertIn("kernel.yama.ptrace_scope", records.notices())
        self.assertIn("kernel.yama.ptrace_scope", Records.parse(profiled).notices())
        self.assertGreater(Records.parse(profiled).one("profile_row", name="[sleep]")["self_pct"], 15)
