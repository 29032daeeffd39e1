"""The slow tests of a release, which `make distcheck` runs in the build folder after `make deb`."""
import os
import shutil
import unittest
from pathlib import Path

import release_helpers
from harness import BUILD, EXPECTED_SKIP, SOURCE
from other_releases import OtherReleases  # noqa: F401 (unittest finds it here)

COUNTING_TESTS = "test_counts test_process_info test_targets"


class Distribution(release_helpers.ReleaseCase):
    def tarball(self):
        return BUILD / f"pfmtop-{self.version}.tar.gz"

    def package(self):
        architecture = self.succeed("dpkg", "--print-architecture").strip()
        return BUILD / f"pfmtop_{self.version}_{architecture}.deb"

    def test_a_clone_builds_with_gcc(self):
        self.assertDoesItsJob(self.install(self.clone(), "CC=gcc"))

    def test_the_tarball_builds_with_clang(self):
        self.assertDoesItsJob(self.install(self.unpack(self.tarball()), "CC=clang"))

    def test_the_tarball_builds_without_the_optional_parts(self):
        program = self.install(self.unpack(self.tarball()), "--without-bpf", "--without-capstone")
        self.assertDoesItsJob(program)
        self.assertNotIn("libbpf", self.succeed("ldd", program))
        for part in ("bpf", "timed-waits", "disassembler"):
            self.assertRegex(self.succeed(program, "doctor"), rf"NO +{part} .*\n +cause: .*built without")

    def test_the_tarball_makes_itself_again(self):
        source = self.unpack(self.tarball())
        self.succeed("./configure", folder=source)
        self.succeed("make", "dist", folder=source)
        self.succeed("cmp", self.tarball(), source / self.tarball().name)

    def test_the_package_works_and_starts_nothing(self):
        root = self.folder / "root"
        self.succeed("dpkg-deb", "--raw-extract", self.package(), root)
        self.assertEqual({"control", "md5sums"}, set(os.listdir(root / "DEBIAN")))
        files = {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
        self.assertEqual({"usr/bin/pfmtop", "usr/share/man/man1/pfmtop.1.gz",
                          "usr/share/bash-completion/completions/pfmtop", "usr/share/zsh/vendor-completions/_pfmtop",
                          "usr/share/fish/vendor_completions.d/pfmtop.fish"},
                         {name for name in files if not name.startswith(("DEBIAN/", "usr/share/doc/pfmtop/"))})
        self.assertLessEqual({f"usr/share/doc/pfmtop/{page.name}" for page in SOURCE.glob("*.md")}, files)
        self.assertDoesItsJob(root / "usr/bin/pfmtop")

    def test_lintian_finds_no_fault_with_the_package(self):
        self.succeed("lintian", "--fail-on", "error,warning", self.package())

    def test_counting_with_another_libproc2(self):
        if not os.environ.get("LIBPROC2"):
            self.skipTest(f"{EXPECTED_SKIP}give LIBPROC2=PREFIX to test against a second libproc2")
        # A copy of that library alone: the prefix may hold other libraries, and be closed to the tests' ordinary user.
        prefix, copy = Path(os.environ["LIBPROC2"]), self.folder / "libproc2"
        libraries = [*prefix.glob("lib*/libproc2.so*"), *prefix.glob("lib/*/libproc2.so*")]
        self.assertTrue(libraries, f"{prefix} has no lib/libproc2.so")
        shutil.copytree(prefix / "include/libproc2", copy / "libproc2")
        for library in libraries:
            shutil.copy(library, copy)
        (copy / "libproc2.pc").write_text(f"Name: libproc2\nDescription:\nVersion: 4\nCflags: -I{copy}\n"
                                          f"Libs: -L{copy} -Wl,-rpath,{copy} -lproc2\n")
        self.env["PKG_CONFIG_PATH"] = str(copy)
        build = self.unpack(self.tarball()) / "build"
        build.mkdir()
        self.succeed("../configure", "--enable-werror", "CFLAGS=-O0", folder=build)
        self.succeed("make", "-j2", "check", f"ONLY={COUNTING_TESTS}", folder=build)
        for program in ("pfmtop", "obj/sanitized/pfmtop"):
            self.assertIn(f"=> {copy}/libproc2.so", self.succeed("ldd", build / program))
        self.assertDoesItsJob(build / "pfmtop")


if __name__ == "__main__":
    unittest.main()
