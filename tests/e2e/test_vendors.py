"""What means the same on Intel, AMD and Arm, by different events: the sets, and profiles of loads and stores."""
import platform
import re

from guest import JSON, X86Case, as_user
from harness import EXPECTED_SKIP, Case, Records
from test_event_names import CORE_FORMAT, Opens, pmu

SPIN = "./workload 'spin 40'"
IBS = "/sys/module/x86pmu/parameters/ibs"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
ENABLING_BITS = 0x7b0000
NOTHING_DELIVERED = "IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE"


def profile(arguments, command=SPIN):
    return f"{JSON} profile --stacks none {arguments} -- {command}"


def refused(arguments):
    return f"./pfmtop profile -b {arguments} -- true; echo $?"


def samples(output):
    return Records.parse(output).one("profile")["samples"]


def stack_row(output):
    """In the guest, every sampled access is to the top of the stack."""
    return Records.parse(output).one("profile_row", name="[stack]")


class Guests(X86Case):
    def test_sapphire_rapids(self):
        self.check("sapphirerapids", self.loads_have_a_latency_and_a_level(), self.the_highest_precision_is_told(),
                   self.metrics("stalls", frontend_stall_pct=(0x9c + 1 + 6) / 10,
                                load_stall_pct=(0xa6 + 0x21 + 5) / 10),
                   self.cap_perfmon_is_advised_only_where_it_helps(), watchdog=True)

    def test_zen_4(self):
        self.check("zen4", self.without_ibs_the_refusals_name_it(), self.ibs_keeps_the_accesses_that_were_asked_for(),
                   self.ibs_takes_precise_cycles_and_any_period(), self.ibs_needs_kernel_mode(),
                   self.an_older_kernel_s_ibs_is_opened_on_the_cpus(),
                   self.metrics("stalls", frontend_stall_pct=20, load_stall_pct=(0xd6 + 0xa2) / 10),
                   self.metrics("cache", cache_mpki=5, l1d_miss_pct=5, llc_mpki=(0x43 + 0x48) / 2),
                   self.metrics("memory", llc_mpki=(0x43 + 0x48) / 2))

    def assertRefusal(self, output, pattern):
        self.assertRegex(output, rf"\Apfmtop: cannot sample {pattern}[^\n]*\n1\n\Z")

    def metrics(self, name, **expected):
        output, = yield [f"{JSON} -S {name} -- {SPIN}"]
        records = Records.parse(output)
        self.assertNotIn("not counting", records.notices())
        for metric, value in expected.items():
            self.assertWithin(value, records.one("process_total")["metrics"][metric], 0.01)

    def loads_have_a_latency_and_a_level(self):
        """The driver refuses each of these unless mem-loads-aux leads its group."""
        child = "sh -c \"./workload 'spin 40'; true\""
        outputs = yield [profile("--by data -e mem-loads -c 20000"), profile("--by data -e mem-loads:p -F 4000", child),
                         profile("--by data -e cpu/mem-loads,ldlat=30/uP -c 20000 --entries 8 --on-full restart")]
        for row in map(stack_row, outputs):
            self.assertGreater(row["self"], 20)
            self.assertEqual((100, {"L1": row["self"]}), (row["latency"], row["levels"]))

    def the_highest_precision_is_told(self):
        output, = yield [profile("-e mem-loads:P -c 20000")]
        self.assertIn("mem-loads:P with precision 2 of 3", Records.parse(output).notices())

    def cap_perfmon_is_advised_only_where_it_helps(self):
        debian, upstream = yield [f"echo {level} >{PARANOID}; " + as_user("./pfmtop -b -C all") for level in (3, 2)]
        self.assertRegex(debian, "is 3, which forbids counting on whole CPUs; run as root, or set it to 0")
        self.assertRegex(upstream, "is 2, which forbids counting on whole CPUs; run as root or with CAP_PERFMON")

    def without_ibs_the_refusals_name_it(self):
        loads, precise = yield [refused("--by data -e mem-loads"), refused("-e cycles:p")]
        self.assertRefusal(loads, "mem-loads: .*PEBS or AMD's IBS.*; use page-faults")
        self.assertRefusal(precise, "cycles:p: .*only through IBS")

    def ibs_keeps_the_accesses_that_were_asked_for(self):
        """Of four sampled operations, two are loads, of which one takes 200 cycles from memory, and one is a store."""
        _, everything, loads, stores, both, by_function = yield [
            f"echo threads >{IBS}", *(profile(f"-c 160000 {arguments}") for arguments in (
                "-e ibs_op//", "--by data -e mem-loads", "--by data -e mem-stores", "--by data -e ibs_op/cnt_ctl=1/",
                "-e mem-loads"))]
        self.assertGreater(samples(everything), 150)
        for output, share in (loads, 0.5), (stores, 0.25), (both, 0.75), (by_function, 0.5):
            self.assertWithin(share, samples(output) / samples(everything), 0.15)
        row = stack_row(loads)
        self.assertEqual((200, ["L1", "RAM"]), (row["latency"], list(row["levels"])))
        self.assertWithin(0.5, row["levels"]["RAM"] / row["self"], 0.15)
        self.assertIn("IBS times only the loads that miss", Records.parse(loads).notices())
        self.assertIsNone(stack_row(stores)["latency"])

    def ibs_takes_precise_cycles_and_any_period(self):
        user, kernel, host = yield [profile("-e cycles:upp -c 100003"), profile("-e cycles:kP -c 100000"),
                                    refused("-e cycles:pH")]
        modules = [{row["module"] for row in Records.parse(output).of("profile_row")} for output in (user, kernel)]
        self.assertEqual((True, False, {"[kernel]"}), ("workload" in modules[0], "[kernel]" in modules[0], modules[1]))
        self.assertIn("a period of 100000", Records.parse(user).notices())
        self.assertRefusal(host, "cycles:pH: .*leave out :G, :H and :I")

    def ibs_needs_kernel_mode(self):
        loads, cycles = yield [f"echo 2 >{PARANOID}; " + as_user(refused("-e mem-loads")),
                               as_user(profile("-e cycles:P -c 100000"))]
        self.assertRefusal(loads, "mem-loads: .*cannot leave out kernel mode before Linux 6.14: .*; run as root")
        self.assertIn("sampling cycles:P without precision", Records.parse(cycles).notices())
        self.assertGreater(samples(cycles), 100)

    def an_older_kernel_s_ibs_is_opened_on_the_cpus(self):
        bystander = "./workload 'name bystander' 'spin 9000' &"
        output, dense, unprivileged = yield [
            f"echo cpus >{IBS}; {bystander} " + profile("--by process -e mem-loads") + "; kill $!; wait 2>/dev/null",
            refused("-e mem-loads -c 1600"), f"echo 1 >{PARANOID}; " + as_user(refused("-e mem-loads"))]
        self.assertEqual(["workload"], [row["name"] for row in Records.parse(output).of("profile_row")])
        self.assertRefusal(dense, "mem-loads: .*would slow other tasks")
        self.assertRefusal(unprivileged, "mem-loads: .*only whole CPUs before Linux 6.2: .*; run as root")


