"""Top-down on Linux's own x86 PMU drivers, with the NMI watchdog on. The answers follow from doc/testing.md's rates."""
import base64
import gzip
import shlex
import statistics

from guest import JSON, X86Case, as_user
from harness import Records
from terminal import Terminal

SPIN = "./workload 'spin 30'"
TOPDOWN = f"{JSON} -S topdown"
SMT = "/sys/devices/system/cpu/smt/active"
ALLOW_USERS = "sysctl -q kernel.perf_event_paranoid=2"
LEVEL_1 = ("retiring", "bad_speculation", "frontend_bound", "backend_bound")
RET, BAD, FE, BE = (100 * byte / 255 for byte in (0x66, 0x1a, 0x33, 0x4c))  # The guest's PERF_METRICS.
DROPPED = (0xad + 0x10) / 60
GOLDEN_COVE = (RET, BAD + DROPPED, FE - DROPPED, BE)
SUNNY_COVE = (RET, BAD + (0x0d + 0x10) / 50 - 5, FE - (0x0d + 0x10) / 50, BE + 5)  # 50 clears cost 5 points.
GRACEMONT = (40, 10, 20, 30)
ZEN_4 = (0xc1 / 60, 0, (0x1a0 + 1) / 60, (0x1a0 + 0x1e) / 60)
# One thread that does the same work on a P-core and then on an E-core.
VISITOR = """sh -c 'for cpu in 1 2; do taskset -p $cpu $$ >/dev/null; i=0; while [ $((i += 1)) -lt 3000 ]; do :; done
                    done'"""


def beside_spinner(command):
    """As an ordinary user, whose profile is spared the reading of the kernel's symbols."""
    return f"{ALLOW_USERS}; " + as_user(f"./workload 'spin 9999' >/dev/null & {command}; kill $!")


def total_of(output):
    return max(Records.parse(output).of("process_total"), key=lambda total: total["cpu_ns"] or 0)


