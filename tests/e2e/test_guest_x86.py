"""Linux's own x86 PMU drivers, on imitated registers. doc/testing.md lists the rates at which events count there."""
import re
import statistics

from guest import JSON, X86Case, as_user
from harness import Records
from profile_helpers import share

SPIN = "./workload 'spin 40'"
WANDER = "./called wander 15"
PMUS = "/sys/bus/event_source/devices"
FILTERED = "/sys/module/x86pmu/parameters/filtered"
# One thread that does the same work on a P-core and then on an E-core.
VISITOR = """sh -c 'for cpu in 1 2; do taskset -p $cpu $$ >/dev/null; i=0; while [ $((i += 1)) -lt 9000 ]; do :; done
                    done'"""
TERM_BITS = {"event": 0, "umask": 8, "edge": 18, "any": 21, "inv": 23, "cmask": 24}
CONFIG1_TERMS = ("offcore_rsp", "ldlat", "frontend")


def refused(arguments):
    return f"./pfmtop {arguments}; echo $?"


def with_pmus(setup, *commands):
    """The commands see a copy of the core PMU's folder, and whatever `setup` makes of the folder around it."""
    first = f"mkdir /tmp/pmus; cd /tmp/pmus; mkdir cpu; cp -r {PMUS}/cpu/type {PMUS}/cpu/events {PMUS}/cpu/format cpu"
    return [f"{first}; {setup}; cd /payload; mount --bind /tmp/pmus {PMUS}", *commands,
            f"umount {PMUS}; rm -r /tmp/pmus"]


def busiest(output, kind="process_total"):
    """Among the totals of a shell and of its short-lived children."""
    return max(Records.parse(output).of(kind), key=lambda total: total["cpu_ns"] or 0)


def perf_codes(listing):
    """The config and config1 of each core event in the output of perf list --details."""
    codes = {}
    for name, text in re.findall(r"^  (\w+\.[\w.]+|\w+) *\n +cpu/(\S+)/", listing, re.M):
        terms = {term: int(value, 0) for term, value in (pair.split("=") for pair in text.split(","))}
        config = sum(terms.get(term, 0) << bit for term, bit in TERM_BITS.items() if term != "event")
        event = terms.get("event", 0)
        codes[name] = (config | event & 0xff | event >> 8 << 32, sum(terms.get(term, 0) for term in CONFIG1_TERMS))
    return codes


