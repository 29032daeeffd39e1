"""Corners of the kernel's and the libraries' interfaces, in which a figure could go missing in silence."""
import re

from harness import variants, wait_until
from call_helpers import Probes
from profile_helpers import HOT_SOURCE, hottest, tool
from recording_helpers import Recordings, query


@variants(user=False, sanitized=False)
class Interfaces(Probes, Recordings):
    def test_a_sampled_tracepoint_is_followed_again_after_an_idle_interval(self):
        self.mount_tracefs()
        work = self.workload()
        tid = work.warm_thread("sleeper")
        monitor = self.monitor("profile", "-t", tid, "-e", "syscalls:sys_enter_getppid", "-d", "210ms", "--record",
                               self.file)

        def await_steps(count):
            wanted = query(self.file, "SELECT count(*) FROM profile_steps")[0][0] + count
            wait_until(lambda: query(self.file, "SELECT count(*) FROM profile_steps")[0][0] >= wanted)
        self.await_intervals(1)
        await_steps(2)
        work("on sleeper spin 50")
        wait_until(lambda: query(self.file, "SELECT max(running_ns) FROM profile_steps WHERE running")[0][0] > 40e6)
        self.assertLess(monitor.stop().one("profile")["missed_pct"] or 0, 20)

    def test_slices_that_are_lost_last_are_counted(self):
        work = self.workload()
        tid = work.warm_thread("toucher")
        monitor = self.monitor("--every", "faults=2", "-e", "faults", "--summary", "-t", tid)
        monitor.suspend()
        work("on toucher touch 12000")
        monitor.resume()
        total = monitor.stop().one("slice_total", tid=None)
        self.assertEqual(6000, total["measured"] + total["lost"])
        self.assertGreater(total["lost"], 1000)

    def test_functions_after_an_unusable_unwind_entry_keep_their_bounds(self):
        program = self.compile("built", HOT_SOURCE, "-O2", "-D_GNU_SOURCE", "-pthread", "-ldl")
        address = int(re.search(r"^(\w+) t sixty$", tool("nm", program), re.M | re.I)[1], 16)
        tool("strip", program)
        table = int(re.search(r" \.eh_frame +\w+ +\w+ (\w+)", tool("readelf", "-SW", program))[1], 16)
        with program.open("r+b") as file:
            file.seek(table + 8)  # The version of the first entry, which serves only the start-up code.
            file.write(b"\x09")
        self.assertEqual(f"built+{address:#x}", hottest(self.profile("--", program, "sort", 100))["name"])
