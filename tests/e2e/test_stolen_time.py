"""CPU time while perf's clocks run ahead of the scheduler's accounting, as they do in a crowded VM."""
import subprocess

from harness import variants, wait_until
from profile_helpers import Profiles

# No test can make a hypervisor steal. This doubles what each group's leader reads, and the tests open only clocks.
THIEF = r"""#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void start(void) { unsetenv("LD_PRELOAD"); }

ssize_t read(int fd, void *buffer, size_t size)
{
    char path[32], link[64] = "";

    sprintf(path, "/proc/self/fd/%d", fd);
    int is_counter = readlink(path, link, sizeof link - 1) > 0 && strstr(link, "[perf_event]");
    ssize_t length = syscall(SYS_read, fd, buffer, size);

    if (is_counter && length >= 32)
        ((uint64_t *)buffer)[3] *= 2;
    return length;
}
"""


def unattributed_ns(records):
    return sum(record["counts"]["task-clock"] for record in records)


@variants(sanitized=False)
class HalfStolen(Profiles):
    def setUp(self):
        super().setUp()
        self.need_counters()
        self.robbed = ["env", f"LD_PRELOAD={self.compile('thief.so', THIEF, '-shared', '-fPIC')}"]

    def test_stolen_time_is_not_put_down_to_unseen_children(self):
        records = self.run_json("-e", "task-clock", "-d", "20ms", "--", self.workload_path, "children 1 tid",
                                "spin 400", wrapper=self.robbed)
        self.assertLess(unattributed_ns(records.of("process_total", pid=None)), 50e6 + 2 * self.stolen_ns(400e6))

    def test_stolen_time_hides_no_unseen_child(self):
        monitor = self.monitor("-e", "task-clock", "-d", "20ms", "--", "sh", "-c", 'exec "$0" serve >answers',
                               self.workload_path, wrapper=self.robbed, stdin=subprocess.PIPE)
        answers = self.folder / "answers"
        wait_until(answers.exists)
        monitor.suspend()
        monitor.process.stdin.write(b"do spin 300; children 1 spin 100\n")
        monitor.process.stdin.flush()
        wait_until(answers.read_text)
        monitor.resume()
        for _ in range(2):  # The stop may have come in the middle of a reading.
            monitor.next_interval()
        # Only perf's clock saw the child, so what was stolen from the child itself stays in.
        self.assertCpuTime(200e6, unattributed_ns(monitor.records.of("process", pid=None)), 0.2)
