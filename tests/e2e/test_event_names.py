"""Event names as perf, libpfm4 and PAPI spell them, and the codes that reach the kernel."""
import platform
import re

from harness import EXPECTED_SKIP, Records, variants

CORE_FORMAT = {"format/event": "config:0-7,32-35", "format/umask": "config:8-15", "format/edge": "config:18",
               "format/ldlat": "config1:0-15"}


def pmu(name, type_number, files):
    return {f"{name}/{file}": text for file, text in {"type": type_number, **files}.items()}


class Opens:
    def opened(self, event, *options):
        """What pfmtop asks the kernel for, whether or not it has such a counter, but for its own clocks."""
        self.need_program("strace")
        strace = ["strace", "-v", "-X", "raw", "-e", "trace=perf_event_open", "-o", self.folder / "calls", *options]
        self.run_pfmtop("-e", event, "--", "true", wrapper=strace, env={**self.env, "ASAN_OPTIONS": "detect_leaks=0"})
        calls = [{key: eval(value) for key, value in re.findall(r"(\w+)=([0-9a-fx<|]+)\b", line)}
                 for line in (self.folder / "calls").read_text().splitlines() if "type=" in line]
        return [call for call in calls if (call["type"], call["config"]) != (1, 1)]

    def totals(self, events, work, command):
        monitor = self.monitor("-H", "-d", "50ms", "-e", events, "-p", work.pid)
        work(command)
        return monitor.stop()


