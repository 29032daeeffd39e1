"""Where probes go: finding a function's entry and exits in compiled code, and the refusal if they are not found."""
import platform
import re
import subprocess

from harness import EXPECTED_SKIP, OWN_NAMESPACE, PATIENCE, children_of, variants, wait_until
from call_helpers import Probes
from profile_helpers import tool

KEPT = "#include <stdio.h>\n#include <stdlib.h>\n#define KEPT __attribute__((noipa))\nvolatile long sink;\n"
COLD = KEPT + """__attribute__((cold)) KEPT void complain(void) { sink++; }
KEPT long split(long n) { if (n % 10 == 0) { complain(); complain(); return 7; } return n * sink; }
int main(void) { for (long n = 0; n < 100; n++) sink += split(n); }
"""
TAIL = KEPT + """KEPT void rest(long n) { sink += n; }
void (*volatile pointer)(long) = rest;
KEPT void direct(long n) { sink++; if (n % 4 == 0) rest(n); }
KEPT void indirect(long n) { sink++; if (n % 4 == 0) pointer(n); }
void (*table[2])(long) = { rest, rest };
KEPT void by_table(long n) { sink++; if (n % 4 == 0) table[n & 1](n); }
KEPT void thunk(long n) { rest(n); }
KEPT void endless(void) { sink++; exit(0); }
KEPT long choose(long n) { switch (n % 6) { case 0: sink += 3; break; case 1: sink *= 5; break; case 2: sink ^= 9;
    break; case 3: sink -= n; break; case 4: sink /= 3; break; case 5: sink <<= 1; } return sink; }
static long hidden(long n) { return n * sink; }
int main(void) { for (long n = 0; n < 100; n++) { direct(n); indirect(n); by_table(n); thunk(hidden(n)); choose(n); }
    endless(); }
"""
BY_HAND = KEPT + r"""#define F(name, code) void name(long); \
    __asm__(".pushsection .text; .type " #name ",@function; " #name ": " code "; .size " #name ",.-" #name \
            "; .popsection");
__asm__(".pushsection .text; .byte 0x0f, 0x1f, 0x80, 0, 0, 0, 0; .popsection");  /* Padding. */
F(circling, "0: dec %rdi; jg 0b; ret")
F(wheeling, "0: dec %rdi; jg 0b; test $1,%sil; jnz with_data; ret")
F(wide, "test %rdi,%rdi; jns 0f; kmovd %k0,%eax; vptestnmb %zmm1,%zmm1,%k4{%k1}; vpternlogd $1,8(%rsp),%zmm1,%zmm2;"
    "0: ret")
F(loading, "vmovdqu (%rsp),%xmm0; ret")
F(with_data, "push %rax; call getpid@PLT; pop %rax; ret; .byte 0xc3, 0xc3")
F(garbled, "test %edi,%edi; ret; .byte 0x06")
F(overlapping, "nop; jmp 1f+1; 1: mov $0xc3c3c3c3,%eax; ret")
F(locking, "test $1,%dil; je 0f; lock; 0: orl $0,(%rsp); ret")
F(maybe_tail, "test $1,%dil; jnz with_data; ret")
F(many_exits, "cmp $1,%edi; jne 0f; ret; 0: cmp $2,%edi; jne 0f; ret; 0: cmp $3,%edi; jne 0f; ret; 0: cmp $4,%edi;"
    "jne 0f; ret; 0: ret")
void (*volatile wheel)(long, long) = (void (*)(long, long))wheeling;
int main(int count, char **words) { for (long n = 0; n < 10; n++) { circling(n * 1000); maybe_tail(n); many_exits(n);
    locking(n); wide(n); if (count > 1) wheel(n + 2, n); } }
"""
THROWS = """#include <stdexcept>
volatile long sink;
struct Guard { ~Guard() { sink++; } };
namespace shop {
__attribute__((noipa)) void charge(long n) { Guard guard; if (n % 4 == 0) throw std::runtime_error("no"); sink++; }
__attribute__((noipa)) void charge(double) { sink++; }
__attribute__((noipa)) long order(long n) { try { charge(n); } catch (std::exception &) { return 1; } return 0; }
}
int main() { long failed = 0; for (long n = 0; n < 100; n++) failed += shop::order(n); return failed != 25; }
"""
GO = """package main
import ("fmt"; "os"; "runtime"; "sync"; "time")
//go:noinline
func descend(depth int) int {
    var room [64]int
    room[depth%64] = depth
    if depth == 0 { runtime.GC(); time.Sleep(2 * time.Millisecond); return 0 }
    return descend(depth-1) + room[depth%64]
}
func main() {
    var group sync.WaitGroup
    sums := make([]int, 8)
    for i := range sums {
        group.Add(1)
        if len(os.Args) > 1 { go func() { runtime.LockOSThread(); time.Sleep(5 * time.Millisecond) }() }
        go func(i int) { for n := 0; n < 5; n++ { sums[i] += descend(50) }; group.Done() }(i)
    }
    group.Wait()
    fmt.Println(sums)
}
"""
METHODS = KEPT + """template <class T> inline T twice(T value) { return 2 * value; }
struct Sim { KEPT void sync() { sink++; } KEPT void tick() { sink--; } void pause() { sink ^= 5; }
    void rest() { sink *= 3; } void ticks() { sink += 9; } };
extern "C" KEPT void tick() { sink++; }
int main() { Sim sim; for (int i = 0; i < 3; i++) { sim.sync(); sim.tick(); }
    sim.pause(); sim.rest(); sim.ticks(); tick(); sink = twice(+sink); }
"""
LIBRARY = "volatile long sink; void work(long n) { sink += n; }"


