"""The engines on the guests' kernels, with hardware counters. Each guest runs the same checks, in one boot or two."""
from guest import JSON, TURNS, GuestCase, X86Case
from harness import EXPECTED_SKIP, HAS_BPF, Records
from test_timed_waits import nap_share
from test_waits import main_wait

ONLINE = "/sys/devices/system/cpu/cpu1/online"
COUNTS = "-e task-clock,page-faults,cycles,instructions,instructions:u"
MANY = "-e cycles," + ",".join(f"{event}{scope}" for scope in ("", ":u", ":k") for event in (
    "instructions", "cpu-cycles", "instructions:G", "instructions:H") if not (scope and ":" in event))
# "ask" has a workload that is already running do something. "watch" and "finish" go around what pfmtop is to see.
FUNCTIONS = f"""
    serve() {{ mkfifo /tmp/$1.in /tmp/$1.out; ./workload "name $1" serve </tmp/$1.in >/tmp/$1.out &
               exec 3>/tmp/$1.in 4</tmp/$1.out; ask "do touch 1; spin 1; usage faults"; }}
    ask() {{ echo "$1" >&3; read -r answer <&4; }}
    watch() {{ : >/tmp/report; {JSON} -H "$@" >>/tmp/report 3>&- & ours=$!
               until grep -q '"events"' /tmp/report || ! kill -0 $ours; do sleep 0.1; done; }}
    finish() {{ kill -TERM $ours; wait $ours; exec 3>&-; grep -E '"type":"([a-z]*_total|notice|end)"' /tmp/report; }}
"""


def script(text):
    """Runs in a PID namespace of its own."""
    return f"cat >/tmp/script <<'END'\n{FUNCTIONS}{text}\nEND\nunshare -pf --mount-proc sh /tmp/script"


