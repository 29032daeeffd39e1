"""--format prometheus, read by Prometheus' own programs."""
import json
import os
import re
import shlex
import shutil
import signal
import stat
import subprocess
import urllib.parse
import urllib.request

import debian_packages
from harness import BUILD, SESSIONS, SOURCE, Case, Records, children_of, descriptors_of, variants, wait_until
from recording_helpers import examples

UNIT = SOURCE / "examples/pfmtop-prometheus.service"


def parse(text):
    """[(metric, labels, value)]"""
    lines = [re.fullmatch(r"pfmtop_(\w+)(?:\{(.*)\})? (\S+)", line) for line in text.splitlines() if line[0] != "#"]
    return [(line[1],
             {name: json.loads(value) for name, value in re.findall(r'(\w+)=("(?:\\.|[^"])*")', line[2] or "")},
             float(line[3])) for line in lines]


class Exports:
    @property
    def file(self):
        return self.folder / "pfmtop.prom"

    def program(self, name):
        if not shutil.which("apt-get"):
            self.skipTest("Prometheus is taken from Debian's packages")
        path = debian_packages.unpack(BUILD / "prometheus",
                                      ["prometheus", "promtool", "prometheus-node-exporter"]) / "usr/bin" / name
        if not path.exists():
            self.skipTest(f"apt-get could not download {name}")
        return path

    def export(self, *arguments, prefix=()):
        self.need_counters()
        process = self.spawn([*prefix, *self.as_user, self.pfmtop, "--format", "prometheus", "-o", self.file, "-d",
                              "50ms",
                              *arguments], stderr=subprocess.DEVNULL, umask=0o022)
        wait_until(self.file.exists)
        return process

    def values(self, metric, **labels):
        return [value for name, found, value in parse(self.file.read_text())
                if name == metric and labels.items() <= found.items()]

    def await_interval(self):
        for _ in range(2):
            last = self.values("last_interval_timestamp_seconds")
            wait_until(lambda: self.values("last_interval_timestamp_seconds") != last)

    def assertAccepted(self, text):
        done = subprocess.run([self.program("promtool"), "check", "metrics"], input=text, capture_output=True,
                              text=True)
        self.assertEqual((0, ""), (done.returncode, done.stdout + done.stderr))


@variants()
class Series(Exports):
    def test_counters_sum_a_name_s_processes_and_never_fall_in_a_file_that_is_always_whole(self):
        works = [self.workload(), self.workload()]
        for work in works:
            work.warm_thread("a")
            work('name a"b\\c\x1b')
        self.export("-p", f"{works[0].pid},{works[1].pid}")
        self.assertEqual(0o644, stat.S_IMODE(self.file.stat().st_mode))
        faults = {"name": 'a"b\\c?', "event": "page-faults"}
        self.assertEqual([[0], [2]],
                         [self.values("events_total", **faults), self.values("processes", name=faults["name"])])
        seen, last = set(), {}
        for work in works * 10:
            work("on a touch 50")
            with open(self.file) as opened:
                wait_until(lambda: os.fstat(opened.fileno()).st_nlink == 0)
                text = opened.read()
            self.assertTrue(text.endswith("pfmtop_groups_limit 200\n"))
            now = {(name, str(labels)): value for name, labels, value in parse(text) if name.endswith("_total")}
            self.assertEqual([], [key for key in last if now[key] < last[key]])
            seen, last = seen | {label for _, labels, _ in parse(text) for label in labels}, now
        self.await_interval()
        self.assertEqual([1000], self.values("events_total", **faults))
        works[0].process.kill()
        wait_until(lambda: self.values("processes", name=faults["name"]) == [1])
        self.assertEqual([1000], self.values("events_total", **faults))
        self.assertEqual({"name", "cgroup", "event", "scope", "unit"}, seen)
        self.assertEqual([1], self.values("coverage_ratio", event="page-faults"))
        self.assertGreater(self.values("self_cpu_seconds_total"), [0])
        self.assertAccepted(self.file.read_text())

    def test_beyond_the_cap_processes_count_as_other(self):
        works = [self.workload() for _ in range(4)]
        for number, work in enumerate(works):
            work.warm_thread("a")
            work(f"name server{number}")
            work.wait_until_idle()
        self.export("--groups", 2, "-p", ",".join(str(work.pid) for work in works))
        for number in (3, 2, 1, 0):
            works[number](f"on a touch {10 ** number}")
            self.await_interval()
        self.assertEqual({"server0": 1, "server3": 1000, "other": 110},
                         {labels["name"]: value for name, labels, value in parse(self.file.read_text())
                          if name == "events_total" and labels["event"] == "page-faults"})

    def test_without_a_file_it_prints_once_and_a_recording_gives_the_same(self):
        self.need_counters()
        done = self.run_pfmtop("--format", "prometheus", "-d", "20ms", "--record", "run.db", "--", self.workload_path,
                               "sleep 100", "children 100 touch 5")
        self.assertAccepted(done.stdout)
        self.assertEqual(done.stdout, self.run_pfmtop("replay", "run.db", "--format", "prometheus").stdout)
        totals = Records.parse(self.run_pfmtop("replay", "run.db", "--format", "json").stdout).of("process_total")
        only = parse(self.run_pfmtop("replay", "run.db", "--format", "prometheus", "-e", "faults").stdout)
        self.assertEqual(sum(total["counts"]["page-faults"] or 0 for total in totals),
                         sum(value for name, _, value in only if name == "events_total"))

    def test_refusals(self):
        (self.folder / "link").symlink_to("elsewhere")
        for arguments, status, words in ((["-o", "link"], 1, "is a link"), (["-o", "no/such"], 1, "cannot write to"),
                                         (["-H"], 2, "leave out --threads"), (["profile"], 2, "only the counts"),
                                         (["--groups", "1e6"], 2, "at most 10000")):
            self.assertRefused(self.run_pfmtop("--format", "prometheus", *arguments, "--", "true"), status, words)
        self.assertRefused(self.run_pfmtop("--groups", 5), 2, "add --format prometheus")


