"""The commands in the documents and in the help run."""
import re
import shutil
import subprocess
from pathlib import Path

from harness import AS_NOBODY, SOURCE, WITH_TRACEFS, Case, paranoid_level
from profile_helpers import Profiles
from recording_helpers import examples, query

PROGRAM = """
#include <stdlib.h>
#include <unistd.h>
#define FUNCTION(name) void name(void) { free(malloc(9)); for (volatile int i = 0; i < 50000; i++); }
FUNCTION(parse) FUNCTION(emit) FUNCTION(begin_frame) FUNCTION(end_frame) FUNCTION(handle_request)
FUNCTION(processCommand)
int counter;
int main(int argc, char **argv)
{
    for (int n = 0; argc > 1 || n < 10; n++)
        parse(), emit(), begin_frame(), end_frame(), handle_request(), processCommand(), usleep(3000);
}
"""
SERVERS = ("nginx", "redis-server", "python3", "postgres")


def commands():
    found = []
    for page in (SOURCE / "README.md", *sorted((SOURCE / "doc").glob("*.md"))):
        for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.S):
            found += re.findall(r"^(?:pfmtop|\./quickstart)(?! --check)\b.*?(?= +#|$)", block, re.M)
    found += re.findall(r"`(pfmtop [^`]*)`", (SOURCE / "doc/other-tools.md").read_text())
    found += [re.sub(r"\\(\(aq)?", lambda match: "'" * bool(match[1]), line) for line in re.findall(
        r"^\.B (pfmtop .*)", (SOURCE / "doc/pfmtop.1").read_text().split(".SH EXAMPLES")[1], re.M)]
    return list(dict.fromkeys(command.replace("./quickstart", "pfmtop") for command in found))


def counts_on_cpus(command):
    return " -C " in command


class Manual(Case, Profiles):
    def examples_of_the_help(self):
        whole = self.run_pfmtop("--help").stdout
        names = re.findall(r"^  pfmtop (\w+)", whole, re.M)
        helps = [whole, *(self.run_pfmtop(name, "--help").stdout for name in names)]
        found = [re.findall(r"^    (pfmtop .*)", text, re.M) for text in helps]
        self.assertTrue(len(found) > 5 and all(found), found)
        return sum(found, [])

    def shortened(self, command, pid):
        """With stand-ins for what only the reader has, and over in a moment."""
        own_cgroup = Path("/proc/self/cgroup").read_text().splitlines()[-1].split(":", 2)[2]
        for pattern, stand_in in ((r"-p PID (--during .*)", r"\1 -- ./program"),
                                  (r"\bPID\b", str(pid)), (r" --duration \S+| -n \d+", ""), (r"\| flamegraph.*", ""),
                                  (r"/var/lib/\S+", "x.prom"), (r"--from \S+", "--from start"),
                                  (r"--cgroup \S+", f"--cgroup {own_cgroup}"), (r"churn 1000", "churn 10"),
                                  (r"\./(old|new)\b", "./program"), (r"\b(old|new)-from \S+", r"\1-from start"),
                                  (r"(replay|diff) history", r"\1 run.db"), (r"(diff run.db) history", r"\1 run.db"),
                                  (r"(replay .*)-p nginx", r"\1-p program"),
                                  (r"-e mem-loads", "-e page-faults"),
                                  (r"old.db new.db", "run.db run.db"), (r"(--fail-over \S+)=\d+", r"\1=1000"),
                                  (r"--function parse", "--function main -F 10000")):
            command = re.sub(pattern, stand_in, command)
        is_endless = not re.search(r" -- |pfmtop (replay|diff|events|doctor)", command)
        return command.replace("pfmtop", "pfmtop --duration 150ms", is_endless)

    def test_each_command_runs_or_lacks_only_hardware(self):
        inside = self.namespace()
        self.execute([*inside, *WITH_TRACEFS, "true"])
        program = self.compile("program", PROGRAM, "-g", "-O0")
        for name in SERVERS:
            self.spawn([*inside, shutil.copy(program, self.folder / name), "for ever"])
        (self.folder / "Makefile").write_text("all:\n\t./program\n")
        self.env["PATH"] = f"{self.pfmtop.rpartition('/')[0]}:{self.env['PATH']}"
        pid = self.execute([*inside, "sh", "-c", "until pidof nginx; do sleep 0.01; done"]).stdout.strip()
        self.assertGreater(len(commands()), 60)
        for command in dict.fromkeys([*commands(), *self.examples_of_the_help()]):
            if counts_on_cpus(command):
                continue
            with self.subTest(command):
                subprocess.run("rm -f run.db FILE.xz; echo text >FILE", shell=True, cwd=self.folder, check=True)
                if re.search("pfmtop (replay|diff)", command):
                    self.run_json("--record", "run.db", *["profile"] * ("-m" not in command), "--", "./program")
                for duration in "150ms", "1s", "5s", "25s":  # A busy machine needs longer to read the symbols.
                    done = self.execute([*inside, "sh", "-c", self.shortened(command, pid).replace("150ms", duration)])
                    if "its symbols were being read" not in done.stderr:
                        break
                if done.returncode:
                    self.assertRegex(f"{done.returncode} {done.stderr}", r"(?s)\A1 .*(no PMU|msr/tsc).*\n\Z")

    def test_a_command_that_counts_on_cpus_lacks_only_privilege(self):
        """test_guest_cpus.py runs these with privilege, in the emulated machine."""
        self.need_root()
        if paranoid_level() < 1:
            self.skipTest("kernel.perf_event_paranoid lets anyone count on CPUs")
        self.env["PATH"] = f"{self.pfmtop.rpartition('/')[0]}:{self.env['PATH']}"
        on_cpus = list(filter(counts_on_cpus, commands()))
        self.assertTrue(on_cpus)
        for command in on_cpus:
            with self.subTest(command):
                done = self.execute([*AS_NOBODY, "sh", "-c", self.shortened(command, 1)])
                self.assertRefused(done, 1, "forbids counting on whole CPUs")

    def test_the_guide_s_query(self):
        self.run_json("--record", "run.db", "--", self.workload_path, "spin 200")
        sql, = examples("guide.md", "sql")
        self.assertEqual(("workload", 0.2), query(self.folder / "run.db", sql)[0][:2])
