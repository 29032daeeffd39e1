"""Go, the JVM and node: names, lines and whole stacks, with the real runtimes."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from call_helpers import Probes
from harness import AS_NOBODY, BUILD, EXPECTED_SKIP, SOURCE, Case, programs, wait_until
from profile_helpers import Profiles, share_through, tool
from test_screen import Opens

sys.path.append(str(SOURCE / "tests/fuzz"))
import runtime_seeds  # noqa: E402

JVM = ["java", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-XX:CompileCommand=quiet",
       "-XX:CompileCommand=dontinline,app.J::run"]
GO = """package main
// __attribute__((noinline)) void spin(long n) { while (n--) __asm__ volatile(""); }
import "C"
import "os"
var sum int
func square(i int) int {
    return i * i % 1000003 // hot
}
//go:noinline
func churn(n int) {
    for i := 0; i < n; i++ { sum += square(i + sum) }
}
//go:noinline
func awaitInput() { os.Stdout.WriteString("ready\\n"); os.Stdin.Read(make([]byte, 1)) }
func main() {
    if len(os.Args) > 1 { awaitInput() }
    for i := 0; i < 50; i++ { churn(800000); C.spin(2000000) }
}
"""
JAVA = """package app;
public class J {
    static long sum;
    static long square(long x) {
        return x * x % 1000003; // hot
    }
    static void run(int n) { for (int i = 0; i < n; i++) sum += square(sum + i); }
    static long descend(int n) { if (n == 0) run(20000); return n == 0 ? 0 : descend(n - 1) + 1; }
    public static void main(String[] arguments) {
        for (int i = 0; i < 300; i++) descend(9);
        System.out.println("ready");
        while (true) descend(9);
    }
}
"""
SCRIPT = """function churn(n) {
    let sum = 0;
    for (let i = 0; i < n; i++)
        sum = (sum * 31 + i) % 1000003; // hot
    return sum;
}
function main() { while (process.cpuUsage(start).user < 400000) churn(100000); }
const start = process.cpuUsage();
main();
console.log(process.pid);
"""


def hot_line(source):
    return next(number for number, line in enumerate(source.splitlines(), 1) if line.endswith("// hot"))


def having(stacks, function):
    """Not all of these need be whole: on a busy machine, a full buffer leaves some samples without a stack."""
    return {stack: weight for stack, weight in stacks.items() if function in stack}


def lines_of(records, function):
    """The function's lines, the hottest first."""
    rows = sorted(records.of("profile_row", function=function), key=lambda row: -row["self"])
    return [(Path(row["file"]).name, row["line"]) for row in rows if row["line"]]


class Go(Case, Probes):
    """GO_COMMANDS may list further go commands to test, such as that of the newest release."""

    def builds(self, *flags):
        if not shutil.which("go"):
            self.skipTest("needs go")
        (self.folder / "main.go").write_text(GO)
        for go in ["go", *os.environ.get("GO_COMMANDS", "").split()]:
            subprocess.run([go, "build", *flags, "-o", "built", "main.go"], check=True, cwd=self.folder,
                           env={**os.environ, "GOCACHE": str(BUILD / "obj/go-cache"), "CGO_ENABLED": "1", "CC": "gcc"})
            yield self.folder / "built"

    def table_of(self, program, step):
        done = self.execute([BUILD / "obj/tests/drivers/runtime_table", program, step])
        self.assertEqual(0, done.returncode)
        return [line.split("\t") for line in done.stdout.splitlines()], done.stderr

    def test_a_stripped_program_has_names_lines_stacks_waits_and_calls(self):
        for program in self.builds("-buildmode=pie", "-ldflags=-s -w -extldflags=-s"):
            stacks = self.folded("--record", "run.db", "--", program)
            whole = ("runtime.goexit", "runtime.main", "main.main", "main.churn", "main.square")
            self.assertGreater(share_through(having(stacks, "main.square"), *whole), 80)
            self.assertGreater(share_through(stacks, "runtime.goexit", "main._Cfunc_spin", "runtime.asmcgocall"), 0)
            records = self.run_json("replay", "run.db", "--by", "line")
            self.assertEqual(("main.go", hot_line(GO)), lines_of(records, "main.square")[0])
            (self.folder / "run.db").unlink()

            total = self.calls("main.churn", *self.on_command("breakpoint"), "--", program).one("call_total", tid=None)
            self.assertEqual(50, total["measured"])

            work = self.waiting(program, "wait")
            row, = wait_until(lambda: self.run_json("waits", "--duration", "300ms", "-p", work.pid).of(
                "wait_row", function="main.awaitInput", kind="pipe"))[:1]
            self.assertEqual(["runtime.goexit", "runtime.main", "main.main", "main.awaitInput"], row["stack"][:4])

    def test_the_table_agrees_with_the_dwarf(self):
        addr2line = shutil.which("llvm-addr2line") or "addr2line"  # GNU's misreads the DWARF 5 of newer Go.
        for program in self.builds():
            rows, remark = self.table_of(program, 499)
            printed = tool(addr2line, "-aie", program, *(row[0] for row in rows))
            expected = [re.findall(r"\w+\.\w+:\d+", part) for part in re.split(r"^0x\w+\n", printed, flags=re.M)[1:]]
            found = [re.findall(r"\w+\.\w+:\d+", " ".join(row[3::2])) for row in rows]
            self.assertEqual("", remark)
            self.assertGreater(sum(len(lines) > 1 for lines in found), 50)
            self.assertGreater(sum(a == b for a, b in zip(expected, found, strict=True)), 0.98 * len(rows))

    def test_both_formats_and_the_remedy_for_an_older_one(self):
        program = self.folder / "made"
        for magic, is_relocated in (runtime_seeds.GO_1_18, False), (runtime_seeds.GO_1_20, True):
            program.write_bytes(runtime_seeds.go_binary(magic, is_relocated))
            rows, remark = self.table_of(program, 16)
            self.assertEqual([["0x10000", "0", "main.outer", "/s/a.go:10"],
                              ["0x10010", "24", "main.inner", "/s/b.go:30", "main.outer", "/s/a.go:11"],
                              ["0x10020", "24", "main.outer", "/s/a.go:12"]], rows[:3])
        program.write_bytes(runtime_seeds.go_binary(0xfffffffa))
        rows, remark = self.table_of(program, 16)
        self.assertEqual([], rows)
        self.assertIn("; use Go 1.18 or later", remark)