class Groups(Case, Exports):
    def test_what_may_not_be_counted_has_no_series(self):
        inside = self.namespace()
        self.spawn([*inside, self.workload_path, "spin 0"])
        self.as_user = ["setpriv", "--reuid=65534"]
        self.export("-e", "cpu-clock", prefix=inside)
        wait_until(lambda: self.values("uncounted_seconds_total", name="workload", event="cpu-clock") > [0])
        self.assertEqual([], self.values("events_total", name="workload"))
        ratio, = self.values("coverage_ratio", event="cpu-clock")
        self.assertLess(ratio, 1)

    def test_sleepers_that_exit_unseen_are_counted_as_such_and_spoil_neither_coverage_nor_cgroups(self):
        inside = self.namespace()
        self.spawn([*inside, "sh", "-c", "while :; do sleep 0.12; done"])
        self.export(*SESSIONS, prefix=inside)
        wait_until(lambda: sum(self.values("incomplete_intervals_total", name="sleep")) > 3)
        series = parse(self.file.read_text())
        uncounted, cpu = (sum(value for name, labels, value in series if name == metric and labels["name"] == "sleep"
                              and labels.get("event") != "context-switches")
                          for metric in ("uncounted_seconds_total", "cpu_seconds_total"))
        self.assertLessEqual(uncounted, cpu)
        self.assertEqual(1, len({labels.get("cgroup", "unknown") for _, labels, _ in series} - {"other", "unknown"}))

    def test_one_name_has_a_series_for_each_of_its_cgroups(self):
        groups = {"/system.slice/a.service": "0::/system.slice/a.service\n",
                  "/b: c": "3:cpu:/\n1:name=systemd:/b: c\n0::/\n",
                  "/by-hand": "3:cpu:/by-hand\n1:name=systemd:/b: c\n0::/\n"}
        works = [self.workload() for _ in groups]
        for work, group in zip(works, groups.values()):
            (self.folder / str(work.pid)).write_text(group)
            self.mount("--bind", self.folder / str(work.pid), f"/proc/{work.pid}/cgroup")
        self.export("-p", ",".join(str(work.pid) for work in works))
        for group in groups:
            self.assertEqual([1], self.values("processes", name="workload", cgroup=group))


class Fleet(Case, Exports):
    def serve(self, name, *arguments):
        """Returns its address, which it has chosen on the loopback interface."""
        log = self.folder / f"{name}.log"
        with open(log, "w") as errors:
            self.spawn([self.program(name), "--web.listen-address=127.0.0.1:0", *arguments], stderr=errors)
        return wait_until(lambda: re.search(r'Listening on" address=(127.0.0.1:[1-9]\d*)', log.read_text()),
                          log.read_text)[1]

    def ask(self, server, promql):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{server}/api/v1/query?{urllib.parse.urlencode({'query': promql})}") as answer:
                return [float(series["value"][1]) for series in json.load(answer)["data"]["result"]]
        except urllib.error.HTTPError as error:
            self.assertEqual(503, error.code, error.read())  # It is still starting.
            return []

    def test_promql_returns_a_known_workload_s_faults_from_the_example_unit_s_command(self):
        inside = self.namespace()
        work = self.workload(prefix=inside)
        work("on a do touch 1; touch 1")
        work("on a touch 1")
        work("name known")
        command = shlex.split(re.search(r"^ExecStart=(.*)", UNIT.read_text(), re.M)[1])
        exporter = self.spawn([*inside, self.pfmtop, *command[1:], "-d", "100ms", "-o", self.file],
                              stderr=subprocess.DEVNULL)
        node = self.serve("prometheus-node-exporter", "--collector.disable-defaults", "--collector.textfile",
                          f"--collector.textfile.directory={self.folder}")
        (self.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [
            {"job_name": "node", "scrape_interval": "500ms", "static_configs": [{"targets": [node]}]}]}))
        server = self.serve("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data")
        faults = 'sum(pfmtop_events_total{name="known", event="page-faults"})'
        wait_until(lambda: self.ask(server, faults) == [0])
        work("on a touch 12345")
        wait_until(lambda: self.ask(server, faults) == [12345], lambda: self.ask(server, faults))
        self.assertEqual([0], self.ask(server, "node_textfile_scrape_error"))
        self.assertGreater(len(examples("prometheus.md", "promql")), 3)
        for promql in examples("prometheus.md", "promql"):
            answer = self.ask(server,
                              promql.replace("instructions", "page-faults").replace("cycles", "context-switches"))
            self.assertTrue(answer, promql)
        pid, = children_of(exporter.pid)
        self.assertEqual(0, descriptors_of(pid, "socket"))
        os.kill(pid, signal.SIGTERM)
        self.assertEqual(0, exporter.wait())
        self.assertEqual([self.file], list(self.folder.glob("pfmtop*")))
