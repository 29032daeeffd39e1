"""Static checks of all the code, tests too: the linters, the include rule and the naming conventions."""
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, HAS_BPF, SOURCE, Case, background, quick

CLANG_VERSION = 14  # Others format differently and bring other checks.
ANALYZER_NODES = os.environ.get("ANALYZER_NODES", "30000")  # For each function; see doc/testing.md.
PRODUCT = ("src", "events", "ui")
# They compile only in the guest kernel's build.
KERNEL_MODULE = [SOURCE / f"tests/tools/x86-guest-{part}.c" for part in ("pmu", "ibs")]


def sources(pattern, folders=(*PRODUCT, "tests")):
    return sorted(path for top in folders for path in (SOURCE / top).rglob(pattern))


def complaints(*command):
    done = subprocess.run(command, capture_output=True, text=True, cwd=BUILD)
    return f"{done.stdout}{done.stderr}status {done.returncode}\n" if done.returncode else ""


def repeated_tags(paths):
    """A line for each struct, union or enum tag that is defined more than once. C has one name space for them all."""
    places = defaultdict(list)
    for path in paths:
        for tag in re.findall(r"\b(?:struct|union|enum)\s+(\w+)\s*\{", path.read_text()):
            places[tag].append(str(path))
    return "".join(f"{tag} is defined in {' and '.join(found)}\n" for tag, found in places.items() if len(found) > 1)


def headers_without_comment(paths):
    return "".join(f"{path} does not open with a comment\n" for path in paths if not path.read_text().startswith("/*"))


@quick
class Conventions(Case):
    def test_no_tag_is_defined_twice(self):
        self.assertEqual("", repeated_tags(sources("*.[ch]", PRODUCT)))

    def test_every_header_opens_with_a_comment(self):
        self.assertEqual("", headers_without_comment(sources("*.h")))

    def test_both_checks_catch_a_breach(self):
        first, second = self.folder / "a.h", self.folder / "b.h"
        first.write_text("/* A. */\nstruct pair {\n\tstruct other *next;\n};\nstruct other;\n")
        second.write_text("#pragma once\nenum pair { ONE };\nstruct other {\n};\n")
        self.assertEqual(f"pair is defined in {first} and {second}\n", repeated_tags([first, second]))
        self.assertEqual(f"{second} does not open with a comment\n", headers_without_comment([first, second]))


class Lint(Case):
    def clang_tool(self, name):
        if not shutil.which(f"{name}-{CLANG_VERSION}"):
            self.skipTest(f"needs {name}-{CLANG_VERSION}")
        return f"{name}-{CLANG_VERSION}"

    def assertClean(self, text):
        if text:
            self.fail("\n" + text)

    @quick
    def test_clang_format(self):
        self.assertClean(complaints(self.clang_tool("clang-format"), "--dry-run", "--Werror", *sources("*.[ch]")))

    def tidy(self, path):
        flags = (BUILD / "obj/compile_flags.txt").read_text().splitlines()
        return complaints(self.clang_tool("clang-tidy"), "--quiet", path, "--", *flags,
                          "-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={ANALYZER_NODES}")

    @background
    def test_clang_tidy(self):
        programs = [path for path in sources("*.c") if path not in KERNEL_MODULE and path.suffixes != [".bpf", ".c"]
                    and (HAS_BPF or "bpf" not in str(path.relative_to(SOURCE)))]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.assertClean("".join(pool.map(self.tidy, programs)))

    def test_the_analyzer_catches_a_use_after_free_on_one_path(self):
        shutil.copy(SOURCE / ".clang-tidy", self.folder)
        (self.folder / "a.c").write_text("#include <stdlib.h>\n"
                                         "static void drop(int *cell) { if (*cell > 3) free(cell); }\n"
                                         "int main(int count, char **words) { int *cell = malloc(sizeof *cell);\n"
                                         "if (!cell) return 1; *cell = count; drop(cell); return *cell; }\n")
        self.assertIn("Use of memory after it is freed", self.tidy(self.folder / "a.c"))

    def test_shellcheck(self):
        self.need_program("shellcheck")
        scripts = ("quickstart", ".ci/run", "tests/tools/pmu-guest", "tests/tools/x86-guest",
                   "tests/tools/guest-common.sh", "completions/candidates.sh", "completions/pfmtop.bash",
                   "tests/tools/debian-root", "tests/tools/distcheck-needs", "ui/cli/portable/embedded.sh")
        self.assertClean(complaints("shellcheck", *(SOURCE / script for script in scripts)))

    @quick
    def test_flake8(self):
        self.need_program("flake8")
        self.assertClean(complaints("flake8", "--max-line-length=120", *sources("*.py")))

    @quick
    def test_includes_run_one_way(self):
        self.assertClean(complaints(sys.executable, SOURCE / "tests/tools/includes.py", SOURCE))

    def test_the_include_rule_catches_a_breach(self):
        (self.folder / "src/base").mkdir(parents=True)
        header = self.folder / "src/base/a.h"
        header.write_text('#include "ui/cli/b.h"\n#include <curses.h>\n#include "src/base/a.h"\n')
        found = complaints(sys.executable, SOURCE / "tests/tools/includes.py", self.folder)
        self.assertRegex(found, r"may not include ui/cli/b.h\n.*<curses.h>.*\n.*include each other")
