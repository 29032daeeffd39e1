"""
The names of perf and of vendors' JSON files, on a made-up machine. Its PMUs are really the kernel's software events, so
that event 2 counts page faults. tests/e2e/test_guest_names.py has the real drivers.
"""
import json
import os
import platform
import shutil

from harness import EXPECTED_SKIP, NOBODY, Case, Records, programs, state_of, variants, wait_until
from name_helpers import INTEL_HEADER, intel_file, parse_encodings, write_files
from terminal import Terminal

ICE_LAKE = ("processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 106\nmodel name\t: Xeon\n"
            "stepping\t: 6\n")
CORE_FORMATS = {"event": "config:0-7", "umask": "config:8-15,40-47", "edge": "config:18", "inv": "config:23",
                "cmask": "config:24-31", "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15"}
CHA_FORMATS = {"event": "config:0-7", "umask": "config:8-15,32-57"}
# The forms of perf 5.10, 6.1, 6.6 and 6.12, in that order.
LISTING = """  cpu-cycles OR cpu/cpu-cycles/                      [Kernel PMU event]

cache:
  old.faults                                        \n       [Faults, as in a/b=c/ or
        x/y=1/
        and so on]
        cpu/(null)=0x186a3,event=0x2/ \n  made_up.faults
       [Touches of fresh pages [This event is alias to A.B]
        (Precise event)]
        cpu/event=0x2,period=0x186a3/ \n  default.faults
       [Faults. Unit: cpu]
        default_core/event=2,period=100003/
  wrapped.code
       [Long. Unit: cpu]
        cpu/event=0xa5,cmask=0x1,edge=0x1,inv=0x1,period=0x186a3,
        umask=0x7/
  unc_cha_clock.any
       [Ticks. Unit: uncore_cha]
        uncore_cha/event=0,umask=0/
  needs.frontend
       [Tagged]
        cpu/event=0xc6,frontend=0x11/
  hwmon.temp
       [Of a PMU that counts no events]
        hwmon_acpi/config=0x1/
"""


def pmu(name, number, formats, **files):
    return {f"{name}/type": number, **{f"{name}/format/{term}": bits for term, bits in formats.items()},
            **{f"{name}/{file}": text for file, text in files.items()}}


class MadeUpMachine:
    def make_machine(self, cpuinfo=ICE_LAKE, core_type=1, pmus=None):
        self.folder.chmod(0o1777)  # Root runs no perf that others could replace.
        self.write_pmus(pmus or {**pmu("cpu", core_type, CORE_FORMATS),
                                 **pmu("uncore_cha_0", 70, CHA_FORMATS, cpumask=0),
                                 **pmu("uncore_cha_1", 71, CHA_FORMATS, cpumask=0)})
        write_files(self.folder, {"cpuinfo": cpuinfo})
        self.mount("--bind", self.folder / "cpuinfo", "/proc/cpuinfo")
        # The tools that start pfmtop, but no perf. libpfm4 is left with its generic events.
        (self.folder / "bin").mkdir()
        for tool in ("unshare", "sh", "mount", "setpriv", "true", "env"):
            (self.folder / "bin" / tool).symlink_to(shutil.which(tool))
        self.env |= {"PATH": f"{self.folder}/bin", "LIBPFM_FORCE_PMU": "perf"}

    def install_perf(self, script):
        write_files(self.folder, {"bin/perf": f"#!/bin/sh\necho \"$*\" >>{self.folder}/asked\n{script}\n",
                                  "listing": LISTING})
        (self.folder / "bin/perf").chmod(0o755)

    def times_asked(self):
        return len((self.folder / "asked").read_text().splitlines()) if (self.folder / "asked").exists() else 0

    def use_files(self, files, line="event-files = files"):
        write_files(self.folder / "files", files)
        write_files(self.folder, {"pfmtop/config.ini": f"[defaults]\n{line}\n"})
        self.env["XDG_CONFIG_HOME"] = str(self.folder)
        if not (self.folder / "pfmtop/files").exists():
            (self.folder / "pfmtop/files").symlink_to("../files")

    def encode(self, *names, folder=()):
        (self.folder / "names").write_text("\n".join(names))
        with open(self.folder / "names") as names_file:
            driver = programs() / ("sanitized" if self.sanitized else "") / "list_encodings"
            done = self.execute([*self.as_user, driver, *folder], stdin=names_file)
        return {name: (sorted(codes), boxes, remark)
                for name, (codes, boxes, remark) in parse_encodings(done.stdout).items()}

    def doctor(self, name):
        return Records.parse(self.run_pfmtop("doctor", "--format", "json").stdout).one("capability", name=name)

    def assertCountsFaults(self, *names):
        self.need_counters()
        records = self.run_json("-e", ",".join([*names, "cpu/event=2/u"]), "--",
                                self.workload_path, "touch 300")
        counts = records.one("process_total")["counts"]
        self.assertGreaterEqual(counts["cpu/event=2/u"], 300)
        self.assertEqual([counts["cpu/event=2/u"]] * len(names), [counts[name] for name in names])
        return records

    def assertUnknown(self, name, pattern):
        done = self.run_pfmtop("-e", name, "--", "true")
        self.assertRefused(done, 2)
        self.assertRegex(done.stderr, pattern)


