"""The release tarball builds with clang, and its metadata agrees. distcheck.py has the slow release tests."""
import re

from harness import SOURCE
from release_helpers import ReleaseCase


class Release(ReleaseCase):
    def test_a_clone_s_tarball_builds_with_clang_and_without_git_or_autoconf(self):
        self.need_program("clang")
        clone = self.clone()
        self.succeed("./configure", folder=clone)
        self.succeed("make", "dist", folder=clone)
        self.assertEqual("", self.succeed("git", "status", "--porcelain", folder=clone))
        source = self.unpack(clone / f"pfmtop-{self.version}.tar.gz")
        packed = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
        self.assertLessEqual(packed, set(self.succeed("git", "ls-files", "-z", folder=clone).split("\0")))
        if (SOURCE / ".git").exists():
            tracked = self.succeed("git", f"--git-dir={SOURCE}/.git", "ls-files", "-z").split("\0")
            self.assertEqual([], [name for name in tracked if (clone / name).is_file() and name not in packed],
                             "add them to DISTRIBUTED in Makefile.in")
        self.assertDoesItsJob(self.install(source, "CC=clang", "CFLAGS=-O0", PATH=self.path_without("git", "auto")))

    def test_the_version_is_the_same_everywhere(self):
        self.assertIn(f"AC_INIT([pfmtop], [{self.version}])", (SOURCE / "configure.ac").read_text())
        self.assertEqual(self.version, re.match(r"pfmtop \((.*?)\)", (SOURCE / "debian/changelog").read_text())[1])

    def test_the_package_is_built_with_the_libraries_that_quickstart_installs(self):
        lists = re.search(r"packages=\((.*?)\)\s*optional=\((.*?)\)", (SOURCE / "quickstart").read_text(), re.S)
        installed = " ".join(lists.groups()).replace("'", "").split()
        needed = re.findall(r"^ ([\w|-]+),$", (SOURCE / "debian/control").read_text().replace(" | ", "|"), re.M)
        self.assertEqual(set(installed) - {"gcc", "libc6-dev", "make"}, set(needed))
