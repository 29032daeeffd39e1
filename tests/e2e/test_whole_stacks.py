"""Stacks that reach the start of their thread: also where the kernel's copy of the stack does not."""
import os

from harness import variants
from profile_helpers import HOT_SOURCE, Profiles, fields, share_through, tool
from servers import Servers, with_libraries

LATE = "[callers read later]"
BEYOND_THE_COPY = """#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#define KEPT __attribute__((noipa))
#define STAY() __asm__ volatile("")
static void *untouched;
static int was_read(void) { unsigned char in; return mincore(untouched, 1, &in) == 0 && in; }
KEPT void before(void) { while (!was_read()) for (volatile int i = 0; i < 100000; i++); }
KEPT void after(void) { for (long end = clock() + 60000; clock() < end;) for (volatile int i = 0; i < 100000; i++); }
KEPT void work(int signal) { before(); after(); STAY(); }
KEPT void wide(int on_other_stack) {
    char room[40000];
    untouched = (void *)((uintptr_t)(room + 10000) & -(uintptr_t)getpagesize());
    madvise(untouched, 1, MADV_DONTNEED);
    if (on_other_stack) raise(SIGUSR1); else work(0);
    STAY();
}
int main(int argc, char **argv) {
    sigaltstack(&(stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 }, NULL);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = work, .sa_flags = SA_ONSTACK }, NULL);
    wide(argc > 1);
    return 0;
}
"""
WITHOUT_RULES = """#include <time.h>
void bare(long turns), pushes(long turns);
__asm__(".globl bare, pushes; .type bare, @function; .type pushes, @function;"
        "bare: dec %rdi; jnz bare; ret; .size bare, . - bare;"
        "pushes: push %rbp; push %rbx; mov $5, %ebp; 1: dec %rdi; jnz 1b; pop %rbx; pop %rbp; ret;"
        ".size pushes, . - pushes");
__attribute__((noipa)) void caller(void) { while (clock() < 100000) { bare(100000); pushes(100000); } }
int main(void) { caller(); return 0; }
"""
QUERIES = """CREATE TABLE t (a integer PRIMARY KEY, b text);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
    INSERT INTO t SELECT i, CAST(random() AS text) FROM n;
CREATE INDEX i ON t (b);
SELECT count(*) FROM t x JOIN t y ON x.b = y.b WHERE x.b LIKE '%1%';
"""


def through(stacks, name):
    return {stack: weight for stack, weight in stacks.items() if name in stack}


@variants(sanitized=False)
class DebianPrograms(Profiles, Servers):
    def assertWhole(self, records):
        self.assertGreater(records.one("profile")["samples"], 100)
        self.assertGreater(records.one("profile")["whole_stacks_pct"], 99)

    def test_cc1(self):
        self.need_program("gcc")
        (self.folder / "hot.i").write_text(tool("gcc", "-E", "-D_GNU_SOURCE", HOT_SOURCE))
        cc1 = tool("gcc", "-print-prog-name=cc1").strip()
        self.assertWhole(self.profile("--", "sh", "-c", f"for o in 1 2 3 s; do {cc1} -quiet -O$o -g hot.i; done"))

    def test_xz(self):
        self.need_program("xz")
        (self.folder / "noise").write_text(os.urandom(1 << 19).hex())
        self.assertWhole(self.profile("--", "sh", "-c", "exec xz -T2 --block-size=300K <noise >/dev/null"))

    def test_sqlite3_and_postgresql(self):
        self.need_counters()
        self.inside = self.namespace()
        self.use_programs("sqlite3", "usr/bin", lambda: with_libraries(["sqlite3"]))
        (self.folder / "queries").write_text(QUERIES.format(rows=200_000))
        self.assertWhole(self.monitor_inside(self.inside, "profile", "--", "sqlite3", ":memory:", ".output /dev/null",
                                             ".read queries")[0].wait())
        self.start_postgres()
        server = (self.folder / "data/postmaster.pid").read_text().split()[0]
        monitor, pid = self.monitor_inside(self.inside, "profile", "-p", server)
        self.sql(QUERIES.format(rows=100_000))
        self.assertWhole(monitor.stop(pid))


@variants(root=False)
class BeyondTheCopy(Profiles):
    def program(self):
        """The program goes on to after() once pfmtop has read a page of wide()'s frame that it never touches."""
        if os.sysconf("SC_PAGESIZE") > 8192:
            self.skipTest("the frame holds no whole page")
        return self.compile("beyond", BEYOND_THE_COPY, "-O2", "-fno-stack-clash-protection", "-Wl,-z,now")

    def stacks(self, *arguments):
        stacks = self.folded("--budget", "off", "--", self.program(), *arguments)
        return through(stacks, "before"), through(stacks, "after")

    def test_an_untouched_page_cuts_no_stack(self):
        before, after = self.stacks()
        self.assertGreater(share_through(before, "_start", "main", LATE, "wide", "work"), 0)
        self.assertEqual(100, share_through(after, "_start", "main", "wide", "work"))
        self.assertEqual(0, share_through(after, LATE))

    def test_callers_beyond_an_alternate_signal_stack_are_found_and_marked(self):
        before, _ = self.stacks("on another stack")
        self.assertGreater(share_through(before, "_start", "main", "wide", LATE, "work"), 0)
        self.assertEqual(share_through(before, "main"), share_through(before, LATE))

    def test_totals_that_rest_on_callers_read_later_are_estimates_in_a_replay_too(self):
        live = self.profile("--budget", "off", "--record", "run.db", "--", self.program(), "on another stack")
        for records in (live, self.run_json("replay", "run.db")):
            summary = records.one("profile")
            self.assertTrue(1 < summary["late_stacks_pct"] <= summary["whole_stacks_pct"])
            self.assertIn("total", summary["estimated"])


@variants(root=False, sanitized=False)
class WithoutRules(Profiles):
    def test_assembly_hides_no_caller(self):
        if os.uname().machine != "x86_64":
            self.skipTest("the program is for x86-64")
        stacks = self.folded("--", self.compile("assembly", WITHOUT_RULES, "-O2", "-fno-omit-frame-pointer"))
        for name in ("bare", "pushes"):
            self.assertEqual(100, share_through(through(stacks, name), "_start", "main", "caller", name))


@variants(sanitized=False)
class Faults(Profiles):
    def test_a_late_reader_loses_copies_of_the_stack_but_no_sample(self):
        work = self.workload()
        work.warm_thread("toucher")
        monitor = self.monitor("profile", "-t", work("on toucher tid"), "-e", "faults", "-c", 1)
        monitor.suspend()
        work("on toucher touch 3000")
        monitor.resume()
        records = monitor.stop()
        self.assertEqual((3000, 0), fields(records, "samples", "lost"))
        self.assertTrue(0 < records.one("profile")["whole_stacks_pct"] < 50)
        self.assertIn("faster than their copies of the stack could be read", records.notices())

    def test_the_children_of_a_command_have_copies_too(self):
        records = self.profile("-e", "faults", "-c", 1, "--", "sh", "-c", f"{self.hot} fault 1000; " * 2 + ":")
        self.assertEqual(2000, records.one("profile_row", name="write_pages")["self"])
        self.assertGreater(records.one("profile_row", name="main")["total"], 0)
