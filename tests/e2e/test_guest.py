"""In an emulated Arm machine: real hardware counters, a second kernel, and what would change a whole host."""
import functools
import os
import platform
import shlex
import shutil
import subprocess

from harness import BUILD, SOURCE, Case, Records
from terminal import Terminal

TOOL = SOURCE / "tests/tools/pmu-guest"
GUEST = BUILD / "guest"
TURNS = 20_000_000  # Of two instructions each. The guest spends two cycles on an instruction.
JSON = "./pfmtop --format json"


@functools.cache
def payload():
    """Also proves that a cross build works."""
    build, folder = GUEST / "build", GUEST / "payload"
    subprocess.run([TOOL, "setup", GUEST], check=True)
    build.mkdir(exist_ok=True)
    folder.mkdir(exist_ok=True)
    script = (f'eval "$("$1" env "$2")" && {{ test -e Makefile || "$3" -q --enable-werror --host=aarch64-linux-gnu; }} '
              f'&& make -s -j{os.cpu_count()} pfmtop workloads >/dev/null')
    subprocess.run(["bash", "-c", script, "bash", TOOL, GUEST, SOURCE / "configure"], cwd=build, check=True,
                   env={"PATH": os.environ["PATH"]})
    for program in ("pfmtop", "obj/tests/workloads/workload"):
        shutil.copy(build / program, folder)
    return folder


def as_user(command):
    return f"su user -c {shlex.quote(command)}"