@variants()
class Names(Opens):
    def test_any_spelling_of_an_event_counts_the_same(self):
        self.need_counters()
        work = self.workload()
        tid = work.warm_thread("toucher")
        names = ["faults", "PAGE-FAULTS", "Minor-Faults:U", "faults:pp", "faults:u:p", "perf::page-faults:u=1",
                 "PERF_COUNT_SW_PAGE_FAULTS", "faults/name=F/",
                 "software/config=2/u", "SOFTWARE/config=0x5,period=9/:u"]
        records = self.totals(",".join(names) + ", { minor-faults , page-faults }:u", work, "on toucher touch 321")
        self.assertEqual(dict.fromkeys([*names, "minor-faults:u", "page-faults:u"], 321),
                         records.one("thread_total", tid=tid)["counts"])

    def test_a_breakpoint_counts_each_write(self):
        self.need_counters()
        work = self.workload()
        tid = work.warm_thread("poker")
        address = work("poke 0")
        names = [f"mem:{address:#x}:w", f"MEM:{address}/8:RW:u", f"mem:{address + 64:#x}"]
        counts = self.totals(",".join(names), work, "on poker poke 777").one("thread_total", tid=tid)["counts"]
        self.assertEqual([777, 777], [counts[name] for name in names[:2]])
        five = ",".join(f"mem:{address + 8 * n}:w" for n in range(5))
        self.assertRefused(self.run_pfmtop("-e", five, "-p", work.pid), 1, "debug registers")
        self.assertRefused(self.run_pfmtop("-e", f"mem:{address}/3:w", "-p", work.pid), 1, "multiple of the length")

    def test_tracepoints_count_and_agree_with_perf(self):
        self.need_program("perf")
        self.mount_tracefs()
        command = [self.workload_path, "call 300", "on other call 200", "on other quit", "children 2 call 50"]
        name = "syscalls:sys_enter_getppid"
        if not self.privileged:
            return self.assertRefused(self.run_pfmtop("-e", name, "--", "true"), 1, "/sys/kernel/tracing", "root")
        records = self.run_json("-e", f"{name},{name.upper()}:u,sched:sched_stat_runtime", "--", *command)
        self.assertEqual("ns", records.event("sched:sched_stat_runtime")["unit"])
        peer = self.execute([*self.as_user, "perf", "stat", "-x,", "-e", name, "--", *command])
        self.assertEqual(600, int(peer.stderr.split(",")[0]))
        for spelling in (name, name.upper() + ":u"):
            self.assertEqual(600, sum(r["counts"][spelling] or 0 for r in records.of("process_total")))
        self.assertRefused(self.run_pfmtop("-e", "sched:sched_swich"), 2, "did you mean sched:sched_switch")
        self.assertRefused(self.run_pfmtop("-e", "sched:sched_switch:u", "--", "true"), 1, "only in kernel mode")
        self.assertRefused(self.run_pfmtop("-e", "ftrace:function", "--", "true"), 2, "unknown event")

    def test_a_pattern_stands_for_the_tracepoints_that_it_matches(self):
        self.mount_tracefs()
        pattern = "syscalls:sys_enter_getp?id"
        if not self.privileged:
            return self.assertRefused(self.run_pfmtop("-e", pattern, "--", "true"), 1, "/sys/kernel/tracing", "root")
        names = ["syscalls:sys_enter_getpgid", "syscalls:sys_enter_getppid"]
        live = self.run_json("-e", f"{pattern},cs", "--record", "run.db", "--", self.workload_path, "call 300")
        for records in (live, self.run_json("replay", "run.db", "-e", "sys*:*GETP*")):
            total, = records.of("process_total")
            self.assertEqual([0, 300], [total["counts"][name] for name in names])
        listed = self.run_json("events", pattern)
        self.assertEqual(names, [record["name"] for record in listed.of("event")])
        self.assertRefused(self.run_pfmtop("replay", "run.db", "-e", "sched:*"), 1, "not in the recording")
        self.assertRefused(self.run_pfmtop("-e", "sched:nothing*"), 2, "matches no tracepoint")
        self.assertRefused(self.run_pfmtop("-e", "ftrace:*"), 2, "matches no tracepoint")
        self.assertRefused(self.run_pfmtop("-e", "syscalls:sys_enter_*"), 2, "at most 32", "pfmtop syscalls")
        self.assertRefused(self.run_pfmtop("-e", "syscalls:sys_enter_get*,syscalls:sys_exit_get*"), 2,
                           "with the other events")
        self.assertRefused(self.run_pfmtop("profile", "-e", pattern, "--", "true"), 2, "matches 2 tracepoints")

    def test_tracefs_is_never_mounted_for_us(self):
        self.need_root()
        script = 'umount -q -a -t tracefs,debugfs; "$@"; status=$?; ! grep tracefs /proc/mounts && exit $status'
        self.as_user = ["unshare", "--mount", "sh", "-c", script, "sh", *self.as_user]
        self.assertRefused(self.run_pfmtop("-e", "sched:sched_switch", "--", "true"), 1, "mount -t tracefs")
        self.assertIn("no tracepoints are listed", self.run_pfmtop("events").stderr)

    def test_a_wrong_name_gets_the_nearest_right_ones(self):
        for typed, right in [("cylces", "cycles"), ("page_fault:u", "page-faults"), ("minor", "minor-faults"),
                             ("contextswitches", "context-switches"), ("papi_tot_inst", "PAPI_TOT_INS"),
                             ("l1-dcache-load-mises", "L1-dcache-load-misses"), ("faults-major", "major-faults")]:
            with self.subTest(typed):
                self.assertRefused(self.run_pfmtop("-e", typed), 2, f"'{typed}'; did you mean {right}")

    def test_a_malformed_name_says_how_to_write_it(self):
        for typed, words in [("{cs", "not closed"), ("{cs,{faults}}", "not closed"), ("cs}", "out of place"),
                             ("{}", "empty"), ("{cs}u", "{a,b}:u"), ("mem:here", "mem:0xADDRESS"),
                             ("mem:1:q", "mem:0xADDRESS"), ("software/config=2", "PMU/TERM=VALUE"),
                             ("software/config=x/", "not a number"), ("software/evnt=1/", "its terms are config"),
                             ("ipc", "-S"), ("duration_time", "interval"), ("faults;x", "'faults;x'; did you"),
                             ("nosuch/event=1/", "no PMU 'nosuch'"), ("faults:h", "add :u or :k")]:
            with self.subTest(typed):
                self.assertRefused(self.run_pfmtop("-e", typed), 2, words)

    def test_a_preset_that_does_not_map_says_so(self):
        self.assertRefused(self.run_pfmtop("-e", "PAPI_FP_OPS"), 1, "maps to no generic event")
        self.assertRefused(self.run_pfmtop("-e", "papi_br_prc"), 1, "branches - branch-misses")