class GuestTopdown(X86Case):
    def test_skylake(self):
        self.check("skylake", self.five_events_share_four_counters(), self.smt_halves_a_thread_s_slots(), watchdog=True)

    def test_ice_lake(self):
        self.check("icelake", self.slots_lead_whatever_the_order(), self.calls_use_general_counters(),
                   self.the_bpf_engine_gives_each_thread_its_shares(), watchdog=True)

    def test_sapphire_rapids(self):
        self.check("sapphirerapids", self.a_recording_has_both_levels_on_another_machine(),
                   self.one_key_leads_from_the_set_to_a_profile(), watchdog=True)

    def test_alder_lake(self):
        self.check("alderlake", self.each_type_of_core_counts_by_its_slots(),
                   self.calls_get_the_shares_of_their_type_of_core(), self.root_gets_a_hybrid_s_whole_machine(),
                   watchdog=True)

    def test_zen_4(self):
        self.check("zen4", self.why_keeps_its_five_counters_beside_its_profile(),
                   self.a_filtered_event_leaves_its_shares_unknown(), watchdog=True)

    def assertShares(self, expected, metrics, names=LEVEL_1, delta=0.1):
        for name, percent in zip(names, expected, strict=True):
            self.assertAlmostEqual(percent, metrics[name], delta=delta, msg=name)

    def five_events_share_four_counters(self):
        """Two groups take turns, and each share must come from one of them."""
        output, = yield [f"{TOPDOWN} -- {SPIN}"]
        lost = (1800 - 1600 + 4 * (0x0d + 1)) / 40
        self.assertShares((40, lost, 20, 40 - lost), total_of(output)["metrics"])
        self.assertEqual(list(LEVEL_1), total_of(output)["estimated"])
        self.assertEqual("", Records.parse(output).notices())

    def smt_halves_a_thread_s_slots(self):
        output, = yield [f"echo 1 >/tmp/on; mount --bind /tmp/on {SMT}; {ALLOW_USERS}; "
                         + as_user(f"{TOPDOWN} -- {SPIN}")]
        slots = 2 * 1000 * (1 + (0x3c + 2) / 800)
        self.assertEqual(["retiring", "frontend_bound"], list(total_of(output)["metrics"]))
        self.assertShares((160000 / slots, 80000 / slots), total_of(output)["metrics"], ("retiring", "frontend_bound"))
        self.assertRegex(Records.parse(output).notices(), "not counting bad_speculation, backend_bound: .*run as root")

    def slots_lead_whatever_the_order(self):
        output, named = yield [f"{TOPDOWN} -e cycles -m per_cycle=td.retired/cycles -- {SPIN}",
                               f"{JSON} -e '{{cycles,topdown-retiring,slots}}' -- {SPIN}"]
        total, counts = total_of(output), total_of(named)["counts"]
        self.assertShares(SUNNY_COVE, total["metrics"])
        self.assertWithin(2, total["metrics"]["per_cycle"], 0.01)
        self.assertEqual(({}, {}), (total["coverage"], total_of(named)["coverage"]))
        self.assertWithin(0.4, counts["topdown-retiring"] / counts["slots"], 0.01)

    def calls_use_general_counters(self):
        output, = yield [f"{JSON} calls touch -S topdown -- ./called touch 3 1"]
        frontend, backend = (800 - 0x0d - 0x10) / 50, (0xa4 + 2 + 5 * 50) / 50
        calls = Records.parse(output).of("call")
        self.assertEqual(3, len(calls))
        for call in calls:
            self.assertShares((32, 68 - frontend - backend, frontend, backend), call["metrics"], delta=2)

    def the_bpf_engine_gives_each_thread_its_shares(self):
        output, = yield [f"./workload 'name busy' 'spin 9999' >/dev/null & "
                         f"{TOPDOWN} --engine bpf --budget off -H -n 2 -d 30ms; kill $!"]
        self.assertShares(SUNNY_COVE, Records.parse(output).one("thread_total", name="busy")["metrics"])

    def a_recording_has_both_levels_on_another_machine(self):
        output, packed = yield [f"{TOPDOWN} -d 10ms --record /tmp/r.db -- {SPIN}", "gzip -1 </tmp/r.db | base64"]
        total = total_of(output)
        self.assertShares(GOLDEN_COVE, total["metrics"])
        self.assertShares((20, BE - 20, 0x1f / 2.55 - DROPPED, 0x14 / 2.55, 0x1a / 2.55), total["metrics"],
                          ("memory_bound", "core_bound", "fetch_latency", "branch_mispredicts", "heavy_operations"))
        self.assertEqual(([], ""), (total["estimated"], Records.parse(output).notices()))
        recording = self.folder / "r.db"
        recording.write_bytes(gzip.decompress(base64.b64decode(packed)))
        for arguments in ((), ("-S", "topdown")):
            self.assertEqual(total["metrics"], self.run_json("replay", recording, *arguments).one(
                "process_total", name="workload")["metrics"])
        screen = Terminal(self, [self.pfmtop, "replay", recording])
        screen.expect(r"RET/BAD/FE/BE +RET% +BAD% +FE% +BE%(.*\n)+.* █+×+░+▓+ +40\.0 +13\.3 +16\.\d +29\.8")
        screen.keys("D")
        screen.expect(r"█retiring 40% ×bad 13% ░front 17% ▓back 30%")
        screen.expect(r"Back-end bound: 30% .* 67%\s+of those for memory")
        screen.quit()

    def one_key_leads_from_the_set_to_a_profile(self):
        keys = ("", "s", r"topdown\r", "", "", "B", "", "", r"\033[21~")
        typing = "; ".join(f"sleep 0.25; printf {shlex.quote(key)}" for key in keys)
        output, = yield [beside_spinner(f"({typing}) | ./terminal ./pfmtop -d 200ms -p $!")]
        (self.folder / "frames").write_text(output[:output.rindex("\x1b[?1049l")])
        Terminal(self, ["sh", "-c", "stty raw; cat frames; sleep 600"]).expect("memory_bound")

    def each_type_of_core_counts_by_its_slots(self):
        on_cpus, visitor = yield [f"{TOPDOWN} -C all -n 1 -d 100ms", f"{TOPDOWN} -d 60 -- {VISITOR}"]
        for cpu, shares in enumerate((GOLDEN_COVE, GRACEMONT)):
            self.assertShares(shares, Records.parse(on_cpus).one("cpu_total", cpu=cpu)["metrics"])
        total = total_of(visitor)
        on_p, on_e = total["counts"]["td.slots"], 5 * total["counts"]["td.e.cycles"]
        self.assertGreater(min(on_p, on_e), 0)
        mixed = [(p * on_p + e * on_e) / (on_p + on_e) for p, e in zip(GOLDEN_COVE, GRACEMONT)]
        self.assertShares(mixed, total["metrics"])
        self.assertShares([20], total["metrics"], ["memory_bound"])
        self.assertNotIn("types of core", Records.parse(visitor).notices())

    def calls_get_the_shares_of_their_type_of_core(self):
        """Every third call is on the P-core. The host can stop the guest between the readings of two counters."""
        output, = yield [f"{JSON} calls touch --no-stacks -S topdown -- ./called wander 15"]
        calls = Records.parse(output).of("call")
        retiring, frontend, backend = 1600 / 60, 800 / 60 - DROPPED, (0xa4 + 2) / 60
        for first, shares in enumerate(((retiring, 100 - retiring - frontend - backend, frontend, backend), GRACEMONT)):
            self.assertShares(shares, {name: statistics.median(call["metrics"][name] for call in calls[first::3])
                                       for name in LEVEL_1}, delta=2)

    def root_gets_a_hybrid_s_whole_machine(self):
        """Root's default engine cannot count these events. The namespace spares the emulator the kernel's threads."""
        spinners = "".join(f"taskset -c {cpu} ./workload 'name on{cpu}' 'spin 999999' >/dev/null & "
                           f"until grep -q on{cpu} /proc/$!/comm; do sleep 0.1; done; " for cpu in (0, 1))
        output, = yield ["unshare -pf --mount-proc sh -c " + shlex.quote(f"{spinners} {TOPDOWN} -n 2 -d 200ms")]
        for cpu, shares in enumerate((GOLDEN_COVE, GRACEMONT)):
            self.assertShares(shares, Records.parse(output).one("process_total", name=f"on{cpu}")["metrics"], delta=2)

    def why_keeps_its_five_counters_beside_its_profile(self):
        output, = yield [beside_spinner(f"{JSON} why --duration 400ms -p $!")]
        finding = Records.parse(output).one("finding", kind="cpu-bound")
        self.assertShares(ZEN_4, finding["topdown"], delta=0.2)
        self.assertRegex(finding["evidence"][-1], "^Bound by SMT: ~?83% of user-mode slots")
        self.assertRegex(finding["next"], r"^pfmtop profile -e smt_contention -p \d+$")
        self.assertNotIn("split", Records.parse(output).notices())

    def a_filtered_event_leaves_its_shares_unknown(self):
        output, = yield [f"echo 0x07aa >/sys/module/x86pmu/parameters/filtered; {TOPDOWN} -- {SPIN}"]
        metrics = total_of(output)["metrics"]
        self.assertEqual(["bad_speculation", "smt_contention"], [name for name in metrics if metrics[name] is None])