@variants()
class Exits(Probes):
    def test_a_return_in_a_cold_part_even_without_names(self):
        program = self.compile("cold", COLD, "-O2", "-no-pie")
        self.assertRegex(tool("objdump", "-d", "--disassemble=split.cold", program), r"\t(ret|jmp|b)\b")
        address = re.search(r"^(\w+) T split$", tool("nm", program), re.M)[1]
        self.assertTotal(self.calls("split", "--", program), measured=100, tail_calls=0)
        tool("strip", program)
        self.assertTotal(self.calls(f"0x{address}", "--", program), measured=100)

    def test_a_tail_call_is_marked_and_a_switch_is_none(self):
        program = self.compile("tail", TAIL, "-O2")
        for function, callee in (("direct", "rest"), ("indirect", "another function"), ("by_table", "another")):
            with self.subTest(function):
                records = self.calls(function, "--", program)
                self.assertTotal(records, measured=100, tail_calls=25)
                self.assertEqual(list(range(1, 101, 4)), [call["n"] for call in records.of("call", tail_call=True)])
                self.assertIn(f"may leave by a tail call to {callee}", records.notices())
        self.assertRegex(self.run_pfmtop("calls", "direct", "--", program).stdout, r" 1 +>\S+s +>\S+s ")
        if self.privileged:
            self.assertTotal(self.calls("choose", "--", program), measured=100, tail_calls=0)

    def test_cpp_exceptions_pass_through(self):
        program = self.compile("throws", THROWS, "-O2", compiler="g++", suffix=".cc")
        for method in self.methods:
            with self.subTest(method):
                self.assertTotal(self.calls("shop::charge(long)", "--probe", method, "--", program),
                                 measured=75, abandoned=25)
                self.assertTotal(self.calls("order", "--probe", method, "--", program), measured=100)
        self.assertRegex(self.refusal("charge", "--", program),
                         r"2 functions have that name; .*(shop::charge\((long|double)\) at throws\+0x\w+.*){2}")

    def test_goroutines_whose_stacks_grow_and_which_change_threads(self):
        if subprocess.run(["sh", "-c", "go version"], capture_output=True).returncode:
            self.skipTest("needs a working go")
        (self.folder / "grows.go").write_text(GO)
        subprocess.run(["go", "build", "grows.go"], cwd=self.folder, check=True,
                       env={**self.env, "GOCACHE": str(self.folder / "cache"), "HOME": str(self.folder)})
        for method in self.methods:
            with self.subTest(method):
                records = self.calls("main.descend", *self.on_command(method), "--", "./grows")
                self.assertEqual(f"[{' '.join(['6375'] * 8)}]\n", self.printed)
                again = records.one("call_total", tid=None)["entries"] - 8 * 5 * 51  # Preempted at the breakpoint.
                self.assertTotal(records, measured=8 * 5 * 51, abandoned=again if method == "breakpoint" else 0)
                self.assertEqual(40, len(records.of("call", depth=50)))
                self.assertGreater(min(call["wall_ns"] for call in records.of("call")), 2e6)
                self.assertEqual(records.one("call_total", tid=None)["changed_thread"],
                                 len(records.of("call", cpu_ns=None)))
        self.assertIn("mark it //go:noinline", self.refusal("Println", "--", "./grows"))
        calls = self.calls("descend", "--args", "--", "./grows").of("call")
        self.assertEqual({(depth, None) for depth in range(51)},
                         {(call["args"]["depth"], call["blocked_ns"]) for call in calls})
        self.assertIn(["runtime.goexit.abi0", "main.descend"],
                      [call["stack"][:1] + call["stack"][-1:] for call in calls if "stack" in call])
        stacks = self.folded("-e", "faults", "-c", 1, "--follow", "exact", "--", "./grows")
        of_goroutines = [stack for stack in stacks if "runtime.goexit.abi0" in stack]
        self.assertEqual({"runtime.goexit.abi0"}, {stack[1] for stack in of_goroutines})  # Which is a whole stack.
        # A thread that ends takes only the calls that began on it.
        self.assertGreaterEqual(len(self.calls("main.descend", "--", "./grows", "ending").of("call")), 8 * 3 * 51)