@variants(user=False)
class Encodings(Opens):
    def test_all_generic_events_have_perf_s_codes(self):
        self.need_program("perf")
        listed = Records.parse(self.run_pfmtop("events", "--all", "--pmu", "perf", "--format", "json").stdout)
        self.assertEqual(12 + 10 + 32, len(listed))
        for name in (record["name"] for record in listed):
            dump = self.execute(["perf", "stat", "-vv", "-e", name, "true"]).stderr.split("perf_event_attr:")[1]
            peer = {key: int(value, 0) for key, value in re.findall(r"^ +(type|config) +(\w+)", dump, re.M)}
            self.assertIn(f"encoding: type {peer.get('type', 0)}, config {peer.get('config', 0) & 0xffffffff:#x}\n",
                          self.run_pfmtop("events", "--all", "--pmu", "perf", name).stdout)

    def test_modifiers_terms_and_presets_reach_the_kernel(self):
        self.write_pmus(pmu("cpu", 4, {**CORE_FORMAT, "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3"}))
        for name, fields in {
            "cycles:uk": {"type": 0, "config": 0, "exclude_user": 0, "exclude_kernel": 0},
            "Instructions:kpp": {"type": 0, "config": 1, "exclude_user": 1, "exclude_kernel": 0, "precise_ip": 0},
            "branches:GID": {"config": 4, "exclude_host": 1, "exclude_guest": 0, "exclude_idle": 1, "pinned": 1},
            "R01C2:u": {"type": 4, "config": 0x1c2, "exclude_kernel": 1},
            "cpu/event=0x3c,umask=0/": {"type": 4, "config": 0x3c, "exclude_kernel": 0},
            "CPU/Event=0x1C2, umask=16, edge/k": {"config": 0x1000410c2, "exclude_user": 1},
            "cpu/mem-loads,ldlat=30/": {"config": 0x1cd, "config1": 30}, "mem-loads": {"config": 0x1cd, "config1": 3},
            "cpu/r8/": {"type": 4, "config": 8}, "cpu/cycles/u": {"type": 0, "config": 0, "exclude_kernel": 1},
            "PAPI_TOT_CYC": {"type": 0, "config": 0}, "papi_tot_ins:u": {"config": 1, "exclude_kernel": 1},
            "PAPI_REF_CYC": {"config": 9}, "PAPI_BR_INS": {"config": 4}, "PAPI_BR_MSP": {"type": 0, "config": 5},
            "PAPI_L1_DCM": {"type": 3, "config": 0x10000}, "PAPI_L1_ICM": {"config": 0x10001},
            "PAPI_L3_LDM": {"config": 0x10002}, "PAPI_TLB_IM": {"config": 0x10004},
        }.items():
            with self.subTest(name):
                call = self.opened(name)[0]
                self.assertEqual(fields, {key: call.get(key, 0) for key in fields})
        self.assertRefused(self.run_pfmtop("-e", "cpu/umask=256/"), 2, "does not fit")

    def test_a_vcpu_s_work_in_its_guest_is_counted_unless_the_pmu_cannot(self):
        self.write_pmus(pmu("cpu", 4, CORE_FORMAT))
        for name, excluded in {"cycles": 0, "r3c": 0, "cpu/event=0x3c/": 0, "cycles/name=c/": 0, "cycles:H": 1,
                               "perf::cycles": 0, "perf::cycles:mh=1": 1}.items():
            with self.subTest(name):
                self.assertEqual(excluded, self.opened(name)[0]["exclude_guest"])
        self.opened("r3c")
        lines = [line for line in (self.folder / "calls").read_text().splitlines() if "type=" in line]
        first = next(number for number, line in enumerate(lines, 1) if "config=0x3c" in line)
        for name, tries in {"r3c": [0, 1], "r3c:GH": [0]}.items():
            calls = self.opened(name, "-e", f"inject=perf_event_open:error=EOPNOTSUPP:when={first}")
            self.assertEqual(tries, [call["exclude_guest"] for call in calls if call["config"] == 0x3c][:2])

    def test_on_arm_the_advice_goes_with_last_level_misses_and_page_walks(self):
        codes = {"ll_cache_miss_rd": 0x37, "dtlb_walk": 0x34, "itlb_walk": 0x35}
        events = {**codes, "l1d_cache_refill": 3, "l1d_tlb_refill": 5}
        self.write_pmus(pmu("armv8_pmuv3_0", 1000, {"cpus": "0", "format/event": "config:0-15", **{
            f"events/{name}": f"event={code:#06x}" for name, code in events.items()}}))
        sets = self.run_pfmtop("events", "--sets").stdout
        advised = re.findall(r"1000 \* (\S+) / instructions\n.*(?:memory sets the pace|huge pages|spread out)", sets)
        self.assertEqual(["{cpu/ll_cache_miss_rd/}", "LLC-load-misses", "{cpu/dtlb_walk/}", "{cpu/itlb_walk/}"],
                         advised)
        self.assertRegex(sets, r"cache-misses / instructions\n +level 1 misses")
        for name, code in codes.items():
            self.assertEqual((1000, code), tuple(map(self.opened(f"cpu/{name}/")[0].get, ("type", "config"))))

    def test_libpfm_s_errors_are_corrected_in_tables_that_no_guest_has(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "libpfm4 has Intel's tables only on x86")
        for name, code in {"hsw::L2_RQSTS:RFO_HIT": 0xc224, "ivb::MOVE_ELIMINATION:INT_ELIMINATED": 0x158,
                           "glm::CPU_CLK_UNHALTED:CORE_P": 0x3c, "hsw::UOPS_RETIRED:STALL_CYCLES": 0x18001c2}.items():
            with self.subTest(name):
                listing = self.run_pfmtop("events", "--all", name).stdout
                value = re.search(r"encoding: .*(?:value|config) (\w+)", listing)
                self.assertEqual(code, int(value[1], 0) & 0xff84ffff)  # Without the bits that enable the counter.

    def test_another_cpu_s_event_is_never_opened(self):
        listed = Records.parse(self.run_pfmtop("events", "--all", "--format", "json", "retired").stdout)
        name = next(record["name"] for record in listed if "another CPU" in (record["reason"] or ""))
        self.assertEqual([], self.opened(name))
        self.assertRefused(self.run_pfmtop("-e", name, "--", "true"), 1, "another CPU")

    def test_each_type_of_core_is_asked_for_a_generic_or_raw_event(self):
        self.write_pmus({**pmu("cpu_core", 4, {"cpus": "0", **CORE_FORMAT}),
                         **pmu("cpu_atom", 1000, {"cpus": "1", **CORE_FORMAT})})
        for name, codes in {"branch-misses": [(0, 1000 << 32 | 5), (0, 4 << 32 | 5)],
                            "LLC-loads": [(3, 1000 << 32 | 2), (3, 4 << 32 | 2)], "r1c2": [(1000, 0x1c2), (4, 0x1c2)],
                            "cpu/event=0x3c/": [(1000, 0x3c), (4, 0x3c)], "cpu_atom/event=7/": [(1000, 7)]}.items():
            with self.subTest(name):
                calls = self.opened(name)[:len(codes)]
                self.assertEqual(codes, [(call["type"], call["config"]) for call in calls])

    def test_the_counts_of_two_types_of_core_are_added(self):
        """Page faults stand in for hardware events here."""
        common = {"format/event": "config:0-15", "events/br_mis_pred": "event=2"}
        self.write_pmus({**pmu("big", 1, {"cpus": "0", **common, "events/bus_cycles": "event=2"}),
                         **pmu("little", 1, {"cpus": "1", **common})})
        work = self.workload()
        tid = work.warm_thread("toucher")
        records = self.totals("{branch-misses,br_mis_pred},bus-cycles,little/br_mis_pred/", work,
                              "on toucher touch 500")
        thread = records.one("thread_total", tid=tid)
        self.assertEqual([1000, 1000, 500, 500], list(thread["counts"].values()))
        self.assertEqual({}, thread["coverage"])
        self.assertIn("counting bus-cycles, little/br_mis_pred/ on only some types of core", records.notices())

    def test_a_scale_and_a_unit_from_sysfs_apply(self):
        files = {"format/event": "config:0-7", "events/paged": "event=2", "events/paged.scale": "3.90625e-3",
                 "events/paged.unit": "MiB"}
        self.write_pmus({**pmu("pager", 1, files),
                         **pmu("socket", 1, {**files, "events/paged": "event=7", "cpumask": "0"})})
        work = self.workload()
        tid = work.warm_thread("toucher")
        records = self.totals("pager/paged/", work, "on toucher touch 384")
        self.assertEqual("MiB", records.event("pager/paged/")["unit"])
        self.assertEqual(1.5, records.one("thread_total", tid=tid)["counts"]["pager/paged/"])
        self.assertRefused(self.run_pfmtop("-e", "socket/paged/", "--", "true"), 1, "belongs to no thread", "-C")
