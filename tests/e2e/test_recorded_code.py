"""Annotation in a replay: from the code that the recording kept unasked, and from local files whose build id fits."""
import contextlib
import os
import shutil
import sqlite3
import subprocess

from harness import variants, wait_until
from profile_helpers import Profiles, tool
from recording_helpers import Recordings, query

# Each page fault is a sample, so `rare` has one in a few thousand, and is never among the hottest.
SOURCE = r"""#include <sys/mman.h>
#include <unistd.h>
__attribute__((noinline)) void rare(volatile char *pages)
{
    *pages = 1; /* the rare line */
}
__attribute__((noinline)) void often(volatile char *pages)
{
    for (int i = 1; i <= 2000; i++)
        pages[i * getpagesize()] = 1; /* the hot line */
}
int main(int count, char **words)
{
    char *pages = mmap(0, 2001 * getpagesize(), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, 2001 * getpagesize(), MADV_NOHUGEPAGE);
    rare(pages);
    often(pages);
    return count > 1 && read(0, pages, 1) < 0;
}
"""
BUILD_ID = "ab" + "12" * 19
FAULTS = ("-e", "page-faults", "-c", "1", "--stacks", "none")


@variants()
class RecordedCode(Profiles, Recordings):
    def setUp(self):
        super().setUp()
        self.program = self.build(BUILD_ID)
        self.source = self.program.with_suffix(".c")

    def build(self, build_id):
        return self.compile("bin/toucher", SOURCE, "-g", "-O1", f"-Wl,--build-id=0x{build_id}")

    def code_of(self, function):
        """The text of its hottest line, whether it has instructions, and the notices."""
        records = self.replayed("--function", function)
        line = max(records.of("profile_line"), key=lambda row: row["self"])
        return line["text"] and line["text"].strip(), bool(records.of("profile_instruction")), records.notices()

    def has_code(self):
        with contextlib.suppress(sqlite3.OperationalError):
            return query(self.file, "SELECT 1 FROM code WHERE text LIKE '%the hot line%'")
        return False

    def test_the_hottest_function_is_kept_once_and_no_report_notices(self):
        live = self.profile("--record", self.file, *FAULTS, "--function", "rare", "--", self.program)
        self.assertIn("the rare line", max(live.of("profile_line"), key=lambda row: row["self"])["text"])
        self.assertEqual([(1,)], query(self.file, "SELECT DISTINCT count(*) FROM entries WHERE kind = 'code' "
                                                  "GROUP BY symbol"))
        shutil.rmtree(self.program.parent)
        self.assertEqual(("pages[i * getpagesize()] = 1; /* the hot line */", True), self.code_of("often")[:2])

    def test_a_recording_that_is_killed_has_it_too(self):
        self.need_counters()
        monitor = self.monitor("profile", "--record", self.file, "-d", "100ms", *FAULTS, "--", self.program, "wait",
                               stdin=subprocess.PIPE)
        wait_until(self.has_code)
        monitor.process.kill()
        monitor.process.wait()
        monitor.process.stdin.close()
        shutil.rmtree(self.program.parent)
        self.assertIn("the hot line", self.code_of("often")[0])

    def test_other_functions_come_only_from_files_that_fit(self):
        self.profile("--record", self.file, *FAULTS, "--", self.program)
        whole = ("*pages = 1; /* the rare line */", True)
        self.assertEqual(whole, self.code_of("rare")[:2])

        original = shutil.move(self.program, self.folder / "original")
        for replace, cause in ((lambda: None, "is not here"), (lambda: os.mkfifo(self.program), "is no ordinary file"),
                               (lambda: self.program.symlink_to("/dev/zero"), "is no ordinary file"),
                               (lambda: self.build("cd" * 20), "is another build")):
            replace()
            text, has_instructions, notices = self.code_of("rare")
            self.assertEqual((None, False), (text, has_instructions))
            self.assertRegex(notices, f"{self.program} {cause}, and the recording has no text.* id {BUILD_ID} there")
            self.program.unlink(missing_ok=True)

        cache = self.folder / "cache" / BUILD_ID
        cache.mkdir(parents=True)
        self.env["DEBUGINFOD_CACHE_PATH"] = str(cache.parent)
        tool("objcopy", "--only-keep-debug", original, cache / "debuginfo")
        text, has_instructions, notices = self.code_of("rare")
        self.assertEqual((whole[0], False), (text, has_instructions))
        self.assertIn("from its debug file, without instructions", notices)

        shutil.copy(original, self.folder / "toucher")
        self.assertEqual(whole, self.code_of("rare")[:2])
        if self.privileged:
            self.source.chmod(0o600)
            self.assertIn("is private, so a replay as root does not show it", self.code_of("rare")[2])
            self.assertIsNone(self.code_of("rare")[0])

    def test_a_file_that_only_the_recording_names_is_not_read(self):
        """The run saw a binary that named the secret as its source. The local one has the same id, and does not."""
        secret = self.folder / "secret.c"
        self.compile("bin/toucher", f'#line 1 "{secret}"\n{SOURCE}', "-g", "-O1", f"-Wl,--build-id=0x{BUILD_ID}")
        self.profile("--record", self.file, *FAULTS, "--", self.program)
        secret.write_text("password\n" * 20)
        self.build(BUILD_ID)
        records = self.replayed("--function", "rare")
        self.assertEqual(1, records.one("profile_line", file=str(secret), line=5)["self"])
        self.assertNotIn("password", str(records))


@variants(user=False, sanitized=False)
class ThinProfile(Profiles, Recordings):
    def test_it_keeps_no_more_code_than_its_allowance(self):
        """Each of the five functions takes over a fifth of the allowance."""
        self.need_counters()
        steps = "n++; " * 80
        functions = "".join(f"__attribute__((noinline)) void f{i}(void) {{ {steps} n += {i}; }}\n" for i in range(5))
        program = self.compile("spinner", f"#include <time.h>\nvolatile int n;\n{functions}int main(void) {{ "
                                          "while (clock() < CLOCKS_PER_SEC / 2) for (int i = 0; i < 1000; i++) "
                                          "f0(), f1(), f2(), f3(), f4(); }\n", "-g", "-O1")
        self.run_json("why", "--record", self.file, "--", program)
        (kept, size), = query(self.file, "SELECT count(DISTINCT entry), sum(length(file) + length(text)) FROM code")
        self.assertIn(kept, (1, 2, 3, 4))
        self.assertLess(size, 100_000)