@variants()
class HandWritten(Probes):
    def setUp(self):
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "the code is for x86-64")
        self.program = self.compile("by-hand", BY_HAND, "-O2")

    def test_doubtful_code_is_not_probed(self):
        for function, words in [("garbled", "cannot be decoded"), ("overlapping", "into the middle of an instruction")]:
            with self.subTest(function):
                self.assertIn(words, self.refusal(function, "--", self.program))
        if self.privileged:
            self.assertIn("may be data", self.refusal("with_data", "--probe", "uprobe", "--", self.program))
        self.assertTotal(self.calls("with_data", "--", self.program), measured=5)

    def test_a_loop_at_the_entry_is_probed_at_the_callers_if_all_are_known(self):
        records = self.calls("circling", "--args", "--", self.program)
        self.assertTotal(records, entries=10, measured=10)
        calls = records.of("call")
        self.assertEqual([1000 * n for n in range(10)], [int(str(call["args"]["arg1"]), 0) for call in calls])
        self.assertEqual({("main", "circling")}, {(*call["stack"][-2:],) for call in calls if "stack" in call})
        self.assertNotIn("each turn", records.notices())

    def test_the_turns_of_a_loop_at_the_entry_are_no_calls(self):
        records = self.calls("wheeling", "--", self.program, "by pointer")
        self.assertTotal(records, entries=10, measured=5, abandoned=5)  # Every other one leaves by a conditional jump.
        self.assertIn("each turn runs into probes", records.notices())

    def test_avx_512_is_decoded_and_gets_no_uprobe_that_would_change_it(self):
        self.assertTotal(self.calls("wide", "--", self.program), measured=10)
        if self.privileged:
            self.assertIn("cannot put a uprobe on", self.refusal("loading", "--probe", "uprobe", "--", self.program))

    def test_a_jump_over_a_lock_prefix_is_no_doubt(self):
        self.assertTotal(self.calls("locking", "--", self.program), measured=10)

    def test_an_address_must_start_an_instruction(self):
        start = int(re.search(r"^(\w+) t many_exits$", tool("nm", self.program), re.M)[1], 16)
        self.assertTotal(self.calls("many_exits", "--until", f"by-hand+{start + 5:#x}", "--", self.program),
                         exits=1, measured=1, abandoned=9)
        self.assertIn("no instruction starts there",
                      self.refusal("many_exits", "--until", hex(start + 1), "--", self.program))
        self.assertIn("lies inside many_exits", self.refusal(hex(start + 3), "--", self.program))

    def test_a_conditional_tail_call_is_abandoned(self):
        records = self.calls("maybe_tail", "--", self.program)
        self.assertTotal(records, measured=5, abandoned=5)
        self.assertIn("conditional jump to with_data", records.notices())

    def test_more_exits_than_breakpoints(self):
        if self.privileged:
            records = self.calls("many_exits", "--", self.program)
            self.assertEqual(("uprobe", 5), tuple(map(records.one("probe").get, ("method", "exit_probes"))))
            self.assertTotal(records, measured=10)
        else:
            self.assertRegex(self.refusal("many_exits", "--", self.program),
                             "takes 6 breakpoints.*run as root.*--until")
        self.assertIn("takes 6 breakpoints", self.refusal("many_exits", "--probe", "breakpoint", "--", self.program))