class Checks:
    def setUp(self):
        super().setUp()
        if not HAS_BPF:
            self.skipTest(EXPECTED_SKIP + "pfmtop is built without the BPF engine")

    def known_work(self, engine):
        output, = yield [script(f"""serve {engine}; watch --engine {engine} -d 1h --budget off {COUNTS}
                                    ask 'do {self.work}; touch 3000'; finish""")]
        records = Records.parse(output)
        total = records.one("thread_total", name=engine, coverage={})["counts"]
        self.assertEqual(3000, total["page-faults"])
        self.assertWithin(total["task-clock"], total["cycles"], 0.05)
        self.assertInstructions(total)
        self.assertEqual([], [row for row in records.of("process_total") if row["name"].startswith("kworker")])

    def short_processes_with_one_id_and_an_exec_from_a_thread(self):
        output, = yield [script(f"""serve heir; ask 'on second touch 1000'
            watch --engine bpf -d 1h --budget off {COUNTS}
            for i in 1 2 3; do echo 999 >/proc/sys/kernel/ns_last_pid; ./workload 'name brief' '{self.work}'; done
            ask 'usage faults'; before=$answer; ask 'on second do {self.work}; exec'
            ask 'do name heir; touch 500; usage faults'
            echo '{{"type":"faults","count":'$((answer - before))'}}'; finish""")]
        records = Records.parse(output)
        brief = records.of("process_total", name="brief", pid=1000, exited=True, coverage={})
        self.assertEqual(3, len(brief), output)
        for total in brief:
            self.assertInstructions(total["counts"])
        heir = records.one("process_total", name="heir")["counts"]
        self.assertEqual(records.one("faults")["count"], heir["page-faults"])
        self.assertWithin(heir["task-clock"], heir["cycles"], 0.05)

    def a_full_ring(self):
        output, = yield [script("""serve parent; watch --engine bpf -d 1h -e task-clock; kill -STOP $ours
            ask 'do blink 2600; usage cpu'; echo '{"type":"used","ns":'$answer'}'
            kill -CONT $ours; finish >/tmp/totals; grep -v '"tid":[0-9]' /tmp/totals""")]
        records = Records.parse(output)
        total = records.one("process_total", name="parent")
        # The kernel's own total lacks the end of each exit.
        self.assertTrue(0.95 < total["cpu_ns"] / records.one("used")["ns"] < 1.4, (total, records.one("used")))
        self.assertGreater(records.one("thread_total", pid=total["pid"], tid=None)["cpu_ns"], 0)
        self.assertIn("exited faster", records.notices())

    def multiplexing(self):
        output, = yield [script(f"""serve many; watch --engine bpf -d 1h {MANY}; ask 'spin 300'; finish""")]
        total = Records.parse(output).one("thread_total", name="many")
        self.assertLess(total["coverage"]["instructions:u"], 0.95)
        self.assertWithin(total["cpu_ns"], total["counts"]["cpu-cycles"], 0.1)

    def hotplug(self):
        """A CPU that comes back has no counters until the interval ends."""
        move = "taskset -p 2 $worker >/dev/null"
        outputs = yield [script(f"""serve plug{interval}; worker=$!; watch --engine bpf -d {interval} {COUNTS}
            ask 'spin 50'; echo 0 >{ONLINE}; sleep 0.3; echo 1 >{ONLINE}; sleep 1; {move}; ask 'spin 50'; finish""")
                         for interval in ("100ms", "1h")]
        reopened = Records.parse(outputs[0]).one("thread_total", name="plug100ms")
        self.assertGreater(reopened["coverage"].get("cycles", 1), 0.95)
        self.assertGreater(reopened["counts"]["cycles"], 0.9 * reopened["cpu_ns"])
        missed = Records.parse(outputs[1]).one("thread_total", name="plug1h")
        self.assertGreaterEqual(missed["counts"]["task-clock"], 100e6)
        self.assertLess(missed["coverage"]["cycles"], 0.7)

    def timed_waits(self):
        output, = yield [script(f"""sleep 100 | ./waiting brief relay >/dev/null &
            sleep 0.2; {JSON} waits -p $! --budget off --duration 0.3""")]
        records = Records.parse(output)
        self.assertAlmostEqual(25, nap_share(records), delta=2)
        receiver = main_wait(records, "receiver")
        self.assertEqual(("has_parcel", "await_parcel", "sender", "waker"),
                         (receiver["object"], receiver["function"], receiver["culprit"]["name"],
                          receiver["culprit"]["role"]))
        self.assertEqual([None, None], [main_wait(records, name)["culprit"] for name in ("sender", "napper")])
        self.assertEqual({False}, {row["culprit"]["inferred"] for row in records.of("wait_row", kind="cpu")
                                   if row["culprit"]})

    def on_one_cpu(self):
        return (self.known_work("sessions"), self.known_work("bpf"), self.a_full_ring(), self.multiplexing(),
                self.short_processes_with_one_id_and_an_exec_from_a_thread(), self.timed_waits())


class EnginesOnArm(Checks, GuestCase):
    work = f"loop {TURNS}"

    def assertInstructions(self, counts):
        self.assertWithin(2 * TURNS, counts["instructions:u"], 0.01)

    def test_one_cpu(self):
        self.check(*self.on_one_cpu())

    def test_two_cpus(self):
        self.check(self.hotplug(), cpus=2)


class EnginesOnX86(Checks, X86Case):
    work = "spin 60"

    def assertInstructions(self, counts):
        self.assertWithin(2 * counts["cycles"], counts["instructions"], 0.02)
        self.assertWithin(0.75 * counts["instructions"], counts["instructions:u"], 0.02)

    def an_event_of_one_type_of_core(self):
        output, = yield [script("""serve both; worker=$!; watch --engine bpf -d 1h -S cache -e cycles,cpu_core/cycles/
            for cpu in 1 2; do taskset -p $cpu $worker >/dev/null; ask 'spin 100'; done; finish""")]
        total = Records.parse(output).one("thread_total", name="both")
        self.assertEqual({"L1-dcache-load-misses", "cpu_core/cycles/"}, set(total["coverage"]))
        self.assertWithin(5, total["metrics"]["l1d_miss_pct"], 0.05)
        self.assertTrue(0.2 < total["counts"]["cpu_core/cycles/"] / total["counts"]["cycles"] < 0.8, total)

    def test_one_cpu(self):
        self.check("zen", *self.on_one_cpu())

    def test_two_types_of_core(self):
        self.check("alderlake", self.an_event_of_one_type_of_core(), self.hotplug())
