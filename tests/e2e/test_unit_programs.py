"""Runs each cmocka program of tests/unit as one test, plain and under the sanitizers."""
import re

from harness import BUILD, HAS_BPF, SANITIZED, SOURCE, Case, quick


def run_program(source):
    def test(self):
        build = BUILD / SANITIZED if self.sanitized else BUILD
        done = self.execute([build / "obj/tests/unit" / source.stem])
        self.assertEqual(0, done.returncode, done.stdout + done.stderr)
        self.assertEqual(source.read_text().count("cmocka_unit_test"), len(re.findall(r" OK \]", done.stdout)))
    return test


@quick
class Units(Case):
    """Has a method for each program, named like its file."""


class UnitsSanitized(Units):
    sanitized = True


for path in (SOURCE / "tests/unit").glob("*.c"):
    assert path.stem.startswith("test_"), f"{path} would never run; begin its name with test_"
    if HAS_BPF or path.stem != "test_amounts":
        setattr(Units, path.stem, run_program(path))
