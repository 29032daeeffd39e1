"""`make check-names`: compares the code of every name that perf lists with perf's, on each model of the x86 guest."""
import unittest

from name_helpers import NamesCase


class NamesVersusPerf(NamesCase):
    def test_skylake(self):
        self.check("skylake", self.every_name_has_perf_s_code(550))

    def test_icelake(self):
        self.check("icelake", self.every_name_has_perf_s_code(351))

    def test_sapphire_rapids(self):
        self.check("sapphirerapids", self.every_name_has_perf_s_code(368, "arith.idiv_active"))

    def test_alder_lake(self):
        self.check("alderlake", self.every_name_has_perf_s_code(377, "arith.idiv_active"))

    def test_zen(self):
        self.check("zen", self.every_name_has_perf_s_code(222))

    def test_zen4(self):
        self.check("zen4", self.an_older_zen_s_names_are_never_counted_silently())


if __name__ == "__main__":
    unittest.main()
