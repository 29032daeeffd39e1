"""Each form of debug information gives the names and lines that LLVM and binutils give for the same code."""
import json
import os
import re
import shutil
import subprocess

from harness import Case, programs, variants
from profile_helpers import tool

HEADER = """extern volatile long sink;
static inline __attribute__((always_inline)) void inner(long n) {
    if (__builtin_expect(n == 77, 0)) __builtin_trap();
    sink += n * 3;
}
static inline __attribute__((always_inline)) void outer(long n) {
    for (long i = 0; i < n; i++) { inner(i); sink ^= i; inner(n); }
}
"""
FIRST = """#include "inlined.h"
volatile long sink;
void second(long);
#ifdef UNUSED
void unused_first(void) {
""" + "sink++;\n" * 600 + """outer(sink); }
#endif
__attribute__((noinline)) void first(long n) { outer(n); sink++; inner(n); }
int main(int count, char **words) { first(count); second(count); return 0; }
"""
SECOND = """#include "inlined.h"
__attribute__((noinline)) void before_second(long n) { inner(n); }
__attribute__((noinline)) void second(long n) { before_second(n); outer(n); outer(sink); }
"""
CALLER = "#include <stdlib.h>\n#include <string.h>\nvoid *kept;\n" \
         "int main(int n, char **w) { kept = labs; return abs(n) + labs(n) + strlen(*w); }\n"


class Names:
    def names(self, program, addresses):
        """The frames at each address, as (function, FILE:LINE), and the remark."""
        driver = programs() / ("sanitized" if self.sanitized else "") / "name_addresses"
        done = self.execute([driver, program, *(f"{address:x}" for address in addresses)])
        self.assertEqual(0, done.returncode, done.stderr)
        *lines, remark = done.stdout.splitlines()
        return [[tuple(frame.rsplit(" ", 1)) for frame in line.split("\t")] for line in lines], remark

    def build(self, *command):
        subprocess.run(list(map(str, command)), cwd=self.folder, check=True, capture_output=True)


