"""Symbols in profiles: an address gets its right name or a plain placeholder, never a wrong name."""
import lzma
import os
import random
import re
import shutil
import struct
from pathlib import Path

from harness import NOBODY, OWN_NAMESPACE, children_of, programs, variants, wait_until
from profile_helpers import HOT_SOURCE, Profiles, hottest, line_of, share, share_through, tool

LIBRARY = """__attribute__((noipa)) static void NAME(long n) { while (n--) __asm__ volatile(""); }
void work(long n) { NAME(n); __asm__ volatile(""); }
"""
CPP = """namespace shop { template <class T> struct Till {
    __attribute__((noipa)) static void ring(T n) { while (n--) __asm__ volatile(""); } }; }
extern "C" void work(long n) { shop::Till<long>::ring(n); __asm__ volatile(""); }
"""


def address_of(program, name):
    return int(re.search(rf"^(\w+) . {name}$", tool("nm", program), re.M)[1], 16)


class Builds(Profiles):
    def build(self, *flags, output="built"):
        return self.compile(output, HOT_SOURCE, "-D_GNU_SOURCE", "-O2", "-g", "-pthread", *flags)

    def library(self, name, function=None, *flags):
        return self.compile(f"lib{name}.so", LIBRARY, "-O2", "-g", "-shared", "-fPIC", f"-DNAME={function or name}",
                            *flags)

    def split(self, program, debug):
        """Leaves the program stripped, with its names and lines in the debug file."""
        debug.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
        tool("objcopy", "--strip-all", program)

    def assertKnowsTheLine(self, program):
        row = hottest(self.profile("--by", "line", "--", program, "sort", 200))
        self.assertEqual(("sixty", line_of("The hottest line.")), (row["function"], row["line"]))


@variants()
class Programs(Builds):
    def test_every_way_of_linking(self):
        self.need_program("ld.lld")
        for flags in ("-no-pie", "-static-pie -Wl,--no-warnings", "-fuse-ld=lld", "-gdwarf-4 -gz",
                      "-fno-asynchronous-unwind-tables"):
            with self.subTest(flags):
                program = self.build(*flags.split())
                self.assertKnowsTheLine(program)
                self.assertGreater(share_through(self.folded("--", program, "sort", 200),
                                                 "main", "sort", "compare"), 90)

    def test_stripped_code_is_named_by_its_unwind_entry(self):
        program = self.build()
        names = [f"built+{address_of(program, name):#x}" for name in ("main", "sort", "compare", "sixty")]
        tool("strip", program)
        records = self.profile("--", program, "sort", 300)
        self.assertEqual(names[-1], hottest(records)["name"])
        self.assertGreater(min(share(records, name, "total_pct") for name in names[:-1]), 90)
        self.assertRegex(records.notices(), r"built: it is stripped of its own names; ")

    def test_a_hidden_function_is_not_taken_for_its_exported_neighbour(self):
        library = self.library("hidden", None, "-fno-toplevel-reorder")
        expected = f"libhidden.so+{address_of(library, 'hidden'):#x}"
        tool("strip", library)
        records = self.profile("--", self.hot, "load", 200, library)
        self.assertEqual(expected, hottest(records)["name"])
        self.assertGreater(share(records, "work", "total_pct"), 80)

    def test_libraries_that_take_one_address_in_turn(self):
        libraries = [self.library(name) for name in ("first", "second")]
        records = self.profile("--", self.hot, "load", 200, ",".join(map(str, [*libraries, libraries[0]])))
        self.assertAlmostEqual(66, share(records, "first", module="libfirst.so"), delta=10)
        self.assertAlmostEqual(33, share(records, "second", module="libsecond.so"), delta=10)

    def test_cpp_and_rust_names(self):
        cpp = self.compile("libcpp.so", CPP, "-O2", "-shared", "-fPIC", compiler="g++", suffix=".cc")
        old = self.library("old", "_ZN4shop4till4ring17h0123456789abcdefE")
        new = self.library("new", "_RNvNtCs1234_4shop4safe4lock")
        records = self.profile("--", self.hot, "load", 100, f"{cpp},{old},{new}")
        self.assertEqual({"shop::Till<long>::ring(long)", "shop::till::ring", "shop::safe::lock"},
                         {row["name"] for row in records.of("profile_row")[:3]})

    def test_long_names_are_brief_in_text_and_can_be_asked_for_so(self):
        source = CPP.replace("Till<long>", "Till<Vast<Vast<Vast<Vast<Vast<Vast<Vast<Vast<Vast<long>>>>>>>>>>").replace(
            "ring(T n)", "ring(long n)")
        library = self.compile("libcpp.so", "template <class T> struct Vast;" + source, "-O2", "-shared", "-fPIC",
                               compiler="g++", suffix=".cc")
        for name in ("ring", "Till<>::ring", "libcpp.so:shop::Till<>::ring()"):
            done = self.run_pfmtop("profile", "--function", name, "--", self.hot, "load", 100, library)
            self.assertRegex(done.stdout, r"\d  shop::Till<>::ring\(\) +libcpp.so\n\ncallers of ")

    def test_code_never_gets_the_lines_of_what_the_linker_discarded(self):
        source = ("volatile long sink;\nvoid unused(void) {\n" + "sink += 3;\n" * 2000
                  + "}\nint main(void) { while (sink++ < 100000000) ; }\n")
        program = self.compile("trimmed", source, "-O1", "-g", "-ffunction-sections", "-Wl,--gc-sections")
        rows = self.profile("--by", "line", "--", program).of("profile_row", function="main")
        self.assertEqual({2004}, {row["line"] for row in rows})

    def test_the_vdso(self):
        stacks = self.folded("--", self.hot, "clock", 300)
        self.assertGreater(share_through(stacks, "main", "read_clock"), 90)
        self.assertGreater(share(self.profile("--by", "module", "--", self.hot, "clock", 300), "[vdso]", "total_pct"),
                           50)

    def test_a_program_replaced_while_it_runs_never_gets_the_new_one_s_names(self):
        program = self.build()
        work = self.waiting(program, "sort", 300)
        os.replace(self.build("-Dsixty=impostor", output="newer"), program)
        monitor = self.monitor("profile", "-p", work.pid)
        self.go(work)
        self.assertEqual("sixty", hottest(monitor.wait())["name"])

    def test_names_after_an_exec(self):
        records = self.profile("--", "sh", "-c", f"{self.hot} inline 200; exec {self.hot} sort 200")
        self.assertGreater(min(share(records, name, "total_pct") for name in ("host", "sort")), 30)


