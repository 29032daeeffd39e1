"""The names of perf and of vendors' JSON files, on Linux's own x86 drivers. names_vs_perf.py has all the models."""
from guest import JSON, as_user
from harness import Records
from name_helpers import INTEL_HEADER, NamesCase, intel_file, write_files

SPIN = "./workload 'spin 40'"


class GuestNames(NamesCase):
    def test_zen(self):
        self.check("zen", self.every_name_has_perf_s_code(222), self.perf_s_names_count_for_a_user(),
                   self.another_build_of_perf_stands_in_for_a_wrapper_that_fails())

    def test_alder_lake(self):
        write_files(self.payload / "files", {
            "mapfile.csv": INTEL_HEADER + "GenuineIntel-6-97,V1,/ADL/e.json,hybridcore,0x20,0x000001,Atom\n"
                                          "GenuineIntel-6-97,V1,/ADL/p.json,hybridcore,0x40,0x000001,Core\n",
            "ADL/e.json": intel_file(BOTH__TYPES={"EventCode": "0x71", "UMask": "0x02"}),
            "ADL/p.json": intel_file(BOTH__TYPES={"EventCode": "0xa6", "UMask": "0x21", "CounterMask": "5"},
                                     ONLY__P={"EventCode": "0xb1", "UMask": "0x01"}),
            "config.ini": "[defaults]\nevent-files = .\n"})
        self.check("alderlake", self.each_type_of_core_counts_its_own_code())

    def assertRates(self, rates, total, share=0.005):
        """In 1,000 cycles. The simulation counts event + umask + cmask."""
        for name, rate in rates.items():
            self.assertWithin(rate, 1000 * total["counts"][name] / total["counts"]["cycles"], share)

    def perf_s_names_count_for_a_user(self):
        events = "cycles:u,ls_locks.non_spec_lock:u,cpu/ex_ret_cond,cmask=3/u"
        output, = yield ["echo 2 >/proc/sys/kernel/perf_event_paranoid; " + as_user(f"{JSON} -e {events} -- {SPIN}")]
        total = Records.parse(output).one("process_total")
        total["counts"]["cycles"] = total["counts"]["cycles:u"]
        self.assertRates({"ls_locks.non_spec_lock:u": 0x25 + 2, "cpu/ex_ret_cond,cmask=3/u": 0xd1 + 3}, total)

    def another_build_of_perf_stands_in_for_a_wrapper_that_fails(self):
        output, = yield ["mkdir -p /usr/lib/linux-tools/5.15.0-9; mv /bin/perf /usr/lib/linux-tools/5.15.0-9; "
                         r"printf '#!/bin/sh\nexit 2\n' >/bin/perf; chmod +x /bin/perf; ./pfmtop doctor"]
        self.assertRegex(output, r"yes +processor .*x86-guest zen \(AuthenticAMD-25-1-1\)\n"
                                 r"yes +libpfm-names .*amd64_fam19h_zen3.*\n"
                                 r"yes +perf-names .*: 222 from /usr/lib/linux-tools/5.15.0-9/perf\n")

    def each_type_of_core_counts_its_own_code(self):
        """The shell has moved to its CPU before pfmtop starts, so the workload never runs on the other."""
        events = "--config files/config.ini -e '{cycles,both.types},only.p'"
        outputs = yield [f"taskset {mask} {JSON} {events} -- {SPIN}" for mask in (1, 2)]
        on_p, on_e = (Records.parse(output).one("process_total") for output in outputs)
        self.assertRates({"both.types": 0xa6 + 0x21 + 5, "only.p": 0xb1 + 1}, on_p, 0.05)
        self.assertRates({"both.types": 0x71 + 2}, on_e, 0.05)
        self.assertIsNone(on_e["counts"]["only.p"])
