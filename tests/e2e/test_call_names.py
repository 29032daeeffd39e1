"""Naming functions and variables: in each language's way, at the version that runs, and refusals before the start."""
import platform
import re
import sys

from harness import EXPECTED_SKIP, PATIENCE, variants
from call_helpers import Probes
from profile_helpers import tool

KEPT = "#include <stdio.h>\n#include <stdlib.h>\n#define KEPT __attribute__((noipa))\nvolatile long sink;\n"
# Each function is called a different number of times. The last four have the symbols that rustc and Go give theirs.
LANGUAGES = KEPT + r"""#include <string>
#define REPEAT(n) for (int i = 0; i < n; i++)
static volatile char pages[1 << 24];
namespace shop {
template <class T> struct Basket { KEPT void add(const std::string &, T) { pages[++sink << 16] = 1; } };
KEPT std::string label(size_t) { return {}; }
static __attribute__((noinline)) void count(int unused, int n) { sink += n; }
}
#define AS(name, symbol) extern "C" KEPT void name() __asm__(symbol); void name() { sink++; }
AS(legacy, "_ZN51_$LT$shop..Basket$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE")
AS(newer, "_RINvCs1234_4shop7largestlEB2_")
AS(method, "main.Cart.Total")
AS(closure, "main.serve.func1")
int main() { REPEAT(1) shop::Basket<int>().add("", 1); REPEAT(2) shop::Basket<long>().add("", 1);
    REPEAT(3) shop::label(1); REPEAT(4) shop::count(i, 7 * sink);
    REPEAT(5) legacy(); REPEAT(6) newer(); REPEAT(7) method(); REPEAT(8) closure(); }
"""
VERSIONS = KEPT + r"""#include <math.h>
#include <string.h>
KEPT static long plain(void) { return sink; }
KEPT static long chosen(void) { return -sink; }
static void *choose(void) { return sink ? plain : chosen; }
long versioned(void) __attribute__((ifunc("choose")));
int main(int count, char **words) { char from[3000] = "text", to[3000];
    if (count > 1) { puts("ready"); fflush(stdout); getchar(); }
    for (int i = 0; i < 300; i++) { memcpy(to, from, 10 * i); versioned(); sink += strlen(from) + exp(i % 3); }
    _Exit(0); }
"""
MARKS = KEPT + """#include <unistd.h>
KEPT void work(void) { sink++; }
KEPT void endless(void) { exit(0); }
__attribute__((constructor)) static void early(void) { fclose(fopen("ran", "w")); }
int main(int count, char **words) { work();
#ifdef STARTS
    execv(words[1], words + 1);
#endif
    endless(); }
"""
VARIABLES = KEPT + """namespace stats { volatile short k; }
static volatile struct { long size; int used[4]; } pool;
thread_local int own;
KEPT void bump() { stats::k++; pool.used[1] = own; pool.used[1] = 2; }
int main(int count, char **) { if (count > 1) { puts("ready"); fflush(stdout); getchar(); }
    for (int i = 0; i < 50; i++) bump(); }
"""


@variants(user=False, sanitized=False)
class Spellings(Probes):
    def test_each_language_s_names(self):
        program = self.compile("languages", LANGUAGES, "-O2", compiler="g++", suffix=".cc")
        self.assertRegex(tool("nm", program), r"count\w+\.(isra|constprop)")
        names = ["Basket<int>::add", "void add(const std::string &name, int64_t)", "shop::label(size_t)", "shop::count",
                 "<Basket as Display>::fmt", "largest::<i32>", "(*Cart).Total", "serve.func1"]
        for first in range(0, 8, 2):  # Two functions take four breakpoints.
            records = self.calls(*names[first:first + 2], "--", program)
            for calls in (first + 1, first + 2):
                self.assertTotal(records, names[calls - 1], measured=calls)
        self.assertRegex(self.refusal("Basket::add", "--", program), r"2 functions .*<int>.* at .*<long>.* at ")

    def test_a_profile_takes_the_same_names(self):
        program = self.compile("languages", LANGUAGES, "-O2", compiler="g++", suffix=".cc")
        mangled = re.search(r"\w+BasketIl\w+", tool("nm", program))[0]
        for typed, is_ambiguous in ((mangled, False), ("languages:Basket::add", True)):
            done = self.run_pfmtop("profile", "-e", "faults", "-c", 1, "--function", typed, "--", program)
            self.assertEqual(0, done.returncode, done.stderr)
            self.assertIn("Basket<long>", done.stdout)
            self.assertEqual(is_ambiguous, "2 functions have that name" in done.stderr, done.stderr)

    def test_the_version_of_a_symbol_that_was_typed_or_linked(self):
        source = KEPT + '__asm__(".symver realpath,realpath@GLIBC_2.2.5"); int main() { return !!realpath("/", 0); }'
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "only x86-64 has that version")
        program = self.compile("old", source)
        for name, calls in (("realpath", 1), ("realpath@GLIBC_2.2.5", 1), ("realpath@@GLIBC_2.3", 0)):
            self.assertTotal(self.calls(name, "--until", "exit", "--", program), measured=calls)