class GuestX86(X86Case):
    def test_icelake(self):
        self.check("icelake", self.names_have_perf_s_codes(230), self.a_pinned_event_without_a_counter_is_unknown(),
                   self.guests_count_unless_left_out(), self.refusals_name_their_causes(),
                   self.a_filtered_event_is_never_an_exact_zero(), self.a_profile_of_cycles(),
                   self.rates("topdown.slots_p", 5000, "topdown.backend_bound_slots", 0xa4 + 2,
                              "mem_load_misc_retired.uc", 0xd4 + 4, "PAPI_L3_TCM", 10, "PAPI_L3_TCA", 40),
                   watchdog=True)

    def test_sapphire_rapids(self):
        # AMX_BUSY has a stray config1, which the kernel ignores. perf 6.1 predates Intel's cmask for IDIV_ACTIVE.
        self.check("sapphirerapids", self.names_have_perf_s_codes(270, "exe.amx_busy", "arith.idiv_active"),
                   self.rates("cpu_clk_unhalted.thread", 1000, "TOPDOWN:BAD_SPEC_SLOTS:u", (0xa4 + 4) * 3 / 4,
                              "topdown.slots", 6000, "ARITH:IDIV_ACTIVE:c=3", 0xb0 + 8 + 3))

    def test_skylake(self):
        self.check("skylake", self.names_have_perf_s_codes(230), self.boxes_are_added_up(),
                   self.repeated_runs_count_all_their_tasks_within_the_budget(),
                   self.advice("cache", "last-level misses per 1000 instructions; above 10"))

    def test_alder_lake(self):
        self.check("alderlake", self.a_ratio_keeps_to_the_cores_that_have_all_its_events(),
                   self.one_type_s_events_are_scaled_for_a_thread_that_stays_there(),
                   self.each_type_of_core_samples_its_loads(),
                   self.each_type_of_core_has_its_own_stalls(), self.root_s_calls_add_up_the_types_of_core(),
                   self.a_user_s_calls_are_counted_unless_they_move(), watchdog=True)

    def test_zen(self):
        self.check("zen", self.names_have_perf_s_codes(3), self.guests_count_unless_left_out(),
                   self.stalls_on_a_kernel_with_the_first_zen_s_codes(),
                   self.advice("cache", "level 2 misses per 1000 instructions; level 3 may"))

    def assertRefusal(self, output, status, pattern):
        self.assertRegex(output, rf"\Apfmtop: {pattern}[^\n]*\n{status}\n\Z")

    def names_have_perf_s_codes(self, least, *harmless):
        """Each as perf spells it, and as libpfm does, with an underscore for a second dot."""
        listing, encoded = yield [r"perf list --details 2>&1 | grep -E '^  [a-z0-9_.]+ *$|^ +cpu/' | tee /tmp/list",
                                  r"grep '^  [a-z]' /tmp/list | sed -E 'p; s/\./:/; s/\./_/g' | ./encode_events"]
        theirs = perf_codes(listing)
        theirs |= {name.replace(".", ":", 1).replace(".", "_"): code for name, code in theirs.items()}
        # perf 6.1 prints only the low 32 bits of an offcore response.
        ours = {name: (int(config, 0), int(config1, 0) & 0xffffffff)
                for name, config, config1 in map(str.split, encoded.splitlines()) if name in theirs}
        self.assertGreaterEqual(len([name for name in ours if ":" not in name]), least)
        # perf counts these on a general counter's code, and libpfm on the fixed counter's own.
        same = {(0x100, 0): (0xc0, 0)}
        self.assertEqual({}, {name: (hex(code[0]), code[1], hex(theirs[name][0]), theirs[name][1])
                              for name, code in ours.items() if name.replace(":", ".") not in harmless
                              and theirs[name] not in (code, same.get(code))})

    def rates(self, *pairs):
        """Names, each followed by its count in 1,000 cycles."""
        names, rates = pairs[::2], pairs[1::2]
        output, = yield [f"{JSON} -e cycles,{','.join(names)} -- {SPIN}"]
        counts = Records.parse(output).one("process_total")["counts"]
        for name, rate in zip(names, rates):
            self.assertWithin(rate, 1000 * counts[name] / counts["cycles"], 0.005)

    def advice(self, name, words):
        output, = yield [f"./pfmtop events -b --sets {name}"]
        self.assertIn(words, output)

    def a_pinned_event_without_a_counter_is_unknown(self):
        """Only one counter can count ref-cycles. With the long interval, the first reading comes after the exit."""
        events = "-H -e cycles:D,ref-cycles:D,ref-cycles:uD"
        outputs = yield [f"{JSON} -d {interval} {events} -- {SPIN}" for interval in ("9", "20ms")]
        for records in map(Records.parse, outputs):
            for total in (records.one("process_total"), records.one("thread_total", name="workload")):
                self.assertIsNone(total["counts"]["ref-cycles:uD"])
                self.assertWithin(0.8, total["counts"]["ref-cycles:D"] / total["counts"]["cycles:D"], 0.005)
            self.assertNotIn("ref-cycles:D", records.one("thread_total", name="workload")["coverage"])
            self.assertRegex(records.notices(), "ref-cycles:uD is not counted.*it is pinned.*leave out :D")

    def guests_count_unless_left_out(self):
        output, = yield [f"{JSON} -H -e cycles:G,cycles:H,instructions -- {SPIN}"]
        total = Records.parse(output).one("thread_total", name="workload")
        self.assertEqual({}, total["coverage"])
        self.assertWithin(2, total["counts"]["instructions"] / total["counts"]["cycles:H"], 0.005)
        self.assertEqual((0, {}), (total["counts"]["cycles:G"], total["metrics"]))

    def refusals_name_their_causes(self):
        cache, preset, stalls = yield [refused(f"-e {name} -- true")
                                       for name in ("L1-icache-prefetches", "PAPI_TLB_DM", "stalled-cycles-frontend")]
        self.assertRefusal(stalls, 1, ".*has no such counter; -S topdown")
        self.assertRefusal(cache, 1, ".*has no such counter")
        self.assertRefusal(preset, 1, r".*use the formula dTLB-load-misses \+ dTLB-store-misses")

    def a_filtered_event_is_never_an_exact_zero(self):
        """Branches and their misses are filtered. In the last run the misses begin to count, as a rare event would."""
        events = "-e branch-misses,cache-misses -m mpki=1000*branch-misses/instructions"
        later = f"{SPIN}; echo 0 >{FILTERED}; exec ./workload 'name late' 'spin 90'"
        _, branches, never, calls, late = yield [
            f"echo 0xc4,0xc5 >{FILTERED}", refused("-e branches -- true"), f"{JSON} {events} -- {SPIN}",
            f"{JSON} calls touch -e branch-misses,instructions -- ./called touch 5 1",
            f'{JSON} -d 20ms {events} -- sh -c "{later}"']
        self.assertRefusal(branches, 1, "cannot count branches: its counter opens but never moves")
        records = Records.parse(never)
        total = records.one("process_total")
        self.assertEqual((None, None), (total["counts"]["branch-misses"], total["metrics"]["mpki"]))
        self.assertGreater(total["counts"]["cache-misses"], 0)
        self.assertIn("not trusting a 0 of branch-misses until", records.notices())
        counts = Records.parse(calls).one("call_total", tid=None)["counts"]
        self.assertEqual((None, True), (counts["branch-misses"], counts["instructions"] > 0))
        self.assertWithin(10, Records.parse(late).of("process", name="late")[1]["metrics"]["mpki"], 0.01)

    def a_profile_of_cycles(self):
        output, = yield ["echo 2 >/proc/sys/kernel/perf_event_paranoid; "
                         + as_user(f"{JSON} profile -e cycles -c 75629 --stacks none -- ./hot sort 200")]
        records = Records.parse(output)
        self.assertGreater(records.one("profile")["samples"], 500)
        for name, expected in (("sixty", 60), ("thirty", 30), ("ten", 10)):
            self.assertAlmostEqual(expected, share(records, name), delta=5)

    def repeated_runs_count_all_their_tasks_within_the_budget(self):
        working, switching = yield [f"{JSON} --repeat 2 -- ./workload 'on other spin 30' 'children 1 spin 30'",
                                    f"{JSON} --repeat 2 -- ./workload 'nap 300'"]
        means = {spread["name"]: spread["mean"] for spread in Records.parse(working).of("spread")}
        self.assertWithin(2, means["ipc"], 0.01)
        self.assertWithin(means["task-clock"], means["cycles"], 0.2)
        self.assertIn("no longer counting cycles", Records.parse(switching).notices())
        self.assertIsNone(Records.parse(switching).one("spread", name="cycles")["mean"])

    def boxes_are_added_up(self):
        """Each box counts the CPU clock. A unit of another name has one of the events too."""
        boxes = """
            for box in uncore_imc_0 uncore_imc_1 uncore_imc_2 uncore_imc_3 uncore_imc_4 uncore_imc_5 uncore_imc_free_0
            do mkdir -p $box/events $box/format; echo 1 >$box/type; echo 0 >$box/cpumask
               echo config:0-7 >$box/format/event; echo event=0 >$box/events/ticks; echo event=0 >$box/events/reads
               echo 0.5 >$box/events/reads.scale; echo event=0 >$box/events/broken; done
            rm uncore_imc_free_0/events/reads*; echo event=200 >uncore_imc_5/events/broken"""
        amounts = {"uncore_imc_3/ticks/": 1, "uncore_imc/ticks/": 6, "IMC/event=0/": 6, "reads": 3,
                   "uncore_imc_[01]/ticks/": 2, "uncore_imc*/ticks/": 7}
        _, output, ambiguous, absent, broken, _ = yield with_pmus(
            boxes, f"{JSON} -C all -n 1 -e 'cpu-clock,{','.join(amounts)}'", refused("-C all -e ticks"),
            refused("-C all -e uncore_imc_9/ticks/"), refused("-C all -e uncore_imc/broken/"))
        cpu = Records.parse(output).one("cpu")
        self.assertEqual({}, cpu["coverage"])
        for name, amount in amounts.items():
            self.assertWithin(amount, cpu["counts"][name] / cpu["counts"]["cpu-clock"], 0.01)
        self.assertRefusal(ambiguous, 2, "several units have .* uncore_imc/ticks/ or uncore_imc_free/ticks/")
        self.assertRefusal(absent, 2, "the kernel has no PMU 'uncore_imc_9'")
        self.assertRefusal(broken, 1, "cannot count uncore_imc/broken/")

    def a_ratio_keeps_to_the_cores_that_have_all_its_events(self):
        """E-cores have no event for L1 misses, and do half as many instructions in a cycle."""
        formulas = ("-m mpki=1000*L1-dcache-load-misses/instructions -m 'on_p={cpu_core/instructions/}/instructions' "
                    "-m 'sum=({cpu_core/instructions/} + {cpu_atom/instructions/}) / instructions'")
        output, replayed, mixed, written, of_slots = yield [
            f"{JSON} -d 60 -S cache --record /tmp/cache.db -- {VISITOR}", f"{JSON} replay /tmp/cache.db",
            f"{JSON} replay /tmp/cache.db -m r=L1-dcache-load-misses/instructions",
            f"{JSON} {formulas} -e cs -- {VISITOR}",
            f"taskset 1 {JSON} -e cs -m r=100*topdown-retiring/slots -- {SPIN}"]
        total = busiest(output)
        self.assertWithin(5, total["metrics"]["l1d_miss_pct"], 0.03)
        self.assertLess(total["counts"]["L1-dcache-load-misses"] / total["counts"]["L1-dcache-loads"], 0.045)
        self.assertEqual(total, busiest(replayed))
        self.assertIsNone(busiest(mixed)["metrics"]["r"])
        metrics, notices = busiest(written)["metrics"], Records.parse(written).notices()
        self.assertWithin(15, metrics["mpki"], 0.03)
        self.assertWithin(1, metrics["sum"], 0.03)
        self.assertLess(metrics["on_p"], 0.95)
        self.assertEqual(["on_p"], re.findall(r"(\w+) sets one type of core's counts against", notices))
        self.assertWithin(40, busiest(of_slots)["metrics"]["r"], 0.01)

    def one_type_s_events_are_scaled_for_a_thread_that_stays_there(self):
        """Twelve events take turns on six counters. Each counts 400 in 1,000 cycles, and a cycle is a nanosecond."""
        events = [f"cpu_core/event=0xc4,period={n}/" for n in range(1, 13)]
        run = f"{JSON} -H -d 60 -e task-clock,{','.join(events)} --"
        outputs = yield [f"taskset -c 0 {run} ./workload 'spin 500'", f"{run} {VISITOR}"]
        stayed, moved = (busiest(output, "thread_total") for output in outputs)
        for event in events:
            rates = [total["counts"][event] / total["counts"]["task-clock"] for total in (stayed, moved)]
            self.assertLess(stayed["coverage"][event], 0.9)
            self.assertWithin(0.4, rates[0], 0.25)  # The guest's PMU is off for long at each turn.
            self.assertWithin(0.4 * moved["coverage"][event], rates[1], 0.25)

    def each_type_of_core_samples_its_loads(self):
        """The two types have different codes for mem-loads, and only P-cores need mem-loads-aux."""
        outputs = yield [f"taskset -c {cpu} {JSON} profile --stacks none --by data -e mem-loads:u -c 50000 -- "
                         "./workload 'spin 200'" for cpu in (0, 1)]
        for output in outputs:
            row = Records.parse(output).one("profile_row", name="[stack]")
            self.assertEqual((100, {"L1": row["self"]}), (row["latency"], row["levels"]))

    def each_type_of_core_has_its_own_stalls(self):
        output, = yield [f"{JSON} -d 60 -S stalls -- {VISITOR}"]
        for name, percent in {"frontend_stall_pct": (0x9c + 1 + 6) / 10, "load_stall_pct": (0xa6 + 0x21 + 5) / 10,
                              "e_load_stall_pct": (0x05 + 0xff) / 10}.items():
            self.assertWithin(percent, busiest(output)["metrics"][name], 0.05)

    def assertIpcOfEachType(self, calls):
        """
        Of every three calls of touch(), the first is on the P-core and the others are on the E-core. The host can stop
        the guest between the readings of two counters, so only the median is sure.
        """
        self.assertEqual([faults for n in range(1, 16) for faults in (n, n, 7)][1:],
                         [call["counts"]["faults"] for call in calls][1:])
        for first, ipc in enumerate((2, 1, 1)):
            self.assertWithin(ipc, statistics.median(call["metrics"]["ipc"] for call in calls[first::3]), 0.1)

    def root_s_calls_add_up_the_types_of_core(self):
        """Probes that are inherited, and those that each type gets for itself. Eight of those take uprobes."""
        run = f"{JSON} calls touch wander --no-stacks -e cycles,instructions,faults,L1-dcache-load-misses"
        inherited, own, replayed = map(Records.parse, (yield [
            f"{run} -- {WANDER}", f"{run} --follow exact --record /tmp/calls.db -- {WANDER}",
            f"{JSON} replay /tmp/calls.db"]))
        for records, method in (inherited, "breakpoint"), (own, "uprobe"), (replayed, "uprobe"):
            self.assertEqual(method, records.one("probe", function="touch")["method"])
            touches, moves = (records.of("call", function=name) for name in ("touch", "wander"))
            self.assertIpcOfEachType(touches)
            self.assertEqual(list(range(4, 32, 2)), [call["counts"]["faults"] for call in moves[1:]])
            self.assertWithin(1, statistics.median(call["counts"]["cycles"] / call["cpu_ns"] for call in moves), 0.2)
            for move, on_p in zip(moves, touches[::3], strict=True):
                self.assertGreater(move["counts"]["cycles"], on_p["counts"]["cycles"])
            self.assertEqual([True, False, False] * 15 + [False] * 15,
                             [call["counts"]["L1-dcache-load-misses"] is not None for call in touches + moves])
            total = records.one("call_total", function="touch", tid=None)
            self.assertEqual(["L1-dcache-load-misses"], list(total["coverage"]))

    def a_user_s_calls_are_counted_unless_they_move(self):
        stayed, moved, crowded = map(Records.parse, (yield [
            "echo 2 >/proc/sys/kernel/perf_event_paranoid; "
            + as_user(f"{JSON} calls {functions} --no-stacks -e cycles,instructions,faults -- {WANDER}")
            for functions in ("touch", "wander", "touch wander")]))
        self.assertIpcOfEachType(stayed.of("call"))
        self.assertNotIn("type of core", stayed.notices())
        self.assertEqual([(True, {None})] * 15,
                         [(call["cpu_ns"] > 0, set(call["counts"].values())) for call in moved.of("call")])
        self.assertRegex(moved.notices(), "calls that move to another type of core have no counts.*run as root")
        counts = crowded.one("call", function="wander", n=5)["counts"]
        self.assertEqual((10, None), (counts["faults"], counts["cycles"]))
        self.assertRegex(crowded.notices(), "each type of core needs its own probes, which makes 8 breakpoints")

    def stalls_on_a_kernel_with_the_first_zen_s_codes(self):
        """The driver here is new, so the code that reaches it shows that pfmtop did not leave the choice to it."""
        old = ("echo event=0x87,umask=0x02 >cpu/events/stalled-cycles-frontend; "
               "echo event=0x87,umask=0x01 >cpu/events/stalled-cycles-backend")
        _, output, code, back, _ = yield with_pmus(
            old, f"{JSON} -S stalls -m 'named=100*{{cpu/stalled-cycles-frontend/}}/cycles' -- {SPIN}",
            "echo stalled-cycles-frontend | ./encode_events", refused("-e cpu/stalled-cycles-backend/ -- true"))
        records = Records.parse(output)
        metrics = records.one("process_total")["metrics"]
        self.assertEqual({"frontend_stall_pct": 20, "named": 20}, {name: round(pct) for name, pct in metrics.items()})
        self.assertIn("not counting stalled-cycles-backend: this CPU has no such counter", records.notices())
        self.assertEqual("stalled-cycles-frontend 0xa9 0\n", code)
        self.assertRefusal(back, 1, ".*though the kernel offers one")