@variants()
class PerfNames(MadeUpMachine):
    def test_the_listings_of_each_version_are_understood_and_perf_is_asked_only_when_needed(self):
        self.make_machine()
        self.install_perf(f"cat {self.folder}/listing")
        self.run_json("--", "true")
        self.run_json("-e", "cs,cpu/event=2/u", "-m", "a=cs * 2", "-m", "b=a + 1", "--", "true")
        self.assertEqual(0, self.times_asked())
        self.assertCountsFaults("old.faults:u", "Made_Up:Faults:u", "cpu/default.faults,cmask=0/u")
        self.assertEqual(1, self.times_asked())
        codes = self.encode("unc_cha_clock.any", "needs.frontend", "hwmon.temp")
        self.assertRegex(codes["unc_cha_clock.any"][2], "lists only a part of its code")
        self.assertRegex(codes["needs.frontend"][2], "needs the terms event=0xc6,frontend=0x11, and this kernel's cpu")
        self.assertRegex(codes["hwmon.temp"][2], "unknown event")
        self.assertUnknown("made_up.fault", "did you mean made_up.faults")
        found = Records.parse(self.run_pfmtop("events", "--format=json", "fresh", "pages").stdout)
        self.assertEqual([("made_up.faults", "perf-list",
                           "Touches of fresh pages [This event is alias to A.B] (Precise event)")],
                         [(event["name"], event["source"], event["description"]) for event in found])

    def test_a_perf_that_prints_whole_numbers_is_asked_once(self):
        self.make_machine()
        self.install_perf(f"cat {self.folder}/listing; echo '  wide\n        cpu/event=0xb7,offcore_rsp=0x3f00000001/'")
        self.assertEqual({"cpu/wrapped.code,cmask=3/": ([(1, 0x38407a5, 0)], "", ""),
                          "wide": ([(1, 0xb7, 0x3f00000001)], "", ""),
                          "unc_cha_clock.any": ([(70, 0, 0)], "uncore_cha", ""),
                          "uncore_cha_1/unc_cha_clock.any/": ([(71, 0, 0)], "uncore_cha_1", "")},
                         self.encode("cpu/wrapped.code,cmask=3/", "wide", "unc_cha_clock.any",
                                     "uncore_cha_1/unc_cha_clock.any/"))
        self.assertEqual(1, self.times_asked())

    def test_the_installed_perf_gives_codes_of_more_than_32_bits(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "perf has Intel's lists only on x86")
        self.need_program("perf")
        perf = shutil.which("perf")
        self.make_machine(core_type=69)
        self.install_perf(f'PERF_CPUID=GenuineIntel-6-6A-6 exec {perf} "$@"')
        # The codes are those of Intel's lists for Ice Lake servers.
        self.assertEqual({"ocr.demand_data_rd.dram": ([(69, 0x1b7, 0x73c000001)], "", ""),
                          "unc_cha_tor_inserts.ia_miss_drd_local_ddr": ([(70, 0xc8168600000135, 0)], "uncore_cha", "")},
                         self.encode("ocr.demand_data_rd.dram", "unc_cha_tor_inserts.ia_miss_drd_local_ddr"))

    def test_an_older_zen_s_list_is_doubted(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "libpfm4 has the x86 tables only on x86")
        self.make_machine("processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 97\n")
        del self.env["LIBPFM_FORCE_PMU"]
        listing = "  ex_ret_cond\n    cpu/event=0xd1/\n  ic_fw32\n    cpu/event=0x80/"
        self.install_perf(f"cat {self.folder}/listing; echo '{listing}'")
        kept, dropped = self.encode("ex_ret_cond", "ic_fw32").values()
        self.assertEqual(([(1, 0xd1, 0)], []), (kept[0], dropped[0]))
        self.assertRegex(kept[2], "ex_ret_cond is from a list for an older Zen")
        self.assertRegex(dropped[2], "not known to have that code; install a newer perf, or write perf-list::ic_fw32")
        self.assertRegex(self.assertCountsFaults("perf-list::old.faults:u").notices(), "old.faults .* an older Zen")
        self.install_perf(f"echo '{listing}\n  de_no_dispatch_per_slot.smt_contention\n    cpu/event=0xa0/'")
        self.assertEqual({"ic_fw32": ([(1, 0x80, 0)], "", "")}, self.encode("ic_fw32"))

    def test_where_libpfm_differs_it_is_said_with_both_codes(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "libpfm4 has the x86 tables only on x86")
        self.make_machine(core_type=4)
        self.env["LIBPFM_FORCE_PMU"] = "icx"
        self.install_perf("echo '  mem_load_retired.l1_hit\n    cpu/event=0xd1,umask=1/\n"
                          "  mem_load_retired.l2_hit\n    cpu/event=0xd1,umask=3/'")
        self.encode("cycles", "L1-dcache-loads", "PAPI_TOT_INS", "r1d1", "cpu/event=0xd1/")
        self.assertEqual(0, self.times_asked())
        agreed, chosen, *disputed = self.encode("mem_load_retired.l1_hit", "perf-list::mem_load_retired.l2_hit",
                                                "mem_load_retired.l2_hit:u",
                                                "icx::MEM_LOAD_RETIRED:L2_HIT:c=2:i").values()
        self.assertEqual((([(4, 0x1d1, 0)], "", ""), ([(4, 0x3d1, 0)], "", ""), 1),
                         (agreed, chosen, self.times_asked()))
        for code, (codes, _, doubt) in zip((0x2d1, 0x28002d1), disputed, strict=True):
            self.assertEqual([(4, code, 0)], codes)
            self.assertRegex(doubt, "is 0x2d1 in libpfm4 and 0x3d1 in perf, and is counted as the former; "
                                    "write perf-list::mem_load_retired.l2_hit for the other")

    def test_a_missing_or_failing_perf_is_named_as_the_cause(self):
        self.make_machine()
        self.assertUnknown("ex_ret_instr", r"libpfm4 has no table for this CPU \(GenuineIntel-6-6A-6\), and perf is "
                                           "not installed; install it, or name the vendor's files")
        self.assertUnknown("cylces", r"'cylces'; did you mean cycles\?")
        self.install_perf(r"printf 'WARNING: perf not found for kernel \033[2J5.15\n\n  Install\n' >&2; exit 2")
        self.assertUnknown("ex_ret_instr", r"bin/perf fails \(WARNING: perf not found for kernel \?\[2J5.15\); install")
        self.install_perf("true")
        self.assertRegex(self.doctor("perf-names")["cause"], "bin/perf has no list for this CPU")


