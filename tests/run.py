"""
Runs the tests from a build folder, side by side in worker processes.

    run.py [PART...]   the tests whose names contain a PART, or all
    run.py --quick     the tests marked @quick, without their sanitized variants
"""
import contextlib
import multiprocessing
import os
import signal
import sys
import time
import unittest
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "e2e"
sys.path.insert(0, str(FOLDER))

from guest import GuestCase, X86Case  # noqa: E402
from harness import EXPECTED_SKIP, Case  # noqa: E402

WORKERS = len(os.sched_getaffinity(0)) + 1  # More would only slow each test: the background keeps the CPUs busy.
ATTEMPTS = 3  # For a test that fails while the hypervisor steals more time than the test allows for.


@dataclass
class Outcome:
    verdict: str  # "passed", "failed" or "skipped"
    details: str = ""


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        yield from flatten(member) if isinstance(member, unittest.TestSuite) else [member]


def discover() -> dict[str, unittest.TestCase]:
    loader = unittest.TestLoader()
    only_quick = sys.argv[1:] == ["--quick"]
    if sys.argv[1:] and not only_quick:
        loader.testNamePatterns = [f"*{part}*" for part in sys.argv[1:]]
    tests = flatten(loader.discover(str(FOLDER)))
    return {test.id(): test for test in tests if not only_quick or is_quick(test)}


def is_quick(test: unittest.TestCase) -> bool:
    """A file that cannot be imported appears as a failing test that is no Case, and must not be left out."""
    return not isinstance(test, Case) or is_marked(test, "is_quick") and not test.sanitized


def is_marked(test: unittest.TestCase, mark: str) -> bool:
    method = getattr(test, test.id().rpartition(".")[2], None)
    return any(getattr(holder, mark, False) for holder in (test, method))


def run_test(test: unittest.TestCase, attempt: int = 1) -> Outcome:
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    problems = [f"{part}\n{trace}" for part, trace in result.errors + result.failures]
    if problems and getattr(test, "was_disturbed", False) and attempt < ATTEMPTS:
        print(f"{test.id()} ... runs again, as the hypervisor stole too much time", flush=True)
        return run_test(type(test)(test.id().rpartition(".")[2]), attempt + 1)
    reasons = [reason for _, reason in result.skipped]
    if os.environ.get("CI"):
        problems += [f"CI must not skip it: {reason}\n" for reason in reasons if not reason.startswith(EXPECTED_SKIP)]
    if problems:
        return Outcome("failed", "\n".join(problems))
    return Outcome("skipped", "; ".join(reasons)) if reasons else Outcome("passed")


def give_way() -> None:
    """Leaves this process and its children only the CPU time that no other wants."""
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    os.setsid()  # Where the kernel shares the CPUs out among sessions, only the session's own weight counts.
    with contextlib.suppress(OSError):
        Path("/proc/self/autogroup").write_text("19")


def serve(pipe: Connection, is_background: bool) -> None:
    if is_background:
        give_way()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has its background jobs ignore it.
    tests = discover()
    while name := pipe.recv():
        pipe.send(run_test(tests[name]))


class Worker:
    """A process that takes tests from a queue, which it may share with others."""

    def __init__(self, queue: deque[str], is_background: bool = False) -> None:
        self.queue, self.is_background = queue, is_background
        self.process: multiprocessing.process.BaseProcess | None = None

    def take(self) -> bool:
        """Starts the next test, or ends the process if there is none."""
        if not self.queue:
            if self.process:
                self.pipe.send(None)
                self.process.join()
            return False
        if not self.process:
            self.pipe, theirs = multiprocessing.Pipe()
            # Unlike a forked process, a spawned one runs its atexit handlers.
            self.process = multiprocessing.get_context("spawn").Process(
                target=serve, args=(theirs, self.is_background), daemon=True)
            self.process.start()
            theirs.close()
        self.test, self.began = self.queue.popleft(), time.monotonic()
        with contextlib.suppress(OSError):  # collect() reports a death.
            self.pipe.send(self.test)
        return True

    def is_done(self) -> bool:
        return self.pipe.poll() or not self.process.is_alive()

    def collect(self) -> Outcome:
        with contextlib.suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv()
        self.process.join()
        status, self.process = self.process.exitcode, None
        return Outcome("failed", f"its worker died with status {status}\n")


def run_together(workers: list[Worker]) -> Iterator[tuple[str, Outcome, float]]:
    busy = [worker for worker in workers if worker.take()]
    while busy:
        wait([worker.pipe for worker in busy], timeout=1)  # A dead worker's child may hold its pipe open.
        for worker in [worker for worker in busy if worker.is_done()]:
            yield worker.test, worker.collect(), time.monotonic() - worker.began
            if not worker.take():
                busy.remove(worker)


def run_all(tests: dict[str, unittest.TestCase]) -> Iterator[tuple[str, Outcome, float]]:
    alone, background, ordinary = deque[str](), deque[str](), deque[str]()
    for name, test in tests.items():
        queue = alone if is_marked(test, "runs_alone") else background if is_marked(test, "runs_niced") else ordinary
        queue.append(name)
    # The first test of each guest sets that guest up, while the others would only wait for it. So those two go first.
    for base in (X86Case, GuestCase):
        if first := next((name for name in ordinary if isinstance(tests[name], base)), None):
            ordinary.remove(first)
            ordinary.appendleft(first)
    yield from run_together([Worker(background, is_background=True), *(Worker(ordinary) for _ in range(WORKERS))])
    yield from run_together([Worker(alone)])


def main() -> int:
    outcomes = {}
    for name, outcome, seconds in run_all(discover()):
        print(f"{name} ... {outcome.verdict.replace('failed', 'FAILED')} ({seconds:.1f} s)", flush=True)
        outcomes[name] = outcome
    for verdict, form in (("failed", "\nFAILED: {}\n{}"), ("skipped", "skipped: {}: {}")):
        for name, outcome in sorted(outcomes.items()):
            if outcome.verdict == verdict:
                print(form.format(name, outcome.details))
    counts = Counter(outcome.verdict for outcome in outcomes.values())
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
