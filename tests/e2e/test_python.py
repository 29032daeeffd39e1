"""Python's functions in profiles and waits, on tests/workloads/planted.py. tests/e2e/pythons.py has other versions."""
import re
import shutil
import struct
import subprocess
from pathlib import Path

from harness import EXPECTED_SKIP, HAS_BPF, SOURCE, Case, children_of, variants, wait_until
from profile_helpers import Profiles, parse_folded, share_through, tool
from recording_helpers import query
from test_waits import Scenes, main_wait

PLANTED = SOURCE / "tests/workloads/planted.py"
GAP, NOT_READ = "[Python callers not read]", "[Python, not read]"
# Each function of the scene `mixed`, with the Python functions that call it.
CALLERS = {"squeeze": {"mixed"}, "sort_in_c": {"mixed"}, "Größe.__init__": {"mixed"}, "compare": {"sort_in_c"},
           "produce": {"Größe.__init__"}, "spin": {"compare", "produce"}, "mixed": {"play"}}


def planted_line(comment):
    number, = [number for number, text in enumerate(PLANTED.read_text().splitlines(), 1) if f"# {comment}." in text]
    return number


def of_thread(stacks, name):
    return {stack: weight for stack, weight in stacks.items() if stack[0].startswith(name)}


class Planted(Profiles, Scenes):
    python = "/usr/bin/python3"

    def setUp(self):
        super().setUp()
        self.script = Path(shutil.copy(PLANTED, self.folder))
        self.script.chmod(0o644)

    def play(self, *scenes, python=None, prefix=()):
        self.need_tracing()
        process = self.spawn([*prefix, *self.as_user, python or self.python, "-S", self.script, *scenes],
                             stdin=subprocess.PIPE)
        self.assertEqual(b"ready\n", process.stdout.readline())
        return process

    def folded_until(self, wanted, *arguments):
        """On a busy machine a run may have few samples and fewer readings, so it is repeated for longer."""
        runs = []

        def run():
            (self.folder / "run.db").unlink(missing_ok=True)
            runs.append(self.folded("--duration", 1 + len(runs), *arguments))
            return wanted(runs[-1])
        wait_until(run, lambda: sorted(runs[-1].items(), key=lambda pair: -pair[1])[:20])
        return runs[-1]


class Samples(Planted):
    def test_shares_of_callers_whose_samples_are_alike(self):
        def is_planted(stacks):
            weights = [share_through(stacks, "Thread.run", "play", "shares", name, "spin")
                       for name in ("sixty", "thirty", "ten")]
            return sum(stacks.values()) > 400 and sum(weights) > 90 and all(
                abs(100 * weight / sum(weights) - planted) < 5 for weight, planted in zip(weights, (60, 30, 10)))
        self.folded_until(is_planted, "-p", self.play("short_calls").pid)

    def test_c_code_callbacks_and_generators_are_in_their_places(self):
        paths = [("mixed", "squeeze", "deflate"), ("mixed", "sort_in_c", "ffi_call", "compare", "spin"),
                 ("mixed", "Größe.__init__", "produce", "spin")]

        def has_all(stacks):
            return (of_thread(stacks, "mixed") and of_thread(stacks, "squeezer")
                    and all(share_through(of_thread(stacks, "mixed"), *path) > 1 for path in paths)
                    and share_through(of_thread(stacks, "squeezer"), "squeezer", "squeeze", "deflate") > 80)
        stacks = self.folded_until(has_all, "-p", self.play("mixed", "squeezer").pid)
        wrong = {}
        for stack, weight in of_thread(stacks, "mixed").items():
            ours = [name for name in stack[1:] if name in {*CALLERS, "play", GAP, NOT_READ}]
            if "deflate" in stack:
                self.assertIn(ours[-1] if ours else NOT_READ, ("squeeze", NOT_READ), stack)
            if ours:
                self.assertFalse({"_PyEval_EvalFrameDefault", "_PyFunction_Vectorcall"} & {*stack}, stack)
            if any(callee in CALLERS and caller not in {*CALLERS[callee], GAP, NOT_READ}
                   for caller, callee in zip(ours, ours[1:])):
                wrong[stack] = weight
        # A sample in the few instructions that begin or end a call may have the function before.
        self.assertLessEqual(sum(wrong.values()), 2 + sum(stacks.values()) / 200, wrong)