class PerfAsRoot(MadeUpMachine, Case):
    def test_asking_perf_leaves_no_mount(self):
        self.need_program("perf")
        self.make_machine()
        self.install_perf(f'exec {shutil.which("perf")} "$@"')
        script = 'mount --make-rshared /; cat /proc/self/mounts >before; "$@"; cat /proc/self/mounts'
        after = self.run_pfmtop("-e", "no.such_name", "--", "true", wrapper=("sh", "-c", script, "sh")).stdout
        self.assertEqual((1, (self.folder / "before").read_text()), (self.times_asked(), after))

    def test_root_runs_no_perf_that_another_user_can_change(self):
        self.make_machine()
        self.install_perf(f"cat {self.folder}/listing")
        os.chown(self.folder / "bin", NOBODY, NOBODY)
        self.assertUnknown("old.faults", "root does not run .*bin/perf, which another user can change")
        self.env["PATH"] = f".:{self.folder}/bin"
        (self.folder / "bin/perf").rename(self.folder / "perf")
        self.assertUnknown("old.faults", "perf is not installed")
        self.assertEqual(0, self.times_asked())

    def test_a_hanging_perf_is_given_up_and_ended_with_its_children(self):
        self.make_machine()
        self.install_perf(f"sleep 600 & echo $! >{self.folder}/child; wait")
        self.assertUnknown("old.faults", "bin/perf has not answered within 10 seconds")
        self.assertEqual(1, self.times_asked())
        wait_until(lambda: state_of(int((self.folder / "child").read_text())) in (None, "Z"))

    def test_the_screen_goes_on_while_perf_is_asked(self):
        self.make_machine()
        os.mkfifo(self.folder / "go")
        self.install_perf(f"cat {self.folder}/go {self.folder}/listing")
        self.use_files({}, "event-files = /no/such")
        settings = [f"{name}={self.env[name]}" for name in ("PATH", "LIBPFM_FORCE_PMU", "XDG_CONFIG_HOME")]
        command = ["env", *settings, *self.as_user]
        self.env["PATH"] = os.environ["PATH"]
        screen = Terminal(self, [*command, self.pfmtop, "-p", self.workload(prefix=[]).pid])
        screen.expect("PID")
        screen.keys("e")
        screen.type("faults")
        screen.expect(r"search: faults_ +asking perf\.\.\.\n.*\n.*\n *page-faults")
        (self.folder / "go").write_text("")
        screen.type(" fresh")
        screen.expect(r"1 found.*\n.*\n *made_up.faults +perf-list +yes")
        screen.keys("Enter")
        screen.expect(r"PID.*made_up.faults")
        screen.expect(r"the event files are not all used")


