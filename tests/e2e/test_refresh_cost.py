"""What a refresh costs pfmtop, measured in system calls rather than in time."""
import re

from harness import alone, children_of, variants, wait_until

INTERVALS = 30
LOOKS = 4 * INTERVALS  # At idle threads' states, 200 a second, while the machine has threads that wait for a CPU.


@variants(sanitized=False)
class Cost:
    def calls_while_idle(self, inside, *arguments):
        """The collector's and the reporter's system calls from the third interval to the last but one."""
        self.need_program("strace")
        self.need_counters()
        log = self.folder / "calls"
        done = self.execute([*inside, *self.as_user, "strace", "-f", "-y", "-o", log, self.pfmtop,
                             "-o", "/dev/null", "-d", "20ms", "-n", INTERVALS + 4, *arguments])
        self.assertEqual(0, done.returncode, done.stderr)
        intervals = re.split(r"clock_gettime\(CLOCK_PROCESS_CPUTIME_ID", log.read_text())
        return "".join(intervals[-INTERVALS - 1:-1])

    @alone  # Its 500 rings use up the user's locked memory.
    def test_idle_threads_are_not_read(self):
        work = self.workload()
        work("sleepers 500")
        busy = work("on busy tid")
        work("start busy nap 1000000")
        calls = self.calls_while_idle([], "-p", work.pid)
        opened = [name for tid, name in re.findall(r'"/proc/\d+/task/(\d+)/(\w+)"', calls) if tid != str(busy)]
        self.assertLessEqual(set(opened), {"stat"})
        self.assertLessEqual(len(opened), LOOKS)
        self.assertLess(len(re.findall(r"read\(\d+<anon_inode:\[perf_event", calls)), 20 * INTERVALS)
        self.assertNotIn("getdents", calls)
        # In 20 ms: the interval, a check of the budget, and two polls for the spared thread's children.
        self.assertLess(calls.count("timerfd_settime("), 5 * INTERVALS)

    @alone  # Its intervals must keep their length.
    def test_the_whole_system_is_not_listed_at_each_refresh(self):
        inside = self.namespace()
        shell = self.spawn([*inside, *self.as_user, "sh", "-c", "for i in $(seq 100); do sleep 600 & done; echo; wait"])
        shell.stdout.readline()
        wait_until(lambda: all(open(f"/proc/{pid}/comm").read() == "sleep\n"
                               for pid in children_of(children_of(shell.pid)[0])))
        calls = self.calls_while_idle(inside)
        self.assertLess(calls.count('"/proc", O_RDONLY'), 3)
        states = re.findall(r'"/proc/(\d+)/task/\d+/stat"', calls)
        others = set(re.findall(r'"/proc/(\d+)/(?!task/\d+/stat")', calls))
        self.assertLessEqual(len(others), 3)  # Only strace and pfmtop run.
        self.assertLessEqual(len([pid for pid in states if pid not in others]), LOOKS)
