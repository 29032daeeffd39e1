"""Sums by name, user, cgroup and tree, the sum of the whole target, and the quotas of cgroups."""
import csv
import io
import os

from guest import JSON, GuestCase
from harness import SOURCE, Records, variants
from terminal import Terminal
from test_screen import Opens


@variants(root=False)
class Groups(Opens):
    def test_groups_add_up_live_and_in_a_replay(self):
        first, second, other = self.workload(), self.workload(), self.workload()
        for work, name in ((first, "web"), (second, "web"), (other, "db")):
            work(f"do name {name}; touch 1")
        recording = self.folder / "run.db"
        monitor = self.monitor("--by", "name", "-d", "20ms", "-e", "faults", "-m", "double=2 * faults", "--record",
                               recording, "-p", f"{first.pid},{second.pid},{other.pid}")
        for work, pages in ((first, 1000), (second, 200), (other, 30)):
            work(f"touch {pages}")
        other.wait_until_idle()
        for _ in range(2):
            monitor.next_interval()
        live = monitor.stop()
        web = live.one("group_total", by="name", name="web")
        self.assertEqual((2, 1200, 2400), (web["processes"], web["counts"]["faults"], web["metrics"]["double"]))
        self.assertEqual(1200, sum(record["counts"]["faults"] for record in live.of("group", name="web")))
        self.assertEqual(1230, live.one("total")["counts"]["faults"])
        self.assertEqual([], live.of("process"))

        replayed = self.run_json("replay", recording)
        for kind in ("group", "group_total", "total"):
            self.assertEqual(live.of(kind), replayed.of(kind))
        rows = list(csv.DictReader(io.StringIO(self.run_pfmtop("replay", recording, "--by", "user", "--summary",
                                                               "--format", "csv").stdout)))
        self.assertEqual([("group_total", "1230"), ("total", "1230")], [(row["type"], row["faults"]) for row in rows])
        idle = self.run_json("replay", recording, "--by", "process").of("process", pid=other.pid)[-1]
        self.assertEqual(os.getpid(), idle["ppid"])
        self.assertEqual(3, self.run_json("replay", recording, "--by", "cgroup").one(
            "group_total", name=idle["cgroup"])["processes"])
        self.assertEqual(100, idle["blocked_pct"])

    def test_a_tree_and_the_summary_of_a_command(self):
        self.need_counters()
        script = f"{self.workload_path} 'name child' 'touch 3000'; exit"
        records = self.run_json("--by", "tree", "--summary", "--follow", "exact", "-e", "faults", "--", "sh", "-c",
                                script)
        child, parent = records.one("group_total", name="child"), records.one("group_total", name="sh")
        self.assertEqual((1, parent["pid"], 2), (child["depth"], child["ppid"], parent["processes"]))
        self.assertIn(child["counts"]["faults"], range(3000, parent["counts"]["faults"]))
        self.assertEqual([], records.of("group"))
        text = self.run_pfmtop("--summary", "--", "sh", "-c", script).stdout
        self.assertRegex(text, r"\A\ntotal of .*\n\n +[\d.,]+ms +wall time\n +[\d.,]+ms +CPU time +[\d.]+ CPUs busy\n")
        self.assertRegex(text, r"\n +\d+,\d{3} +page-faults")

    def test_what_cannot_be_grouped_is_refused(self):
        old = SOURCE / "tests/recordings/format-1.db"
        (self.folder / "old.db").write_bytes(old.read_bytes())
        self.assertRefused(self.run_pfmtop("--by", "name", "-H"), 2, "-H")
        self.assertRefused(self.run_pfmtop("--by", "name", "-t", os.getpid()), 2, "threads")
        self.assertRefused(self.run_pfmtop("--by", "line"), 2, "pfmtop profile")
        self.assertRefused(self.run_pfmtop("replay", "old.db", "--by", "tree"), 1, "format 1")
        group = self.run_json("replay", "old.db", "--by", "cgroup").of("group")[0]
        self.assertEqual((None, None), (group["quota"], group["throttled_pct"]))

    def test_a_group_is_opened_charted_and_profiled_with_those_that_join_it(self):
        first, second = self.workload(), self.workload()
        first("name web")
        screen = self.open("-p", f"{first.pid},{second.pid}", "-e", "faults,rss")
        screen.expect(rf"{first.pid} web")
        screen.keys("b")
        screen.expect(r"\(all\) +2 ")
        screen.answer("/", "web")
        screen.expect_selected(r"web +1 ")
        screen.keys("D")
        screen.expect(r"> web(.*\n)+ (RSS|rss) +[\d.]+[KM] ")
        screen.back(r"PROCS")
        screen.keys("p")
        screen.expect(r"0 lost")
        second("name web")
        second.tell("spin 60000")
        screen.keys(*"bbbb")
        screen.expect(rf"PROCESS(.*\n)+.* web \({second.pid}\)")
        screen.back(r"web +2 ")
        screen.keys("Enter")
        screen.expect(rf"> web(.*\n)+ +{first.pid} web")
        screen.keys("Enter")
        screen.expect(r"\(all threads\)")
        screen.quit()

    def test_exited_processes_are_one_row_that_loses_nothing(self):
        self.need_counters()
        script = f"for i in $(seq 200); do {self.workload_path} 'name brief' 'touch 100'; done; sleep 0.1"
        recording = self.folder / "run.db"
        live = self.run_json("--by", "name", "--follow", "exact", "-d", "20ms", "-e", "faults", "--record", recording,
                             "--", "sh", "-c", script)
        self.assertEqual(200, live.one("group_total", name="brief")["processes"])
        screen = Terminal(self, [self.pfmtop, "replay", recording, "--by", "process", "--from", "end"])
        thousands = live.one("group_total", name="brief")["counts"]["faults"] / 1000
        screen.expect(rf"brief, 200 gone .*\[>?{thousands:.{1 if thousands < 99.95 else 0}f}k\]")
        screen.quit()


class Quotas(GuestCase):
    def test_an_ancestor_s_quota_throttles_a_service_on_v1_and_v2(self):
        run = """
            sh -c 'echo $$ >$0/batch.slice/night.service/cgroup.procs; exec ./workload "spin 5000"' $root & sleep 0.3
            {0} --by cgroup -n 2 --record $root.db; kill $!
            {0} replay $root.db""".format(JSON)
        # The controller can be in only one hierarchy, and is slow to leave it, so each gets a boot of its own.
        v1, = self.boot("""root=/tmp/v1; mkdir $root; mount -t cgroup -o cpu none $root
            mkdir -p $root/batch.slice/night.service; echo 25000 >$root/batch.slice/cpu.cfs_quota_us""" + run)
        v2, = self.boot("""root=/tmp/v2; mkdir $root; mount -t cgroup2 none $root
            echo +cpu >$root/cgroup.subtree_control
            mkdir -p $root/batch.slice/night.service; echo 25000 100000 >$root/batch.slice/cpu.max""" + run)
        for records in map(Records.parse, (v1, v2)):
            _, service, _, replayed = records.of("group", name="/batch.slice/night.service")
            for field in ("quota", "throttled_pct", "cpu_pct"):
                self.assertEqual(service[field], replayed[field])
            self.assertEqual(0.25, service["quota"])
            self.assertAlmostEqual(75, service["throttled_pct"], delta=6)
            self.assertAlmostEqual(25, service["cpu_pct"], delta=3)
            self.assertEqual((None, 0), tuple(records.of("group", name="/")[-1][f] for f in ("quota", "throttled_pct")))