@variants(root=False)
class DebugFiles(Builds):
    def test_by_link(self):
        for place, flags in (("built.debug", ()), (".debug/built.debug", ("-Wl,--build-id=none",))):
            with self.subTest(place):
                program, debug = self.build(*flags), self.folder / place
                self.split(program, debug)
                tool("objcopy", f"--add-gnu-debuglink={debug}", program)
                self.assertKnowsTheLine(program)
                debug.unlink()

    def test_by_build_id(self):
        program = self.build("-Wl,--build-id=0xabcdef0123456789")
        self.split(program, self.folder / "debug/.build-id/ab/cdef0123456789.debug")
        self.mount("--bind", self.folder / "debug", "/usr/lib/debug")
        self.assertKnowsTheLine(program)

    def test_another_build_s_is_not_believed(self):
        for flags in ((), ("-Wl,--build-id=none",)):
            with self.subTest(flags):
                program, debug = self.build(*flags), self.folder / "built.debug"
                self.split(program, debug)
                tool("objcopy", f"--add-gnu-debuglink={debug}", program)
                self.split(self.build("-Dsixty=impostor", *flags, output="other"), debug)
                self.assertRegex(hottest(self.profile("--", program, "sort", 200))["name"], r"^built\+0x")

    def test_shared_by_dwz(self):
        self.need_program("dwz")
        program = self.build("-gdwarf-4")
        tool("dwz", "-m", self.folder / "shared.debug", program, self.build("-gdwarf-4", output="twin"))
        self.assertGreater(share(self.profile("--", program, "inline", 200), "innermost", "total_pct"), 90)
        (self.folder / "shared.debug").unlink()
        os.mkfifo(self.folder / "shared.debug")
        records = self.profile("--by", "line", "--", program, "inline", 200)
        self.assertEqual("host", hottest(records)["function"])
        self.assertIn("needs a shared (dwz) file", records.notices())

    def test_mini_debug_info(self):
        program, mini = self.build(), self.folder / "mini"
        self.split(program, mini)
        tool("objcopy", "--strip-debug", mini)
        mini.write_bytes(lzma.compress(mini.read_bytes()))
        tool("objcopy", f"--add-section=.gnu_debugdata={mini}", program)
        records = self.profile("--by", "line", "--", program, "sort", 200)
        self.assertEqual(("sixty", None), (hottest(records)["function"], hottest(records)["line"]))
        self.assertIn("it has no line information", records.notices())