INTEL_FILES = {
    "mapfile.csv": INTEL_HEADER + "GenuineIntel-6-6,V1,/OLD/events/old_core.json,core,,,\n"
                                  "GenuineIntel-6-6A-[01234],V1,/OLD/events/old_core.json,core,,,\n"
                                  "GenuineIntel-6-6A-[56789],V1,/ICX/events/icx_core.json,core,,,\n"
                                  "GenuineIntel-6-6A,V1,/ICX/events/icx_uncore.json,uncore,,,\n"
                                  "GenuineIntel-6-6A,V1,/ICX/events/icx_absent.json,uncore experimental,,,\n"
                                  "GenuineIntel-6-6A,V1,/ICX/metrics/icx_metrics.json,metrics,,,\n",
    "OLD/events/old_core.json": intel_file(MADE_UP__FAULTS={"EventCode": "0x05"}),
    "ICX/events/icx_core.json": intel_file(
        MADE_UP__FAULTS={"EventCode": "0x02", "BriefDescription": "Touches of\nfresh \x1b[2J pages"},
        STALLS={"EventCode": "0xA3", "UMask": "0x14", "CounterMask": "20", "Invert": "1", "EdgeDetect": 1},
        OFFCORE={"EventCode": "0xB7, 0xBB", "UMask": "0x01", "MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x3F84400001"},
        LATENCY={"EventCode": "0xcd", "UMask": "0x01", "MSRIndex": "0x3F6", "MSRValue": "0x80"},
        LONG_UMASK={"EventCode": "0xc4", "UMask": "0x01", "UMaskExt": "0x02"},
        CPU_CLK_UNHALTED__THREAD={"UMask": "0x02", "Counter": "Fixed counter 1"},
        MEM_LOAD_RETIRED__L1_HIT={"EventCode": "0xd1", "UMask": "0x01"},
        MEM_LOAD_RETIRED__L2_HIT={"EventCode": "0xd1", "UMask": "0x03"},
        NEW_REGISTER={"EventCode": "0x2a", "MSRIndex": "0x3E0", "MSRValue": "0x1"},
        DAMAGED={"EventCode": "0x2g"}),
    "ICX/events/icx_uncore.json": intel_file(
        UNC_CHA_DRD={"Unit": "CHA", "EventCode": "0x35", "UMask": "0x01", "UMaskExt": "0xC81686"},
        UNC_CHA_FIXED={"Unit": "CHA", "Counter": "FIXED"},
        UNC_CHA_FILTERED={"Unit": "CHA", "EventCode": "0x34", "Filter": "CHAFilter0[26:17]"},
        UNC_CHA_FREE={"Unit": "CHA", "CounterType": "FREERUN"},
        UNC_UPI_FLITS={"Unit": "UPI LL", "EventCode": "0x02"}),
}


