"""A made-up machine of 384 CPUs with gaps in their numbers. The counters of all of them are really those of one CPU."""
import os

from harness import Case
from terminal import Terminal
from test_event_names import pmu
from test_machine import stat_file

CPUS = [*range(192), *range(1024, 1216)]
BUSY = 1100
ONE_CPU = """
#include <dlfcn.h>
#include <sys/syscall.h>
long syscall(long number, long a, long b, long cpu, long d, long e, long f)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, a, b, number == SYS_perf_event_open && (int)cpu >= 0 ? CPU : cpu, d, e, f);
}
"""


class ManyCpus(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "one_cpu.c").write_text(ONE_CPU)
        self.assertEqual(0, self.execute(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", "one_cpu.so", "one_cpu.c",
                                          f"-DCPU={min(os.sched_getaffinity(0))}"]).returncode)
        self.preload = ["env", f"LD_PRELOAD={self.folder}/one_cpu.so"]
        (self.folder / "cpus").write_text("0-191,1024-1215\n")
        (self.folder / "stat").touch()
        self.seconds = 0
        self.pass_a_second()
        self.mount("--bind", self.folder / "stat", "/proc/stat")
        for state in "present", "online":
            self.mount("--bind", self.folder / "cpus", f"/sys/devices/system/cpu/{state}")

    def pass_a_second(self):
        """One CPU is always busy, and the others a tenth of the time. The file keeps its length."""
        self.seconds += 1
        ticks = {cpu: [10**7 + busy * self.seconds, 0, 0, 10**7 + (100 - busy) * self.seconds, 0, 0, 0, 0, 0]
                 for cpu in CPUS for busy in [100 if cpu == BUSY else 10]}
        with open(self.folder / "stat", "r+") as file:
            file.write(stat_file(ticks, 1000))

    def test_the_one_busy_cpu_shows_in_the_header_and_comes_first(self):
        screen = Terminal(self, [*self.as_user, *self.preload, self.pfmtop, "-C", "all", "-d", "200ms", "-e", "cs"])

        def shows(*parts):
            self.pass_a_second()
            text = " ".join(screen.text().split())
            return all(part in text for part in parts)
        screen.until(lambda: shows("max of 6 10% of 384", "1 saturated", f"{BUSY} online 100"), "the busy CPU")
        screen.resize(200, 50)
        screen.until(lambda: shows("each CPU of 384", f"{BUSY} online 100"), "the grid of all CPUs")
        screen.quit()

    def test_each_socket_s_boxes_are_added_up_on_the_cpu_that_serves_them(self):
        """A box counts the CPU clock. The last one is served by a CPU of its own."""
        files = {}
        for box, cpus in enumerate(["0,1024", "0,1024", "1215"]):
            files |= pmu(f"uncore_imc_{box}", 1, {"cpumask": cpus, "format/event": "config:0-7",
                                                  "events/ticks": "event=0"})
        self.write_pmus(files)
        records = self.run_json("-C", "all", "-n", "1", "-e", "cpu-clock,imc/ticks/", wrapper=self.preload)
        self.assertEqual(CPUS, [row["cpu"] for row in records.of("cpu")])
        self.assertEqual({0: 2, 1024: 2, 1215: 1},
                         {row["cpu"]: round(row["counts"]["imc/ticks/"] / row["counts"]["cpu-clock"])
                          for row in records.of("cpu") if row["counts"]["imc/ticks/"] is not None})
        self.assertRefused(self.run_pfmtop("-C", "190-193"), 1, "there is no CPU 192", "gaps")
