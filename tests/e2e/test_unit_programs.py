"""The cmocka programs, plain and under the sanitizers."""
import re

from harness import BUILD, SOURCE, Case


class Units(Case):
    def run_units(self, build):
        for source in sorted((SOURCE / "tests/unit").glob("*.c")):
            with self.subTest(source.name):
                done = self.execute([build / "obj/tests/unit" / source.stem])
                self.assertEqual(0, done.returncode, done.stdout + done.stderr)
                self.assertEqual(source.read_text().count("cmocka_unit_test"), len(re.findall(r" OK \]", done.stdout)))

    def test_plain(self):
        self.run_units(BUILD)

    def test_sanitized(self):
        self.run_units(BUILD / "obj/sanitized")