class Guest(Case):
    def boot(self, *commands):
        """What each command printed."""
        if platform.freedesktop_os_release().get("ID") != "debian":
            self.skipTest("the guest is made from Debian's packages")
        self.need_program("qemu-system-aarch64")
        self.need_program("aarch64-linux-gnu-gcc")
        script = "\necho '--- next'\n".join(commands)
        done = subprocess.run([TOOL, "run", GUEST, payload(), script], capture_output=True)
        self.assertEqual(0, done.returncode, done.stdout + done.stderr)
        return done.stdout.decode().split("--- next\n")

    def test_hardware_defaults_count_a_known_loop(self):
        loop = f"./workload 'on looper loop {TURNS}'"
        output, peer = self.boot(f"{JSON} -H --follow exact -- {loop}", f"perf stat -x, -e instructions {loop}")
        records = Records.parse(output)
        self.assertEqual(["task-clock", "cycles", "instructions", "page-faults", "context-switches"],
                         [event["name"] for event in records.one("events")["events"]])
        self.assertIn("not counting cache-misses, branch-misses: this CPU or kernel has no such", records.notices())
        thread = records.one("thread_total", name="looper")
        self.assertWithin(2 * TURNS, thread["counts"]["instructions"], 0.02)
        self.assertAlmostEqual(0.5, thread["metrics"]["ipc"], delta=0.001)
        self.assertEqual({}, thread["coverage"])
        self.assertWithin(int(peer.split(",")[0]), records.one("process_total")["counts"]["instructions"], 0.02)

    def test_totals_do_not_use_a_hardware_counter_twice(self):
        """The PMU has six counters and a cycle counter; a second copy of any event would start multiplexing."""
        events = ["instructions" + ":u" * n for n in range(1, 7)]
        output, = self.boot(f"{JSON} -H -e cycles,{','.join(events)},faults -- ./workload 'churn 20' 'loop {TURNS}'")
        records = Records.parse(output)
        process = records.one("process_total")
        thread = records.one("thread_total", tid=process["pid"])
        self.assertEqual({}, thread["coverage"])
        for event in events:
            self.assertWithin(2 * TURNS, thread["counts"][event], 0.005)
        self.assertGreater(process["counts"]["faults"], 2000)
        self.assertNotIn("faults", process["coverage"])

    def test_multiplexed_counts_are_scaled_and_marked(self):
        events = ["instructions" + ":u" * n for n in range(1, 13)]
        output, = self.boot(f"{JSON} -d 200ms -e {','.join(events)} -- ./workload 'loop {5 * TURNS}'")
        total = Records.parse(output).one("process_total")
        for event in events:
            self.assertWithin(10 * TURNS, total["counts"][event], 0.03)
            self.assertAlmostEqual(0.5, total["coverage"][event], delta=0.1)

    def test_each_paranoid_level_as_an_ordinary_user(self):
        def at(level, command):
            return f"echo {level} >/proc/sys/kernel/perf_event_paranoid; {as_user(command)}"
        run = f"{JSON} -- ./workload 'touch 3000' 'nap 20' 'loop {TURNS}'"
        *outputs, doctor = self.boot(at(1, run), at(2, run), at(3, run), at(3, "./pfmtop doctor"))
        allowed, narrowed, refused = map(Records.parse, outputs)
        for records in (allowed, narrowed, refused):
            self.assertIn(records.one("process_total")["counts"]["page-faults"], range(3000, 3200))
            self.assertGreaterEqual(records.one("process_total")["counts"]["context-switches"], 20)
        self.assertEqual(("user+kernel", "user"), (allowed.event("cycles")["scope"], narrowed.event("cycles")["scope"]))
        self.assertWithin(2 * TURNS, narrowed.one("process_total")["counts"]["instructions"], 0.02)
        self.assertEqual({"proc"}, {event["via"] for event in refused.one("events")["events"]})
        self.assertIn("perf_event_paranoid is 3", refused.notices())
        self.assertRegex(doctor, r"NO +counters .*\n +cause: +kernel.perf_event_paranoid is 3.*\n +remedy: .*sysctl")

    def test_a_cgroup_with_those_below_it_as_members_come_and_go(self):
        setup = """
            mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir -p app/inner; cd /payload
            member() { sh -c 'echo $$ >/sys/fs/cgroup/$0/cgroup.procs; exec ./workload "$@"' "$@"; }
            ./workload 'name outsider' 'sleep 9000' &
            member app 'name leaver' 'sleep 9000' &
            member app/inner 'name inner' 'sleep 1500' 'touch 2000' 'sleep 9000' &
            (sleep 2; pidof leaver >/sys/fs/cgroup/cgroup.procs; member app 'name later' 'sleep 9000') &
            sleep 0.5"""
        _, by_name, by_folder = self.boot(setup, f"{JSON} --cgroup /app -n 4",
                                          f"{JSON} --cgroup /sys/fs/cgroup/app/inner/ -n 1")
        records = Records.parse(by_name)
        self.assertCountEqual(["leaver", "inner", "later"], [r["name"] for r in records.of("process_total")])
        self.assertIn(records.one("process_total", name="inner")["counts"]["page-faults"], range(2000, 2010))
        self.assertFalse(records.one("process_total", name="leaver")["exited"])
        self.assertLess(len(records.of("process", name="leaver")), 4)
        self.assertEqual(["inner"], [r["name"] for r in Records.parse(by_folder).of("process")])

    def test_yama_withholds_the_system_call_and_the_doctor_says_so(self):
        doctor, = self.boot("echo 1 >/proc/sys/kernel/yama/ptrace_scope; " + as_user("./pfmtop doctor"))
        self.assertRegex(doctor, r"NO +blocked-in .*\n +cause: +kernel.yama.ptrace_scope is 1")
        self.assertRegex(doctor, "yes +follow-exact")

    def test_the_whole_machine_on_screen_with_hardware_columns(self):
        output, = self.boot(f"./workload 'name looper' 'loop {100 * TURNS}' & sleep 0.1\n"
                            "stty rows 24 cols 80 <&1; ./pfmtop -n 2 -d 100ms <&1")
        (self.folder / "frames").write_text(output[:output.rindex("\x1b[?1049l")])  # Up to where it leaves the screen.
        screen = Terminal(self, ["sh", "-c", "stty raw; cat frames; sleep 600"])
        screen.expect(r"no cache-misses, branch-misses; see pfmtop doctor\n.* IPC +CYCLES/s .*FAULTS/s")
        screen.expect(r"\d+ looper .* 0\.50 +\d+(\.\d+)?[MG] ")
        screen.expect(r"\d+ kthreadd ")
