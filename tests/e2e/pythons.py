"""`make check-python`: the tests of test_python.py on each of conda-forge's Pythons, and a comparison with py-spy."""
import re
import unittest
from collections import Counter

import conda_forge
from harness import BUILD, Case, wait_until
from profile_helpers import parse_folded
from test_python import Planted, Samples, Waits


def programs_of(*packages):
    folder = conda_forge.install(BUILD / "conda" / re.sub(r"\W", "", "".join(packages)), *packages)
    assert folder, "this check needs micromamba"
    return folder


def shares(stacks):
    """The percentages of the samples that have each function innermost, and anywhere."""
    own, total = Counter(), Counter()
    for stack, weight in stacks:
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
    return [Counter({name: 100 * weight / own.total() for name, weight in each.items()}) for each in (own, total)]


class Version(Samples, Waits):
    def test_a_real_program_as_py_spy_sees_it(self):
        pid = self.play("library").pid
        ours = self.folded("--duration", 6, "-p", pid)
        # It stops the program for each sample. With --nonblocking it would miss functions that make many calls.
        self.execute([programs_of("py-spy") / "py-spy", "record", "-d", 10, "-r", 200, "-f", "raw", "--nolineno", "-o",
                      "spied", "-p", pid])
        theirs = [([frame.partition(" (")[0] for frame in stack], weight)
                  for stack, weight in parse_folded((self.folder / "spied").read_text()).items()]
        theirs = [(stack, weight) for stack, weight in theirs if "library" in stack]
        known = {name for stack, _ in theirs for name in stack}
        # py-spy shows neither native functions nor the classes of methods.
        ours = [([name for frame in stack[1:] if (name := frame.rpartition(".")[2]) in known] or ["none"], weight)
                for stack, weight in ours.items()]
        # These are two runs, and on a busy machine py-spy often samples a thread that has not moved.
        for mine, its in zip(shares(ours), shares(theirs)):
            for name in {*dict(mine.most_common(25)), *dict(its.most_common(25))}:
                self.assertAlmostEqual(its[name], mine[name], delta=4 + its[name] / 8, msg=name)
            print(f"at most {max(abs(its[name] - mine[name]) for name in its):.1f} points apart", end="; ", flush=True)


class Debian(Version, Case):
    pass


for minor in range(11, 15):
    globals()[f"Conda3{minor}"] = type(f"Conda3{minor}", (Version, Case), {
        "python": property(lambda self, minor=minor: programs_of(f"python=3.{minor}") / "python")})


class SharedLibrary(Version, Case):
    def setUp(self):
        super().setUp()
        home = programs_of("python=3.14").parent
        self.env["PYTHONHOME"] = str(home)
        self.python = self.compile("embedder", "int Py_BytesMain(int, char **);\n"
                                   "int main(int count, char **words) { return Py_BytesMain(count, words); }",
                                   f"-L{home}/lib", "-lpython3.14", f"-Wl,-rpath,{home}/lib")


class Refusals(Planted, Case):
    def test_old_and_free_threaded_builds_say_so(self):
        for packages, words in ((["python=3.10"], "older than 3.11.*; run the program with Python 3.11 to 3.14"),
                                (["python-freethreading=3.14"], "free-threaded.*; use the build of 3.14")):
            pid = self.play("short_calls", python=programs_of(*packages) / "python").pid
            wait_until(lambda: re.search(words, self.profile("--duration", "0.5", "-p", pid).notices()))


if __name__ == "__main__":
    unittest.main()
