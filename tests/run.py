"""Runs the tests from a build folder: run.py [PART_OF_A_NAME...]."""
import os
import sys
import unittest
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "e2e"
sys.path.insert(0, str(FOLDER))

from harness import EXPECTED_SKIP  # noqa: E402


def main() -> int:
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{part}*" for part in sys.argv[1:]] or None
    result = unittest.TextTestRunner(stream=sys.stdout, verbosity=2).run(loader.discover(str(FOLDER)))
    failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
    skipped = 0
    for test, reason in result.skipped:
        unexpected = os.environ.get("CI") and not reason.startswith(EXPECTED_SKIP)
        print(f"{'FAILED, because CI must not skip it' if unexpected else 'skipped'}: {test.id()}: {reason}")
        failed += bool(unexpected)
        skipped += not unexpected
    print(f"{result.testsRun - failed - skipped} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not result.testsRun else 0


if __name__ == "__main__":
    sys.exit(main())