@variants()
class Versions(Probes):
    def setUp(self):
        super().setUp()
        self.program = self.compile("versions", VERSIONS, "-O2", "-fno-builtin", "-lm")

    def test_a_started_command_is_held_until_it_has_chosen(self):
        for how in ((), ("--follow", "exact")):
            records = self.calls("versioned", *how, "--", "env", self.program)
            self.assertTotal(records, measured=300)
            self.assertEqual("chosen", records.one("probe")["symbol"])
        static = self.compile("static", VERSIONS, "-O2", "-static", "-lm")
        self.assertTotal(self.calls("versioned", "--", static), measured=300)
        # The C library's exp is bound at its first call. Its exits are too many for breakpoints.
        self.assertEqual(300, self.calls("exp", "--until", "versioned", "--", self.program)
                         .one("call_total", tid=None)["entries"])

    def test_memcpy_and_strlen_in_a_running_process(self):
        work = self.running("waits", program=self.program)
        monitor = self.attach(work, "strlen", *(["memcpy@plt"] if self.privileged else ["--until", "memcpy"]))
        self.go(work)
        self.assertEqual(0, work.wait(PATIENCE))
        records = monitor.wait()
        self.assertEqual({300}, {total["entries"] for total in records.of("call_total", tid=None)})
        self.assertEqual({300 if self.privileged else 299}, {total["measured"] for total in records.of("call_total")})


@variants(user=False)
class BeforeTheStart(Probes):
    def test_a_certain_refusal_keeps_the_command_from_running(self):
        program = self.compile("marks", MARKS, "-O2")
        for words, arguments in [("the nearest: work", ("work", "wrok", "--", program)),
                                 ("it never returns", ("endless", "--", "env", program)),
                                 ("it never returns", ("endless", "--follow", "exact", "--", program))]:
            self.assertIn(words, self.refusal(*arguments))
            self.assertFalse((self.folder / "ran").exists())

    def test_a_program_that_may_start_another_does_run(self):
        starts = self.compile("starts", MARKS, "-O2", "-DSTARTS")
        self.assertTotal(self.calls("tiny", "--follow", "exact", "--", starts, self.called, "repeat", 3), measured=3)

    def test_a_python_function_has_no_code_to_probe(self):
        self.assertRegex(self.refusal("Shop.total", "--", sys.executable, "-c", "open('ran', 'w')"),
                         "a Python function is interpreted.*pfmtop profile --function Shop.total -- COMMAND$")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_program_that_the_dynamic_linker_is_given(self):
        linker = re.search(r"interpreter: (.*)]", tool("readelf", "-l", self.called))[1]
        records = self.calls("tiny", "--", linker, self.called, "brief", 5)
        self.assertTotal(records, measured=10)
        self.assertIn("it is not in called or", self.refusal("tinny", "--", linker, self.called, "repeat", 1))


@variants(root=False)
class Watchpoints(Probes):
    EVENTS = {"mem:stats::k:w": 50, "mem:k": 100, "mem:watched:pool.used[1]:w": 100, "mem:bump:x": 50}

    def setUp(self):
        super().setUp()
        self.need_counters()
        self.program = self.compile("watched", VARIABLES, "-O0", "-g", compiler="g++", suffix=".cc")

    def test_a_started_command_is_watched_from_its_start(self):
        events = {name.replace(".used[1]", "+12/4"): count for name, count in self.EVENTS.items()}
        records = self.run_json("--summary", "-e", ",".join(events), "--", self.program)
        self.assertEqual(events, records.one("total")["counts"])
        self.assertIn("not randomized", records.notices())

    def test_a_running_process_and_the_refusals(self):
        work = self.running("waits", program=self.program)
        for name, words in [("pool", "has 24 bytes"), ("pool+24/1", "past the end"), ("own", "thread-local"),
                            ("pool.use", "there are size, used"), ("pool.used[4]", "has 4 elements"),
                            ("poll", "it is a function"), ("pooll", "the nearest: pool")]:
            self.assertRefused(self.run_pfmtop("-e", f"mem:{name}", "-p", work.pid), 1, words)
        monitor = self.monitor("-e", ",".join(self.EVENTS), "--budget", "off", "-p", work.pid)
        monitor.until(lambda record: record["type"] == "process")
        self.go(work)
        self.assertEqual(self.EVENTS, monitor.wait().one("total")["counts"])
