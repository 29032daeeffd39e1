"""Known answers in Debian 11 and 13, and on Debian 11's Linux 5.10. `make distcheck` runs these."""
import functools
import platform
import re
import shutil
import subprocess

from guest import JSON, as_user, run_checks, run_commands
from harness import BUILD, EXPECTED_SKIP, SOURCE, Records
from profile_helpers import share
from release_helpers import ReleaseCase
from test_waits import main_wait

TOOL = SOURCE / "tests/tools/debian-root"
WORKLOADS = ("workload", "hot", "called", "waiting", "terminal", "crowd")
HOT_CALLS = 20_000_000  # With probes on all of them, these would take minutes.
TOUCHES = "./workload 'on warm touch 1' 'on few touch 1' 'on many touch 5001'"


def attached(command, ready, words):
    """Runs pfmtop on a program that prints a line when it is ready. Both end with the script."""
    return (f'd=$(mktemp -d); mkfifo $d/in $d/out; {command} <$d/in >$d/out & p=$!; exec 3>$d/in 4<$d/out; {ready}; '
            f'read -r answer <&4; {words}; exec 3>&-; wait')


def until(condition):
    """Waits for up to a minute. If the condition never holds, the check's assertions fail."""
    return f"for i in $(seq 600); do {condition} && break; sleep 0.1; done"