def arm_cpu(number, part, revision):
    return f"processor\t: {number}\nCPU implementer\t: 0x41\nCPU variant\t: 0x0\nCPU part\t: {part}\n" \
           f"CPU revision\t: {revision}\n\n"


@variants()
class EventFiles(MadeUpMachine):
    def test_intel_s_files_give_their_codes_or_say_why_not(self):
        self.make_machine()
        self.install_perf("exit 1")
        self.use_files(INTEL_FILES)
        self.assertEqual("", self.assertCountsFaults("made_up.faults:u", "event-files::MADE_UP.FAULTS:u").notices())
        right = {"stalls": (1, 0x148414a3, 0), "offcore": (1, 0x1b7, 0x3f84400001), "latency": (1, 0x1cd, 0x80),
                 "long_umask": (1, 0x200000001c4, 0), "cpu_clk_unhalted.thread": (1, 0x3c, 0),
                 "unc_cha_drd": (70, 0xc8168600000135, 0), "unc_cha_fixed": (70, 0xff, 0)}
        wrong = {"new_register": "needs the register 0x3e0", "damaged": "its EventCode .* is not a number",
                 "unc_cha_filtered": r"filter \(CHAFilter0", "unc_cha_free": "free-running",
                 "unc_upi_flits": "the kernel has no PMU uncore_upi", "cpu/unc_cha_drd/": "is an event of cha"}
        codes = self.encode(*right, *wrong, folder=["files"])
        self.assertEqual({name: [code] for name, code in right.items()}, {name: codes[name][0] for name in right})
        for name, pattern in wrong.items():
            self.assertEqual([], codes[name][0])
            self.assertRegex(codes[name][2], pattern)
        self.assertEqual(0, self.times_asked())
        found = Records.parse(self.run_pfmtop("events", "--format=json", "--pmu=event-files", "fresh").stdout)
        self.assertEqual("Touches of?fresh ?[2J pages", found.one("event", name="made_up.faults")["description"])
        self.assertEqual("Xeon (GenuineIntel-6-6A-6)", self.doctor("processor")["detail"])

    def test_where_libpfm_differs_the_files_win_and_it_is_said(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "libpfm4 has the x86 tables only on x86")
        self.make_machine(core_type=4)
        self.use_files(INTEL_FILES)
        self.env["LIBPFM_FORCE_PMU"] = "icx"
        agreed, bare, with_table = self.encode("mem_load_retired.l1_hit", "MEM_LOAD_RETIRED:L2_HIT:u",
                                               "icx::MEM_LOAD_RETIRED:L2_HIT", folder=["files"]).values()
        self.assertEqual((([(4, 0x1d1, 0)], "", ""), [(4, 0x3d1, 0)], [(4, 0x2d1, 0)]),
                         (agreed, bare[0], with_table[0]))
        self.assertRegex(bare[2], "is 0x3d1 in the event files and 0x2d1 in libpfm4, and is counted as the former")
        self.assertRegex(with_table[2], "counted as the latter")
        self.assertRegex(self.doctor("event-files")["detail"],
                         "^15 from .*other codes for 1.*: mem_load_retired.l2_hit$")

    def test_linux_s_files_for_two_types_of_arm_core(self):
        formats = {"event": "config:0-15"}
        self.make_machine(arm_cpu(0, "0xd05", 1) + arm_cpu(1, "0xd49", 0),
                          pmus={**pmu("armv8_a55", 8, formats, cpus=0), **pmu("armv9_n2", 9, formats, cpus=1)})
        write_files(self.folder / "pmu-events/arch/arm64", {
            "mapfile.csv": "# A comment\n0x00000000410fd050,v1,arm/little,core\n0x00000000410fd493,v1,arm/later,core\n"
                           "0x00000000410fd490,v1,arm/big,core\n0x00000000410fd490,v1,arm/later,core\n",
            "common.json": [{"EventName": "L1D_WB", "EventCode": "0x15"},
                            {"EventName": "SVE_OPS", "EventCode": "0x8006"}],
            "arm/little/cache.json": [{"ArchStdEvent": "L1D_WB"}, {"EventName": "OWN", "EventCode": "0xC2"}],
            "arm/big/cache.json": [{"ArchStdEvent": "l1d_wb"}, {"EventName": "OWN", "EventCode": "0x4005"}],
            "arm/later/cache.json": [{"ArchStdEvent": "SVE_OPS"}]})
        self.assertEqual([[(8, 0x15, 0), (9, 0x15, 0)], [(8, 0xc2, 0), (9, 0x4005, 0)], [(9, 0x4005, 0)], []],
                         [codes for codes, _, _ in self.encode("l1d_wb", "own", "armv9_n2/own/", "sve_ops",
                                                               folder=["pmu-events"]).values()])

    def test_files_and_paths_as_people_save_and_type_them(self):
        self.make_machine()
        self.env["HOME"] = str(self.folder)
        rows = [";".join(f'"{field}"' for field in row.split(",")) for row in INTEL_FILES["mapfile.csv"].splitlines()]
        files = {"mapfile.csv": "\ufeff" + "\r\n\r\n".join(rows[3:]),
                 "icx_core.json": "\ufeff" + json.dumps(INTEL_FILES["ICX/events/icx_core.json"]["Events"])}
        for line in ("Event_Files: '~/files/'", "event-files = $HOME/files/mapfile.csv # Intel's"):
            self.use_files(files, line)
            self.assertCountsFaults("made_up.faults:u")

    def test_files_that_cannot_be_used_are_named_with_the_cause(self):
        self.make_machine()
        self.use_files({}, "event-files = /no/such")
        self.run_json("-e", "cs", "--", "true")
        self.assertUnknown("made_up.faults", r"/no/such: it cannot be read \(No such file.*; correct event-files")
        for files, cause in (({"icx_core.json": "<!DOCTYPE html>"}, "files: it has no mapfile.csv"),
                             ({"mapfile.csv": INTEL_HEADER}, "it has no row for this CPU, GenuineIntel-6-6A-6"),
                             ({"mapfile.csv": INTEL_FILES["mapfile.csv"]}, "icx_core.json: line 1 is not JSON"),
                             ({"icx_core.json": "[\0]\0"}, "icx_core.json: .*UTF-16")):
            self.use_files(files)
            self.assertUnknown("made_up.faults", cause)
        self.install_perf(f"cat {self.folder}/listing")
        self.assertRegex(self.assertCountsFaults("made_up.faults:u").notices(), "files are not all used: .*UTF-16")