@variants(root=False)
class BadFiles(Builds):
    def test_functions_after_an_unusable_unwind_entry_keep_their_bounds(self):
        program = self.compile("built", HOT_SOURCE, "-O2", "-D_GNU_SOURCE", "-pthread", "-ldl")
        address = int(re.search(r"^(\w+) t sixty$", tool("nm", program), re.M | re.I)[1], 16)
        tool("strip", program)
        table = int(re.search(r" \.eh_frame +\w+ +\w+ (\w+)", tool("readelf", "-SW", program))[1], 16)
        with program.open("r+b") as file:
            file.seek(table + 8)  # The version of the first entry, which serves only the start-up code.
            file.write(b"\x09")
        self.assertEqual(f"built+{address:#x}", hottest(self.profile("--", program, "sort", 300))["name"])

    def test_a_fifo_or_a_device_is_never_opened(self):
        program, debug = self.build("-Wl,--build-id=none"), self.folder / "built.debug"
        self.split(program, debug)
        tool("objcopy", f"--add-gnu-debuglink={debug}", program)
        for make in (os.mkfifo, lambda path: path.symlink_to("/dev/zero")):
            debug.unlink()
            make(debug)
            self.assertRegex(hottest(self.profile("--", program, "sort", 200))["name"], r"^built\+0x")

    def test_a_source_file_that_is_a_fifo_costs_only_the_text(self):
        library = self.library("piped")
        library.with_suffix(".c").unlink()
        os.mkfifo(library.with_suffix(".c"))
        records = self.profile("--function", "piped", "--", self.hot, "load", 200, library)
        self.assertEqual([(1, None)], [(row["line"], row["text"]) for row in records.of("profile_line")])
        self.assertIn("is not a regular file", records.notices())

    def test_damage_costs_only_that_module_its_names(self):
        whole, sound = self.library("whole").read_bytes(), self.library("sound")
        # The loader reads nothing from here on: the symbol table, DWARF and the section headers.
        unloaded = int(re.search(r"\.comment +\w+ +\w+ (\w+)", tool("readelf", "-SW", sound))[1], 16)
        # libelf loses the sections that it has read when damage makes it read the whole file.
        (self.folder / "leaks.supp").write_text((programs() / "leaks.supp").read_text() + "leak:libelf.so\n")
        self.env["LSAN_OPTIONS"] += f":suppressions={self.folder}/leaks.supp"
        chance, damaged = random.Random(1), []
        for n in range(40):
            image = bytearray(whole[:chance.randrange(unloaded, len(whole))] if n % 8 == 0 else whole)
            for _ in range(1 + n * 3):
                image[chance.randrange(unloaded, len(image))] = chance.choice([0, 255, chance.randrange(256)])
            damaged.append(self.folder / f"lib{n}.so")
            damaged[-1].write_bytes(image)
        records = self.profile("--function", "sound", "--budget", "off", "--", self.hot, "load", 15,
                               ",".join(map(str, [*damaged, *[sound] * 8])))
        self.assertEqual(1, max(records.of("profile_line"), key=lambda row: row["self"])["line"])
        unseen = {path.name for path in damaged} - {row["module"] for row in records.of("profile_row")}
        self.assertLessEqual(10 * len(unseen), records.one("profile")["lost"], unseen)  # Each gets about 15 samples.

    def test_strings_without_an_end_cost_the_lines(self):
        library = self.library("endless")
        tool("objcopy", f"--dump-section=.debug_line_str={self.folder}/strings", library)
        (self.folder / "strings").write_bytes((self.folder / "strings").read_bytes()[:-1] + b"x")
        tool("objcopy", f"--update-section=.debug_line_str={self.folder}/strings", library)
        records = self.profile("--by", "line", "--", self.hot, "load", 200, library)
        self.assertEqual(("endless", None), (hottest(records)["function"], hottest(records)["line"]))
        self.assertIn("its debug information is damaged", records.notices())

    def test_many_tables_share_one_limit(self):
        library = self.library("vast")
        image = bytearray(library.read_bytes())
        start, = struct.unpack_from("<Q", image, 0x28)
        count, = struct.unpack_from("<H", image, 0x3c)
        struct.pack_into("<H", image, 0x3c, count + 6)
        self.assertEqual(len(image), start + 64 * count)
        with open(library, "wb") as file:  # Six symbol tables of 240M, all in one hole.
            file.write(image + 6 * struct.pack("<IIQQQQIIQQ", 0, 2, 0, 0, 1 << 20, 240 << 20, count - 1, 0, 8, 24))
            file.truncate(241 << 20)
        records = self.profile("--", self.hot, "load", 200, library)
        self.assertEqual("[libvast.so]", hottest(records)["name"])
        self.assertIn("has over 256M of symbols", records.notices())

    def test_a_name_stays_text(self):
        library = self.library("plain")
        tool("objcopy", "--redefine-sym", "plain==1+1,\"\x1b[2J;\n", library)
        for form in ("text", "csv", "folded"):
            done = self.run_pfmtop("profile", "--format", form, "--", self.hot, "load", 100, library)
            self.assertRegex(done.stdout, r"1\+1,\"+.?.?.?.?\[2J")
            self.assertNotRegex(done.stdout, "\x1b|,\"?=1")