class Jobs:
    """Checks for run_checks(). `who` wraps a command so that root or the guest's user runs it."""

    def counts_recorded_and_replayed(self, who):
        live, replayed = map(Records.parse, (yield [
            who(f"{JSON} -H -e page-faults --follow exact --record /tmp/run$(id -u).db -- {TOUCHES}"),
            who(f"{JSON} replay -H /tmp/run$(id -u).db; rm /tmp/run$(id -u).db")]))
        few, many = (live.one("thread_total", name=name)["counts"]["page-faults"] for name in ("few", "many"))
        self.assertAlmostEqual(5000, many - few, delta=10)
        for kind in ("thread_total", "process_total"):
            self.assertEqual(live.of(kind), replayed.of(kind))

    def the_released_recording(self):
        """It has SQL that SQLite 3.34 does not know."""
        output, = yield [f"{JSON} replay -H format-1.db"]
        expected = Records.parse((SOURCE / "tests/recordings/format-1.tasks.json").read_text())
        self.assertTrue(expected.of("process_total"))
        self.assertEqual(*([row["counts"] for row in records.of("process_total")]
                           for records in (expected, Records.parse(output))))

    def a_word_that_starts_like_a_raw_code(self):
        """libpfm 4.11 takes it for the code 0xead."""
        output, = yield ["./pfmtop -b -e reads -- true 2>&1"]
        self.assertIn("unknown event 'reads'", output)

    def counts_of_a_running_thread(self, who, target="-p $p"):
        output, = yield [who(attached("./workload serve", "echo 'on toucher touch 1' >&3", f"""
            {JSON} -H -d 1h -e page-faults {target} >$d/report 3>&- & ours=$!
            until grep -qs '"events"' $d/report || ! kill -0 $ours; do sleep 0.1; done
            echo 'on toucher touch 777' >&3; read -r answer <&4; kill $ours; wait $ours; cat $d/report"""))]
        total = Records.parse(output).one("thread_total", name="toucher")
        self.assertEqual((777, {}), (total["counts"]["page-faults"], total["coverage"]))

    def the_machine(self, who):
        output, facts = yield [who(f"{JSON} -d 300ms -n 1"),
                               "grep -c '^cpu[0-9]' /proc/stat; grep MemTotal /proc/meminfo"]
        system, (cpus, _, total_kb, _) = Records.parse(output).one("system"), facts.split()
        self.assertEqual((int(cpus), 1024 * int(total_kb)), (system["cpus"], system["memory"]["total_bytes"]))
        self.assertAlmostEqual(100, sum(system["cpu_pct"].values()), delta=0.1)
        Records.parse(output).one("process_total", name="pfmtop")

    def a_profile_with_stacks_and_code(self, who):
        records, annotated = map(Records.parse, (yield [
            who(f"{JSON} profile -- ./hot sort 1500"), who(f"{JSON} profile --function compare -- ./hot sort 300")]))
        self.assertGreater(share(records, "sixty"), share(records, "ten"))
        # In the guest much of so short a run is its start, so the callers are held against their callees.
        callees = sum(share(records, name) for name in ("sixty", "thirty", "ten"))
        for name in ("compare", "main"):
            self.assertGreater(share(records, name, "total_pct"), 0.98 * callees)
        self.assertRegex("\n".join(row["text"] for row in annotated.of("profile_instruction")), "call .*<sixty")

    def calls(self, who, method="breakpoint"):
        touched, replaced = map(Records.parse, (yield [
            who(f"{JSON} calls touch -e faults --follow exact --probe {method} -- ./called touch 60 1"),
            who(f"{JSON} calls tiny -e faults --follow exact --probe {method} -- ./called exec 25")]))
        self.assertEqual([n % 50 for n in range(2, 61)], [call["counts"]["faults"] for call in touched.of("call")[1:]])
        self.assertEqual(50, replaced.one("call_total", tid=None)["measured"])

    def a_probed_command_outlives_us(self, who):
        output, = yield [who(f"""d=$(mktemp -d); {JSON} calls tiny --follow exact -- sh -c "for i in 1 2 3 4 5 6 7 8 9
                do ./called repeat 3 || break; echo >>$d/progress; done; echo >$d/done" >/dev/null 2>&1 & ours=$!
            until [ -e $d/progress ] || ! kill -0 $ours; do sleep 0.01; done; kill -9 $ours 2>/dev/null
            wait $ours 2>/dev/null; for i in $(seq 600); do [ -e $d/done ] || sleep 0.1; done; wc -l <$d/progress""")]
        self.assertEqual("9", output.strip())

    def the_budget_of_calls(self, who, method="breakpoint"):
        """Nearly all calls run without probes: also if pfmtop is stopped, so that the kernel has to remove them."""
        start = f"{JSON} calls tiny --summary --probe {method} -p $p >$d/report 3>&- & ours=$!"
        placed = until("""grep -qs '"type":"probe"' $d/report""")
        enough = until(f"{{ echo >&3; read -r rounds _ <&4; [ $((rounds - first)) -gt {HOT_CALLS} ]; }}")
        running = attached("./called rounds 0", ":", f"""{start}; {placed}; echo >&3; read -r first _ <&4
            {enough}; kill $ours; wait $ours; [ $((rounds - first)) -le {HOT_CALLS} ] || cat $d/report""")
        stopped = attached(f"CALLED_WAITS=1 ./called repeat {HOT_CALLS}", ":", f"""{start}; {placed}
            kill -STOP $ours; echo >&3; wait $p; kill -CONT $ours; wait $ours; cat $d/report""")
        for records in map(Records.parse, (yield [who(running), *[who(stopped)] * (method == "breakpoint")])):
            total = records.one("call_total", tid=None)
            self.assertTrue(0 < total["entries"] < HOT_CALLS / 10, total)
            self.assertIn("entries", total["estimated"])
            self.assertIn("measured in short windows", records.notices())

    def the_budget_of_profiles(self, who):
        """With a size for the buffers, even root samples on the threads, which makes their switches expensive."""
        output, = yield [who(f"{JSON} profile --buffer 256K -- ./hot ping-pong 700 | grep '^{{'")]
        self.assertTrue(Records.parse(output).one("profile")["scaled"])
        self.assertIn("sampled in windows", Records.parse(output).notices())

    def the_budget_of_counting(self, who):
        counters = "$(ls -l /proc/$ours/fd 2>/dev/null | grep -c perf_event)"
        output, = yield [who(attached("./crowd ping-pong", ":", f"""
            {JSON} -d 1h -p $p >$d/report 3>&- & ours=$!
            {until("grep -qs events $d/report")}; before={counters}; echo 1000000000 >&3
            {until(f"[ {counters} = 0 ]")}; echo $before {counters}; kill $ours; wait $ours; cat $d/report
            kill $p; wait $p 2>/dev/null"""))]
        counts, _, report = output.partition("\n")
        self.assertRegex(counts, r"^[1-9]\d* 0$")
        self.assertEqual(2, Records.parse(report).one("end")["threads_spared"])

    def a_contended_lock(self, who):
        waits, = yield [who(attached("./waiting mutex", ":", f"{JSON} waits -H -p $p --duration 2s"))]
        wait = main_wait(Records.parse(waits), "poster")
        self.assertEqual(("lock", "ledger_lock"), (wait["kind"], wait["object"]))

    def the_screen(self, who):
        frames, = yield [who("""d=$(mktemp -d); : >$d/frames
            (until grep -q 'PID.*sleep' $d/frames; do sleep 0.2; done; printf q; sleep 1; printf '\\033[21~') |
            TERM=xterm timeout 50 ./terminal ./pfmtop -d 200ms -- sleep 3 >$d/frames; tr -d '\\r\\n' <$d/frames""")]
        self.assertRegex(frames, "PID.*sleep")

    def system_calls(self):
        output, = yield ["mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null; "
                         f"{JSON} syscalls --budget off -o /tmp/calls -- sh -c \"./workload 'call 300'; cd /none\" "
                         "2>/dev/null; cat /tmp/calls"]
        records = Records.parse(output)
        self.assertIn(records.one("syscall_total", name="getppid")["calls"], (300, 301))  # The shell may ask too.
        records.one("syscall_total", name="chdir", calls=1, errors_by_name={"ENOENT": 1})

    def the_doctor(self, prefix="", **expected):
        """`expected` has True for what works, and else a pattern for the cause and remedy."""
        output, = yield [f"{prefix} {JSON} doctor"]
        for name, verdict in {"kernel": True, "disassembler": True, **expected}.items():
            found = Records.parse(output).one("capability", name=name.replace("_", "-"))
            self.assertEqual(verdict is True, found["available"], found)
            if verdict is not True:
                self.assertRegex("{cause}; {remedy}".format(**found), verdict)

    def common_checks(self, who):
        return [check(who) for check in (
            self.counts_recorded_and_replayed, self.counts_of_a_running_thread, self.the_machine,
            self.a_profile_with_stacks_and_code, self.calls, self.a_probed_command_outlives_us, self.a_contended_lock,
            self.the_screen)]

    def budget_checks(self, *users):
        return [self.the_budget_of_calls(str, "uprobe"), *(check(who) for who in (str, *users) for check in (
            self.the_budget_of_calls, self.the_budget_of_profiles, self.the_budget_of_counting))]

    def root_checks(self, **doctor):
        engine = "bpf" if doctor["bpf"] is True else "sessions"
        return [*self.common_checks(str), self.counts_of_a_running_thread(str, f"--engine {engine}"),
                self.calls(str, "uprobe"), self.system_calls(), self.the_released_recording(),
                self.a_word_that_starts_like_a_raw_code(), self.the_doctor(**doctor)]