class MadeUpPmus(Opens, Case):
    def formulas(self, name):
        return dict(re.findall(r"^ *(\w+) = (.*)", self.run_pfmtop("events", "--sets", name).stdout, re.M))

    def test_intel_s_stall_codes_are_those_of_libpfm_s_tables(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "libpfm4 has Intel's tables only on x86")
        self.write_pmus(pmu("cpu", 4, {**CORE_FORMAT, "caps/pmu_name": ""}))
        for name, table, load in (("haswell", "hsw", "CYCLE_ACTIVITY:STALLS_LDM_PENDING"),
                                  ("broadwell", "bdw", "CYCLE_ACTIVITY:STALLS_LDM_PENDING"),
                                  ("skylake", "skl", "CYCLE_ACTIVITY:STALLS_MEM_ANY"),
                                  ("icelake", "icx", "CYCLE_ACTIVITY:STALLS_MEM_ANY"),
                                  ("granite_rapids", "spr", "EXE_ACTIVITY:BOUND_ON_LOADS"),
                                  ("meteorlake_hybrid", "spr", "EXE_ACTIVITY:BOUND_ON_LOADS")):
            (self.folder / "pmus/cpu/caps/pmu_name").write_text(name)
            with self.subTest(name):
                formulas = self.formulas("stalls")
                for metric, event in ("frontend_stall_pct", NOTHING_DELIVERED), ("load_stall_pct", load):
                    listing = self.run_pfmtop("events", "--all", f"{table}::{event}").stdout
                    value = int(re.search(r"encoding: .*(?:value|config) (\w+)", listing)[1], 0)
                    self.assertRegex(formulas[metric], rf"\br{value & ~ENABLING_BITS:x}\b")
                self.assertNotIn("backend_stall_pct", formulas)

    def test_e_cores_and_the_later_hybrids_have_the_stall_codes_of_intel_s_lists(self):
        self.write_pmus(pmu("cpu", 4, {**CORE_FORMAT, "caps/pmu_name": ""}))
        p_cores = {"frontend_stall_pct": "cpu_core/r800019c/", "load_stall_pct": "cpu_core/r50021a6/"}
        both = {**p_cores, "e_load_stall_pct": "cpu_atom/rff05/"}
        e_cores = {"frontend_stall_pct": "stalled-cycles-frontend", "load_stall_pct": "rff05"}
        for name, events in {"gracemont": e_cores, "crestmont": e_cores, "lunarlake_hybrid": both,
                             "arrowlake_hybrid": both, "pantherlake_hybrid": p_cores,
                             "arrowlake_h_hybrid": {**both, "lp_load_stall_pct": "cpu_lowpower/rff05/"}}.items():
            (self.folder / "pmus/cpu/caps/pmu_name").write_text(name)
            with self.subTest(name):
                self.assertEqual(events, {metric: formula.split()[2].strip("{}")
                                          for metric, formula in self.formulas("stalls").items()})

    def test_on_neoverse_branches_are_the_retired_ones(self):
        self.write_pmus(pmu("armv8_pmuv3_0", 1000, {"cpus": "0", "format/event": "config:0-15",
                                                    "events/br_retired": "event=0x0021",
                                                    "events/br_mis_pred_retired": "event=0x0022"}))
        self.assertEqual("100 * {cpu/br_mis_pred_retired/} / {cpu/br_retired/}",
                         self.formulas("branch")["branch_miss_pct"])
        self.opened("branches")
        lines = [line for line in (self.folder / "calls").read_text().splitlines() if "type=" in line]
        generic = next(number for number, line in enumerate(lines, 1) if re.search(r"type=0,.* config=0x4,", line))
        calls = self.opened("branches", "-e", f"inject=perf_event_open:error=ENOENT:when={generic}")
        self.assertEqual([(0, 4), (1000, 0x21)], [(call["type"], call["config"]) for call in calls[:2]])

    def test_a_newer_kernel_s_ibs_is_told_to_filter_the_mode(self):
        self.need_program("strace")
        self.write_pmus(pmu("ibs_op", 1000, {"format/cnt_ctl": "config:19", "format/swfilt": "config2:0"}))
        self.run_pfmtop("profile", "-b", "-e", "mem-loads:u", "--", "true",
                        wrapper=["strace", "-v", "-X", "raw", "-e", "trace=perf_event_open", "-o", "calls"])
        self.assertRegex((self.folder / "calls").read_text(),
                         r"type=0x3e8,.* config=0x80000,.* exclude_kernel=1,.* config2=0x1,")