@variants()
class GeneratedCode(Builds):
    def start(self, when):
        """The program, about to work, and the path of its map."""
        work = self.waiting(self.hot, "generate", 600, when)
        path = Path(f"/tmp/perf-{work.pid}.map")
        self.addCleanup(path.unlink, missing_ok=True)
        return work, path

    def run_to_end(self, work):
        monitor = self.monitor("profile", "-p", work.pid)
        self.go(work)
        return monitor.wait()

    def test_the_latest_line_of_a_map_names_it_even_if_written_at_the_end(self):
        for when in ("before", "after"):
            with self.subTest(when):
                self.assertEqual("JS:*generated; loop", hottest(self.run_to_end(self.start(when)[0]))["name"])

    def test_a_program_that_has_gone_before_we_look(self):
        records = self.profile("--", self.hot, "generate", 40, "before")
        Path(f"/tmp/perf-{self.printed.split()[0]}.map").unlink()
        self.assertEqual("JS:*generated; loop", hottest(records)["name"])

    def test_without_a_map_the_remedy_is_named(self):
        records = self.run_to_end(self.start("never")[0])
        self.assertEqual("[jit]", hottest(records)["name"])
        self.assertIn("generated code has names only in a perf map", records.notices())

    def test_bad_lines_are_passed_over(self):
        work, path = self.start("before")
        path.write_bytes(random.Random(1).randbytes(200_000) + b"x" * 200_000 + b"\nffffffffffffffff ff wraps\n1 \n")
        shutil.chown(path, Path(f"/proc/{work.pid}").stat().st_uid)
        self.assertEqual("JS:*generated; loop", hottest(self.run_to_end(work))["name"])

    def test_a_map_that_is_not_the_process_s_own_is_not_believed(self):
        def write(path):
            path.write_text("".join(f"{start << 31:x} {1 << 31:x} wrong\n" for start in range(0xfe00, 0x10000)))

        def write_old(path):
            write(path)
            os.utime(path, (1, 1))

        def write_foreign(path):
            self.need_root()
            write(path)
            os.chown(path, 12345, 12345)

        for make, remark in ((os.mkfifo, "is not a regular file"), (write_old, "is older than the process"),
                             (write_foreign, "belongs to another user")):
            with self.subTest(remark):
                work, path = self.start("never")
                make(path)
                records = self.run_to_end(work)
                self.assertEqual("[jit]", hottest(records)["name"])
                self.assertIn(remark, records.notices())


@variants(user=False)
class AnotherUsersProgram(Builds):
    def test_it_cannot_make_root_show_what_its_owner_may_not_read(self):
        for name, folder_mode, file_mode, text in [("open", 0o755, 0o644, "secret"), ("closed", 0o700, 0o644, None),
                                                   ("private", 0o755, 0o640, None)]:
            with self.subTest(name):
                secret = self.folder / name / "text"
                secret.parent.mkdir(folder_mode)
                secret.write_text("secret\n")
                secret.chmod(file_mode)
                library = self.compile(f"lib{name}.so", f'#line 1 "{secret}"\n{LIBRARY}', "-O2", "-g", "-shared",
                                       "-fPIC", "-DNAME=spin")
                os.chown(library, NOBODY, NOBODY)
                records = self.profile("--function", "spin", "--", self.hot, "load", 100, library)
                self.assertEqual(text, records.one("profile_line", line=1)["text"])
                self.assertEqual(not text, "the program's owner may not read it" in records.notices())


@variants(user=False)
class Containers(Builds):
    def contained(self, *arguments):
        """A program that exists only in its own mount namespace, where it has another pid too."""
        program = self.build()
        self.split(program, self.folder / "built.debug")
        tool("objcopy", f"--add-gnu-debuglink={self.folder}/built.debug", program)
        script = 'mount -t tmpfs none /tmp && mv ./built ./built.debug /tmp && exec /tmp/built "$@"'
        outer = self.waiting(*OWN_NAMESPACE, "sh", "-c", script, "sh", *arguments)
        monitor = self.monitor("profile", "--by", "line", "-p", wait_until(lambda: children_of(outer.pid))[0])
        self.go(outer)
        return hottest(monitor.wait())

    def test_its_files_are_read_in_its_own_root(self):
        row = self.contained("sort", 1000)
        self.assertEqual(("sixty", line_of("The hottest line.")), (row["function"], row["line"]))

    def test_its_perf_map_goes_by_its_own_pid(self):
        self.assertEqual("JS:*generated; loop", self.contained("generate", 1000, "before")["function"])