@functools.cache
def build_in(suite, tarball):
    """Has ./quickstart install and build there. Returns the release's folder, whose /payload has the programs."""
    folder = BUILD / "releases" / suite
    subprocess.run([TOOL, "setup", folder, suite], check=True)
    shutil.copy(tarball, folder / "system/source.tar.gz")
    done = subprocess.run([TOOL, "run", folder, f"""set -e
        rm -rf /source /payload; mkdir /source /payload; cd /source; tar -x -f /source.tar.gz --strip-components=1
        ./quickstart --version; make -s -C build workloads; cp build/pfmtop tests/recordings/format-1.db /payload
        cp /usr/bin/setpriv /payload
        cd build/obj/tests/workloads; cp {' '.join(WORKLOADS)} /payload"""], capture_output=True, text=True)
    assert done.returncode == 0 and not re.search(r":\d+: warning: ", done.stderr), done.stderr
    return folder


class OtherReleases(Jobs, ReleaseCase):
    def release(self, suite):
        self.need_root()
        if platform.freedesktop_os_release().get("ID") != "debian":
            self.skipTest(EXPECTED_SKIP + "the other releases come from the mirror of a Debian machine")
        self.need_program("debootstrap")
        return build_in(suite, BUILD / f"pfmtop-{self.version}.tar.gz")

    def check_in(self, folder, payload, checks):
        run_checks(self, lambda *commands: run_commands(self, [TOOL, "run", folder], [f"cd {payload}", *commands])[1:],
                   [*checks, *self.budget_checks()])

    def check_on_kernel_of(self, folder, payload, checks):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "the guest with Linux 5.10 is for x86-64")
        self.need_program("qemu-system-x86_64")

        def boot(cpus, *commands):
            release, *outputs = run_commands(self, [TOOL, "boot", folder, folder / f"system{payload}"], [
                "uname -r; echo 2 >/proc/sys/kernel/perf_event_paranoid", *commands], DEBIAN_ROOT_SMP=str(cpus))
            self.assertRegex(release, r"^5\.10\.")
            return outputs
        run_checks(self, functools.partial(boot, 2), checks)
        # In real time, the target would be charged for the time that QEMU waits for a CPU or runs the other one.
        run_checks(self, functools.partial(boot, 1), self.budget_checks(as_user))

    def with_portable(self, folder, build=BUILD):
        """A copy of the release's payload, with a build's portable pfmtop in the place of its own."""
        shutil.copytree(folder / "system/payload", folder / "system/portable", dirs_exist_ok=True)
        shutil.copy(build / "pfmtop-portable", folder / "system/portable/pfmtop")
        return "/portable"

    def test_debian_11_with_libprocps_and_without_the_bpf_engine(self):
        folder = self.release("bullseye")
        self.assertIn("[libprocps.so.8]", self.succeed("readelf", "-d", folder / "system/payload/pfmtop"))
        # This machine's kernel is newer than that release's headers, and its features are used all the same.
        self.check_in(folder, "/payload", self.root_checks(bpf="built without", short_threads=True))

    def test_debian_13(self):
        self.check_in(self.release("trixie"), "/payload", self.root_checks(bpf=True, timed_waits=True))

    def test_the_portable_program_in_both(self):
        for folder in map(self.release, ("bullseye", "trixie")):
            self.check_in(folder, self.with_portable(folder), self.root_checks(bpf=True, timed_waits=True))

    def test_the_portable_program_of_debian_13_in_debian_11(self):
        new, old = map(self.release, ("trixie", "bullseye"))
        self.succeed(TOOL, "run", new, "apt-get install -y libzstd-dev libbz2-dev && make -C /source/build portable")
        payload = self.with_portable(old, new / "system/source/build")
        self.check_in(old, payload, self.root_checks(bpf=True, timed_waits=True))

    def test_linux_5_10_with_debian_11_s_build(self):
        self.check_on_kernel_of(self.release("bullseye"), "/payload", [
            *self.root_checks(bpf="built without", short_threads="Linux 5.13"), *self.common_checks(as_user)])

    def test_linux_5_10_with_the_portable_program(self):
        folder = self.release("bullseye")
        self.check_on_kernel_of(folder, self.with_portable(folder), [
            *self.root_checks(bpf=True, timed_waits="Linux 5.15"), *self.common_checks(as_user),
            self.the_doctor("./setpriv --bounding-set=-sys_resource", bpf="ulimit -l", timed_waits="Linux 5.15")])