class Jvm(Case, Opens, Profiles):
    def setUp(self):
        super().setUp()
        if not shutil.which("javac"):
            self.skipTest(EXPECTED_SKIP + "a JDK is too large to require")
        (self.folder / "J.java").write_text(JAVA)
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", "J.java"], check=True, cwd=self.folder)

    def start(self, *options):
        work = self.spawn([*JVM, *options, "app.J"])
        for name in f"perf-{work.pid}.map", f".java_pid{work.pid}", f".attach_pid{work.pid}":
            self.addCleanup(Path("/tmp", name).unlink, missing_ok=True)
        Path(f"/tmp/perf-{work.pid}.map").unlink(missing_ok=True)  # That of an earlier process.
        self.assertEqual(b"ready\n", work.stdout.readline())
        return work

    def test_a_running_jvm_has_names_and_whole_stacks_without_any_option(self):
        self.need_root()  # Yama may forbid others to read its memory.
        work = self.start()
        stacks = {}

        def has_enough():
            for stack, weight in self.folded("-p", work.pid, "--duration", "300ms").items():
                stacks[stack] = stacks.get(stack, 0) + weight
            return sum(having(stacks, "app.J.run").values()) >= 100
        wait_until(has_enough)
        running = having(stacks, "app.J.run")
        self.assertGreater(share_through(running, "start_thread", "app.J.main", *["app.J.descend"] * 10), 80)
        self.assertEqual(10, max(stack.count("app.J.descend") for stack in running))

    def test_the_key_asks_only_a_jvm_that_is_ready(self):
        self.need_counters()
        without_memory = [programs() / "refuse", "process_vm_readv"]
        work = self.start()
        screen = self.open("profile", "-p", work.pid, prefix=without_memory)
        screen.expect(r"memory may not be read; press J")
        for answer, reply in ("n", "the JVM was not asked"), ("y", "has written its perf map"):
            self.assertFalse(Path(f"/tmp/perf-{work.pid}.map").exists())
            screen.keys("J")
            screen.expect(rf"signal java \({work.pid}\).*y/N")
            screen.keys(answer)
            screen.expect(reply)
        screen.expect(r" app\.J\.(run|descend) +\[jit\]")
        screen.quit()
        work.kill()
        self.assertEqual(b"", work.stdout.read())

        for option, reason in ("-Xrs", "was deleted"), ("-XX:+DisableAttachMechanism", "it runs with -XX"):
            work = self.start(option)  # SIGQUIT would end the first, and make the second print its threads.
            Path(f"/tmp/.java_pid{work.pid}").unlink(missing_ok=True)
            screen = self.open("profile", "-p", work.pid)
            screen.expect(r"\[jit\]")
            screen.keys("J", "y")
            screen.expect(reason)
            screen.quit()
            self.assertIsNone(work.poll())
            work.kill()
            self.assertEqual(b"", work.stdout.read())

    def test_the_option_gives_lines_and_inlined_methods(self):
        self.need_counters()
        monitor = self.monitor("profile", "--jit", "--recent", "--by", "line", "-d", "200ms", "--", "sh", "-c",
                               'exec "$@" >/dev/null 2>&1', "sh", *JVM, "app.J")
        monitor.until(lambda record: record.get("function") == "app.J.square" and
                      (record["file"], record["line"]) == ("app/J.java", hot_line(JAVA)))


class Node(Case, Profiles):
    def setUp(self):
        super().setUp()
        self.need_program("node")
        (self.folder / "app.js").write_text(SCRIPT)

    def forget_map(self):
        self.assertRegex(self.printed, r"\A\d+\n\Z")
        Path(f"/tmp/perf-{int(self.printed)}.map").unlink(missing_ok=True)

    def test_the_option_gives_names_lines_and_whole_stacks_that_a_replay_has_too(self):
        stacks = self.folded("--jit", "-d", "100ms", "--record", "run.db", "--", "node", "app.js")
        self.forget_map()
        self.assertGreater(share_through(having(stacks, "churn"), "_start", "(anonymous app.js:1)", "main"), 80)
        records = self.run_json("replay", "run.db", "--by", "line")
        self.assertEqual(("app.js", hot_line(SCRIPT)), lines_of(records, "churn")[0])

    def test_without_it_the_remedy_is_named(self):
        self.assertRegex(self.profile("--", "node", "app.js").notices(), r"\[jit\]: node names .*; .* --jit")
        self.assertRefused(self.run_pfmtop("profile", "--jit", "-p", os.getpid()), 2, "add -- COMMAND")

    def test_a_folder_that_may_not_be_written_adds_nothing_to_the_output(self):
        self.need_root()
        self.need_counters()
        (self.folder / "closed").mkdir(0o755)
        done = self.execute([*AS_NOBODY, "env", "-C", "closed", programs() / "pfmtop", "profile", "--jit", "-b", "-o",
                             "/dev/null", "--", "node", "-p", "process.pid"])
        self.printed = done.stdout
        self.forget_map()