@variants()
class Names(Probes):
    def test_each_refusal_has_its_own_cause(self):
        program = self.compile("tail", TAIL, "-O2", "-g")
        for function, words in [("hidden", "it was inlined"), ("drect", "the nearest: direct"),
                                ("thunk", "it only jumps to rest"), ("endless", "it never returns"),
                                ("libnone:f", "no such module"),
                                ("tail.c:4", "a line has no calls"), ("0x10", "no function of a file"),
                                ("0xfoo", "no address")]:
            with self.subTest(function):
                self.assertIn(words, self.refusal(function, "--", program))
        tool("strip", program)
        self.assertIn("it is stripped", self.refusal("choose_one", "--", program))

    def test_a_running_program_is_refused_at_once_and_goes_on(self):
        work = self.running("repeat", 1)
        self.assertIn("cannot measure tinny: it is not in called or its libraries; the nearest: tiny",
                      self.refusal("tiny", "tinny", "-p", work.pid))
        self.go(work)
        self.assertEqual(0, work.wait(PATIENCE))

    def test_two_static_functions_of_one_name_are_told_apart_by_place(self):
        twin = "static __attribute__((noipa)) void twin(void) { sink++; }\n"
        other = self.compile("other.o", "extern volatile long sink;" + twin + "void f(void) { twin(); sink++; }", "-c")
        program = self.compile("twins", KEPT + twin + "void f(void); int main(void) { twin(); twin(); f(); }", other)
        places = re.findall(r"twins\+0x\w+", self.refusal("twin", "--", program))
        self.assertEqual([1, 2], sorted(len(self.calls(place, "--", program).of("call")) for place in places))

    def test_a_function_that_is_also_inlined_says_so(self):
        source = KEPT + ("void both(void) { sink++; } void (*volatile pointer)(void) = both;"
                         "int main(void) { both(); pointer(); }")
        records = self.calls("both", "--", self.compile("both", source, "-O2", "-g"))
        self.assertTotal(records, measured=1)
        self.assertIn("inlined or copied it for some callers", records.notices())

    def test_the_program_s_own_method_goes_first_and_the_others_are_listed(self):
        program = self.compile("methods", METHODS, "-O2", "-g", compiler="g++", suffix=".cc")
        for launcher in ((), ("env",)):
            records = self.calls("sync", "--", *launcher, program)
            self.assertTotal(records, measured=3)
            self.assertEqual(("Sim::sync()", "methods"), tuple(map(records.one("probe").get, ("symbol", "module"))))
            self.assertRegex(records.notices(), r"other functions of that name.*: sync at libc")
            self.assertNotIn("may be missing", records.notices())
        records = self.calls("tick", "--", program)
        self.assertTotal(records, measured=1)
        self.assertRegex(records.notices(), r"other functions of that name.*: Sim::tick\(\) at methods\+0x")

    def test_an_inlined_function_is_neither_absent_nor_a_library_s(self):
        program = self.compile("methods", METHODS, "-O2", "-g", "-flto", compiler="g++", suffix=".cc")
        for function in ("twice", "Sim::rest"):
            self.assertIn("it was inlined wherever methods calls it", self.refusal(function, "--", program))
        self.assertRegex(self.refusal("pause", "--", program), "it was inlined .* write libc:pause")
        self.assertIn("it is not in", self.refusal("Other::rest", "--", program))
        bare = self.compile("bare", METHODS, "-O2", compiler="g++", suffix=".cc")
        self.assertIn("or was inlined", self.refusal("ticks", "--", bare))

    def test_a_system_header_s_wrapper_is_not_the_program_s_own(self):
        source = "#include <unistd.h>\nint main(int count) { char byte[9]; return read(0, byte, count) < 0; }"
        program = self.compile("fortified", source, "-O2", "-g", "-w", "-D_FORTIFY_SOURCE=2")
        self.assertEqual("libc.so.6", self.calls("read", "--until", "exit", "--", program).one("probe")["module"])

    def test_the_current_version_of_a_library_s_function(self):
        source = KEPT + 'int main(void) { return !realpath("/", 0); }'
        records = self.calls("realpath", "--until", "exit", "--", self.compile("versioned", source))
        self.assertTotal(records, measured=1)

    def test_a_static_program(self):
        program = self.compile("static", TAIL, "-O2", "-static")
        self.assertTotal(self.calls("rest", "--", program), measured=175)

    def test_the_program_goes_first_wherever_it_is_mapped(self):
        source = KEPT + "KEPT int getuid(void) { return sink; } int main(void) { return getuid(); }"
        records = self.calls("getuid", "--", "setarch", "-L", self.compile("high", source, "-O2", "-fPIE", "-pie"))
        self.assertTotal(records, measured=1)

    def test_another_library_in_the_same_place_is_not_taken_for_it(self):
        work = self.compile("libwork.so", LIBRARY, "-O2", "-shared", "-fPIC")
        other = self.compile("libidle.so", LIBRARY, "-O2", "-shared", "-fPIC", "-Dwork=idle")
        source = KEPT + """#include <dlfcn.h>
            int main(int count, char **paths) { void *library = dlopen(paths[1], RTLD_NOW);
            void (*work)(long) = dlsym(library, "work"); puts("ready"); fflush(stdout); getchar(); work(1);
            dlclose(library); void (*idle)(long) = dlsym(dlopen(paths[2], RTLD_NOW), "idle");
            for (int i = 0; i < 50; i++) idle(1); return idle != work; }"""
        program = self.running(work, other, program=self.compile("swaps", source), waits=False)
        monitor = self.attach(program, "work")
        self.go(program)
        self.assertEqual(0, program.wait(PATIENCE))
        self.assertTotal(monitor.wait(), entries=1, measured=1)

    def test_a_library_that_is_loaded_later(self):
        self.need_counters()
        library = self.compile("libwork.so", LIBRARY, "-O2", "-shared", "-fPIC")
        monitor = self.monitor("calls", "work", "--", "sh", "-c", f"exec {self.called} load 7 {library} >/dev/null",
                               stdin=subprocess.PIPE)
        monitor.until(lambda record: record["type"] == "probe")
        self.go(monitor.process)
        monitor.process.stdin.close()
        records = monitor.wait()
        self.assertTotal(records, measured=7)
        self.assertIn("their first calls may be missing", records.notices())


@variants(user=False)
class Elsewhere(Probes):
    def test_a_container_s_program_that_has_been_deleted(self):
        script = 'mount -t tmpfs none /mnt && cp "$0" /mnt/inner && exec /mnt/inner repeat 20'
        for method in self.methods:
            with self.subTest(method):
                outer = self.running(*OWN_NAMESPACE[1:], "sh", "-c", script, self.called, program=OWN_NAMESPACE[0])
                inner = wait_until(lambda: children_of(outer.pid))[0]
                tool("rm", f"/proc/{inner}/root/mnt/inner")
                monitor = self.monitor("calls", "tiny", "--probe", method, "-p", inner)
                monitor.until(lambda record: record["type"] == "probe")
                self.go(outer)
                self.assertTotal(monitor.wait(), measured=20)


@variants(root=False, sanitized=False)
class Strangers(Probes):
    def test_another_user_s_process_is_refused(self):
        self.need_root()
        self.assertIn("another user", self.refusal("syscall", "-p", self.workload(prefix=[]).pid))
