"""The program of `make portable`, in a root folder that has no library, locale or description of a terminal."""
import functools
import re
import shutil
import subprocess

from guest import locked
from harness import BUILD, EXPECTED_SKIP, Records, programs
from release_helpers import ReleaseCase
from terminal import Terminal

# Knows one user, as the getent of a machine with LDAP would.
GETENT = """#include <stdio.h>
#include <string.h>
int main(int count, char **words)
{
    int is_known = !strcmp(words[2], "4321") || !strcmp(words[2], "remote");
    return is_known ? puts("remote:*:4321:4321::/:/bin/sh") < 0 : 2;
}
"""


@functools.cache
def portable():
    with locked(BUILD / "obj/portable"):
        subprocess.run(["make", "-s", "portable"], cwd=BUILD, check=True, stdout=subprocess.DEVNULL)
        return shutil.copy(BUILD / "pfmtop-portable", programs())


class Portable(ReleaseCase):
    def bare_root(self):
        """Returns the words that run a command in a new PID namespace, and those that run pfmtop in that root."""
        inside, root = self.namespace(), self.folder / "root"
        for folder in ("proc", "sys", "dev", "etc", "usr/bin"):
            (root / folder).mkdir(parents=True)
        shutil.copy(portable(), root / "pfmtop")
        (root / "etc/passwd").write_text("chief:x:0:0::/:/bin/sh\n")
        (root / "etc/nsswitch.conf").write_text("passwd: sss files\n")
        (self.folder / "getent.c").write_text(GETENT)
        self.succeed("cc", "-static", "-o", root / "usr/bin/getent", "getent.c")
        for *source, folder in (("-t", "proc", "proc", "proc"), ("--rbind", "/sys", "sys"), ("--rbind", "/dev", "dev"),
                                ("-t", "tmpfs", "none", "dev/shm")):
            self.succeed(*inside, "mount", *source, root / folder)
        return inside, [*inside, "chroot", root, "/pfmtop"]

    def test_it_needs_nothing_of_the_machine_and_states_its_licences(self):
        if not shutil.which("dpkg-query"):
            self.skipTest(EXPECTED_SKIP + "make portable needs Debian or Ubuntu")
        program = portable()
        self.assertNotRegex(self.succeed("readelf", "-d", "-l", program), "NEEDED|INTERP")
        with self.subTest("licences"):
            self.check_licences(self.succeed(program, "--licences"))
        with self.subTest("libraries that are otherwise loaded"):
            self.assertDoesItsJob(program)
            self.succeed("objcopy", "--compress-debug-sections=zstd", programs() / "hot", "hot")
            code = Records.parse(self.succeed(program, "profile", "--format=json", "-e", "faults", "-c", "1",
                                              "--function", "main", "--", "./hot", "sort", "1"))
            calls = [row for row in code.of("profile_instruction") if re.match("call|bl ", row["text"])]
            self.assertTrue(calls and all(row["line"] for row in calls), code)
        inside, pfmtop = self.bare_root()
        (self.folder / "grüß日本").symlink_to(shutil.which("sleep"))
        self.spawn([*inside, "setpriv", "--reuid=4321", "./grüß日本", "600"])
        with self.subTest("the screen, users and names"):
            screen = Terminal(self, ["env", "TERM=xterm-256color", *pfmtop, "-d", "200ms"], width=120)
            screen.expect(r"remote .*grüß日本|grüß日本 .*remote")
            screen.expect(r"chief .*pfmtop|pfmtop .*chief")
            records = Records.parse(self.succeed(*pfmtop, "--format=json", "-u", "remote", "-d", "10ms", "-n", "1"))
            records.one("process_total", name="grüß日本")
            self.assertEqual("", self.succeed(*inside, "ls", "-A", self.folder / "root/dev/shm"))

    def check_licences(self, text):
        for part, package, licence in (("libc", "glibc", "LGPL-2.1"), ("libdw", "elfutils", "LGPL-3.0"),
                                       ("libpfm", "libpfm4", "MIT"), ("libcapstone", "capstone", "BSD-3")):
            self.assertRegex(text, rf"\n{part} +{package} \S+ +{licence}")
        for heading in ("pfmtop", "libc6-dev", "libcapstone-dev", "LGPL-2.1", "LGPL-3", "GPL-3"):
            self.assertRegex(text, rf"\n==== {heading}\n\n\s*\S")
