"""-C, which counts on whole CPUs and so runs only in the emulated machine."""
import csv
import io

from guest import JSON, TURNS, GuestCase
from harness import Records
from test_manual import commands, counts_on_cpus

ONLINE = "/sys/devices/system/cpu/cpu1/online"


class GuestCpus(GuestCase):
    def test_a_cpu_s_counts_agree_with_the_work_on_it_and_with_perf(self):
        work = f"(sleep 0.2; ./workload 'loop {TURNS}' 'touch 3000') &"
        output, peer, table, *refusals = self.boot(
            f"{work} {JSON} -C 0 -n 1 -e instructions:u,cycles:u,faults,cpu-clock,task-clock",
            f"{work} perf stat -x, -C 0 -e instructions:u sleep 1",
            "./pfmtop --format csv -C all -n 1 -e cs -m 'x=2*cs'",
            "./pfmtop -C 0,7; echo $?", "su user -c './pfmtop -C all'; echo $?")
        records = Records.parse(output)
        cpu = records.one("cpu", cpu=0, online=True, coverage={})
        self.assertWithin(2 * TURNS, cpu["counts"]["instructions:u"], 0.02)
        self.assertWithin(int(peer.split(",")[0]), cpu["counts"]["instructions:u"], 0.02)
        self.assertIn(cpu["counts"]["faults"], range(3000, 3400))
        self.assertWithin(cpu["interval"] * 1e9, cpu["counts"]["cpu-clock"], 0.01)
        self.assertTrue(8 <= cpu["cpu_pct"] <= 30, cpu)
        self.assertAlmostEqual(0.5, cpu["metrics"]["ipc"], delta=0.001)
        self.assertEqual(cpu["counts"], records.one("cpu_total")["counts"])
        self.assertEqual([], records.of("process"))
        row = next(csv.DictReader(io.StringIO(table), strict=True))
        self.assertEqual(("cpu", "0", "true", 2 * int(row["cs"])),
                         (row["type"], row["cpu"], row["online"], float(row["x"])))
        self.assertRegex(refusals[0], r"no CPU 7; .*\n1\n")
        self.assertRegex(refusals[1], r"forbids counting on whole CPUs; .*\n1\n")

    def test_the_manual_s_commands_for_cpus_count(self):
        on_cpus = list(filter(counts_on_cpus, commands()))
        outputs = self.boot(*(command.replace("pfmtop", f"{JSON} -n 1", 1) for command in on_cpus), cpus=2)
        for command, output in zip(on_cpus, outputs, strict=True):
            with self.subTest(command):
                totals = Records.parse(output).of("cpu_total")
                self.assertTrue(totals and all(total["counts"] for total in totals), output)

    def test_a_cpu_goes_offline_and_comes_back(self):
        plug = "; ".join(f"sleep {seconds}; echo {state} >{ONLINE}" for seconds, state in
                         [(1.5, 0), (2, 1), (1.8, 0), (0.2, 1)])
        run, replayed, series, offline = self.boot(
            f"({plug}) & {JSON} -C all -n 7 -e cpu-clock,cycles,instructions --record /tmp/r",
            f"{JSON} replay /tmp/r", "./pfmtop --format prometheus replay /tmp/r",
            f"echo 0 >{ONLINE}; (sleep 0.5; echo 1 >{ONLINE}) & {JSON} -C 1 -n 2 -e cycles", cpus=2)
        self.assertEqual(run.splitlines(), replayed.splitlines())
        cycles = sum(record["counts"]["cycles"] for record in Records.parse(run).of("cpu", cpu=0))
        self.assertIn(f'pfmtop_events_total{{cpu="0",event="cycles",scope="user+kernel"}} {cycles}\n', series)
        records = Records.parse(run)
        self.assertEqual([(True, {})] * 7, [(r["online"], r["coverage"]) for r in records.of("cpu", cpu=0)])
        first, leaving, away, returning, back, blinking, last = records.of("cpu", cpu=1)
        self.assertEqual([True, False, False, True, True, True, True], [r["online"] for r in records.of("cpu", cpu=1)])
        for record in (first, back, last):
            self.assertEqual({}, record["coverage"])
            self.assertWithin(record["interval"] * 1e9, record["counts"]["cycles"], 0.01)
        for record in (away, returning):
            self.assertEqual({None}, {*record["counts"].values(), record["cpu_pct"], record["metrics"]["ipc"]})
        for record in (leaving, blinking):
            self.assertTrue(0.1 < record["coverage"]["instructions"] < 0.9, record)
            self.assertWithin(record["coverage"]["cycles"] * 1e9, record["counts"]["cycles"], 0.02)
        self.assertIn("cycles", records.one("cpu_total", cpu=1)["coverage"])
        self.assertEqual([False, True], [r["counts"]["cycles"] is not None for r in Records.parse(offline).of("cpu")])

    def test_a_pinned_event_without_room_is_not_known(self):
        events = ["instructions" + ":D" * n for n in range(1, 8)]
        output, = self.boot(f"{JSON} -C 0 -n 2 -d 100ms -e {','.join(events)}")
        first, second = Records.parse(output).of("cpu")
        for record in (first, second):
            self.assertEqual(1, list(record["counts"].values()).count(None))
            self.assertNotIn(0, record["counts"].values())

    def test_a_socket_s_event_is_counted_once_and_follows_its_cpu(self):
        """The CPU clock stands in for an energy counter, which draws one watt."""
        setup = """
            mkdir -p /tmp/pmus/power/events /tmp/pmus/power/format; cd /tmp/pmus/power
            echo 1 >type; echo 1 >cpumask; echo config:0-7 >format/event
            echo event=9 >events/nothing; echo event=0 >events/energy; echo 1e-9 >events/energy.scale
            echo Joules >events/energy.unit; mount --bind /tmp/pmus /sys/bus/event_source/devices; cd /payload"""
        _, output, refusal = self.boot(
            setup,
            f"(sleep 1.5; echo 0 >/tmp/pmus/power/cpumask; echo 0 >{ONLINE}) & {JSON} -C all -n 3 -e power/energy/",
            "./pfmtop -C 1 -e power/energy/; echo $?", cpus=2)
        records = Records.parse(output)
        joules = [[record["counts"]["power/energy/"] for record in records.of("cpu", cpu=cpu)] for cpu in (0, 1)]
        self.assertEqual([None, None], [joules[0][0], joules[1][2]])
        for amount in (joules[1][0], joules[0][2]):
            self.assertWithin(1, amount, 0.01)
        self.assertRegex(refusal, r"none of the CPUs that -C names; .*\n1\n")

    def test_the_cpus_on_screen_as_events_come_and_go(self):
        setup = f"echo 0 >{ONLINE}; ./workload 'loop {100 * TURNS}' &"
        screen = self.last_screen(setup, "-C all", r"sipc\r", r"einst ret\r", "z", cpus=2)
        screen.expect(r"set: ipc\n CPU .* 100% of 1 (.*\n)+.*CPUs \| Profile \| Calls \| Events")
        screen.expect(r"^ +NO\^ +STATE +CPU% +IPC +CPI +GHZ .*INST_RETIRED/s")
        figures = r" +100 +0\.50 +2\.00 +(1\.00|0\.99) .* (500|499)M"
        screen.expect(rf"^ +all CPUs{figures}.*\n +0 +online{figures}.*\n +1 +offline( +-){{5}}")