@variants(root=False, user=False)
class Forms(Names):
    def setUp(self):
        super().setUp()
        self.need_program("llvm-symbolizer")
        for name, text in ("inlined.h", HEADER), ("first.c", FIRST), ("second.c", SECOND):
            (self.folder / name).write_text(text)
        self.program = self.folder / "program"

    def link(self, flags):
        """Also notes what LLVM says of each byte of the functions."""
        for path in self.folder.glob("*.dw[op]"):
            path.unlink()
        self.build(*flags.split(), "-O2", "-g", "first.c", "second.c", "-o", "program")
        symbols = re.findall(r"^(\w+) (\w+) [Tt] ((?:first|second|before_second)(?:\.cold)?)$",
                             tool("nm", "-S", self.program), re.M)
        places = [(int(start, 16) + i, name) for start, size, name in symbols for i in range(int(size, 16))]
        self.addresses = [address for address, _ in places]
        answers = json.loads(tool("llvm-symbolizer", "--output-style=JSON", "-e", self.program, *self.addresses))
        self.expected = [[(frame["FunctionName"] if frame is not answer["Symbol"][-1] else name,
                           f"{os.path.basename(frame['FileName']) if frame['Line'] else ''}:{frame['Line']}")
                          for frame in answer["Symbol"]] for answer, (_, name) in zip(answers, places)]
        self.assertGreaterEqual(max(map(len, self.expected)), 3)

    def assertAgrees(self):
        frames, remark = self.names(self.program, self.addresses)
        self.assertEqual("", remark)
        for address, expected, found in zip(self.addresses, self.expected, frames, strict=True):
            self.assertEqual(expected, found, f"at {address:#x}")

    def test_versions_and_compression(self):
        for flags in "gcc -gdwarf-3", "gcc -gdwarf-4 -gz=zlib-gnu", "clang -gdwarf-5", "gcc -gdwarf-5":
            with self.subTest(flags):
                self.link(flags)
                self.assertAgrees()
        for change in ("--remove-section=.debug_aranges", "--compress-debug-sections=zlib",
                       "--compress-debug-sections=zstd"):
            with self.subTest(change):
                self.build("objcopy", change, "program")
                self.assertAgrees()

    def test_after_the_linker_has_discarded_code(self):
        """The discarded function is longer than the way from address 0 to the real ones."""
        for flags in "gcc", "gcc -gdwarf-4 -fuse-ld=gold", "clang -fuse-ld=lld":
            with self.subTest(flags):
                self.link(f"{flags} -DUNUSED -ffunction-sections")
                control = self.expected
                self.link(f"{flags} -DUNUSED -ffunction-sections -Wl,--gc-sections")
                self.expected = control  # LLVM itself may be misled by the discarded lines.
                self.assertAgrees()

    def test_split_and_packed(self):
        for flags, packer in (("gcc -gdwarf-4", "dwp"), ("gcc -gdwarf-5 -gz", "llvm-dwp"),
                              ("clang -gdwarf-4 -fsplit-dwarf-inlining", "llvm-dwp"), ("clang -gdwarf-5", "llvm-dwp")):
            with self.subTest(flags):
                self.link(flags.replace("-fsplit-dwarf-inlining", ""))
                self.build(*flags.split(), "-O2", "-g", "-gsplit-dwarf", "-c", "first.c", "second.c")
                self.build(flags.split()[0], "first.o", "second.o", "-o", "program")
                self.assertAgrees()
                self.build("objcopy", "--decompress-debug-sections", "first.dwo")
                self.build("objcopy", "--decompress-debug-sections", "second.dwo")
                self.build(packer, "first.dwo", "second.dwo", "-o", "program.dwp")
                for path in self.folder.glob("*.dwo"):
                    path.unlink()
                self.assertAgrees()

    def test_a_split_unit_that_is_missing_or_wrong_costs_only_the_inlined_functions(self):
        self.link("gcc")
        self.build("gcc", "-O2", "-g", "-gsplit-dwarf", "first.c", "second.c", "-o", "program")
        first, second = sorted(self.folder.glob("*.dwo"))
        lines_only = [[(frames[-1][0], frames[0][1])] for frames in self.expected]
        first.rename(second)
        os.mkfifo(first)
        self.assertEqual(lines_only, self.names(self.program, self.addresses)[0])
        for name, cause in ("first", "is missing or unreadable"), ("second", "is damaged or from another build"):
            address = next(address for address, frames in zip(self.addresses, self.expected) if frames[-1][0] == name)
            self.assertRegex(self.names(self.program, [address])[1], rf"{name}.dwo {cause}, so its inlined .*; ")

    def test_supplementary_files(self):
        """The debug file is in another folder than the program, and names the shared one relative to itself."""
        self.need_program("dwz")
        for flags in (), ("--dwarf-5",):
            with self.subTest(flags):
                self.link("gcc")
                (self.folder / ".debug").mkdir(exist_ok=True)
                self.build("objcopy", "--only-keep-debug", "program", ".debug/names")
                shutil.copy(self.folder / ".debug/names", self.folder / ".debug/twin")
                self.build("dwz", *flags, "-r", "-m", ".debug/shared", ".debug/names", ".debug/twin")
                self.build("objcopy", "--strip-all", "--add-gnu-debuglink=.debug/names", "program")
                self.assertAgrees()
                (self.folder / ".debug/shared").unlink()
                self.assertIn("needs a shared (dwz) file", self.names(self.program, [])[1])


class Stubs(Names, Case):
    privileged = False

    def test_each_has_the_name_that_objdump_gives(self):
        (self.folder / "caller.c").write_text(CALLER)
        arm = "aarch64-linux-gnu-"
        for prefix, flags in (("", ""), ("", "-no-pie -Wl,-z,now"), ("", "-fuse-ld=lld"), ("", "-fuse-ld=gold"),
                              ("", "-fcf-protection -Wl,-z,ibtplt"), (arm, ""),
                              (arm, "-no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt,--no-warnings")):
            if not shutil.which(f"{prefix}gcc") or ("ibtplt" in flags and os.uname().machine != "x86_64"):
                continue
            with self.subTest(prefix + flags):
                self.build(f"{prefix}gcc", "-fno-builtin", *flags.split(), "caller.c", "-o", "program")
                listing = tool(f"{prefix}objdump", "-d", self.folder / "program")
                stubs = {int(start, 16) + offset: name for offset in (0, 4)
                         for start, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}
                self.assertLessEqual({"abs@plt", "strlen@plt"}, {*stubs.values()})
                frames, _ = self.names(self.folder / "program", stubs)
                self.assertEqual([*stubs.values()], [name for (name, _), in frames])