class Waits(Planted):
    def test_waits_have_their_functions_lines_and_shares(self):
        def nap_share(records):
            naps = [sum(row["ns"] for row in records.of("wait_row", name="napper", kind="sleep", function="nap")
                        if name in row["stack"]) for name in ("short_nap", "long_nap")]
            return 100 * naps[0] / (sum(naps) or 1)

        def is_read(records):
            return abs(nap_share(records) - 25) < 6 and all(
                any(name in row["stack"] for row in records.of("wait_row") if row["stack"])
                for name in ("await_event", "await_in_callback"))
        process = self.play("napper", "await_event", "await_in_callback")
        records = self.waits("-p", process.pid, "--budget", "off", until=is_read, seconds=1)
        event = main_wait(records, "await_event")
        self.assertEqual("await_event", event["function"])
        self.assertRegex(";".join(event["stack"]), r"Thread\.run;play;await_event;Event\.wait;Condition\.wait;")
        self.assertRegex(";".join(main_wait(records, "await_in_callba")["stack"]),
                         r";play;await_in_callback;.*ffi_call;.*;await_in_callback\.<locals>\.stall;\w*read")


@variants(root=False)
class PythonSamples(Samples):
    pass


@variants(sanitized=False)
class PythonWaits(Waits):
    pass


class PythonAsUser(Planted, Case):
    privileged = False

    def test_a_command_and_its_child_by_line_in_source_and_in_a_replay(self):
        self.need_counters()
        script = ("import planted, os, time\nif os.fork() == 0:\n    while time.process_time() < 0.5: "
                  "planted.ten(20000)\nelse:\n    os.wait()")

        def run():
            (self.folder / "run.db").unlink(missing_ok=True)
            records = self.run_json("profile", "--by", "line", "--record", "run.db", "--", self.python, "-Bc", script)
            return any(row["self_pct"] > 40 and row["name"].endswith(f"planted.py:{planted_line('The hot line')}")
                       for row in records.of("profile_row"))
        wait_until(run, lambda: (self.folder / "report.json").read_text()[-3000:])
        done = self.run_pfmtop("replay", "run.db", "--view", "profile", "--format", "folded")
        self.assertGreater(share_through(parse_folded(done.stdout), "ten", "spin"), 30, done.stdout)
        process = self.play("long_calls")
        wait_until(lambda: "total += i * i" in self.run_pfmtop("profile", "-b", "--duration", "0.3", "--function",
                                                               "spin", "-p", process.pid).stdout)

    def test_a_wait_for_the_interpreter_lock_is_named_with_its_holder(self):
        def waits_for_lock(records):
            rows = records.of("wait_row", name="short_calls", object="Python's interpreter lock", function="spin")
            return any(row["culprit"] and (row["culprit"]["name"], row["culprit"]["role"]) == ("long_calls", "holder")
                       for row in rows)
        self.waits("-p", self.play("short_calls", "long_calls").pid, until=waits_for_lock)

    def test_callers_that_are_shared_out_make_the_totals_estimates(self):
        self.need_counters()
        for scene, is_right in (("short_calls", lambda pct: pct > 50), ("squeezer", lambda pct: pct < 1)):
            process = self.play(scene)
            wait_until(lambda: is_right(self.profile("--duration", "0.7", "-p", process.pid)
                                        .one("profile")["late_stacks_pct"] or 0))
            process.kill()

    def test_an_unknown_version_says_so(self):
        program = Path(shutil.copy(Path(self.python).resolve(), self.folder / "python3.99"))
        symbol = re.search(r": (\w+) .* Py_Version", tool("readelf", "-W", "--dyn-syms", program))
        if not symbol:
            self.skipTest("needs a python3 that is not linked with libpython")
        address = int(symbol[1], 16)
        offset, start = max((int(offset, 16), int(start, 16)) for offset, start in re.findall(
            r"LOAD +(\w+) (\w+)", tool("readelf", "-lW", program)) if int(start, 16) <= address)
        with program.open("r+b") as binary:
            binary.seek(offset + address - start)
            binary.write(struct.pack("I", 0x036300f0))
        self.env["PYTHONHOME"] = "/usr"
        process = self.play("short_calls", python=program)
        self.need_counters()
        wait_until(lambda: re.search(r"does not know Python 3\.99.*; update pfmtop", self.profile(
            "--duration", "0.3", "-p", process.pid).notices()))


class PythonAsRoot(Planted, Case):
    privileged = True

    def test_brief_waits_in_a_container_are_timed_with_their_callers(self):
        if not HAS_BPF:
            self.skipTest(EXPECTED_SKIP + "pfmtop is built without BPF")
        pid, = children_of(self.play("napper", prefix=self.namespace()).pid)

        def is_timed(records):
            timed = query(self.folder / "run.db", "SELECT 1 FROM waits WHERE name = 'napper' AND basis = 'timed'")
            naps = records.of("wait_row", name="napper", kind="sleep", function="nap")
            return timed and {"short_nap", "long_nap"} == {row["stack"][row["stack"].index("nap") - 1] for row in naps}
        self.waits("-p", pid, "--budget", "off", "--record", "run.db", until=is_timed)
