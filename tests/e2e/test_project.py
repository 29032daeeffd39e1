"""The project's own files: configure, make install, the man page and the documents' links."""
import re
import shutil
import sys

from harness import BUILD, SOURCE, Case, quick


class Project(Case):
    def test_install_and_uninstall_with_destdir(self):
        stage = self.folder / "a stage"
        make = ["make", "-s", "-C", BUILD, f"DESTDIR={stage}", "prefix=/opt/x"]

        def installed():
            return sorted(str(path.relative_to(stage)) for path in stage.rglob("*") if path.is_file())
        self.assertEqual(0, self.execute([*make, "install"]).returncode)
        self.assertEqual(["opt/x/bin/pfmtop", "opt/x/share/bash-completion/completions/pfmtop",
                          "opt/x/share/doc/pfmtop/examples/pfmtop-prometheus.service",
                          "opt/x/share/doc/pfmtop/examples/pfmtop-recorder.service",
                          "opt/x/share/fish/vendor_completions.d/pfmtop.fish", "opt/x/share/man/man1/pfmtop.1",
                          "opt/x/share/zsh/site-functions/_pfmtop"], installed())
        self.assertEqual(0, self.execute([stage / "opt/x/bin/pfmtop", "--", "true"]).returncode)
        self.assertEqual(0, self.execute([*make, "uninstall"]).returncode)
        self.assertEqual([], installed())

    def test_configure_names_the_packages_that_are_missing(self):
        done = self.execute([SOURCE / "configure", "ac_cv_header_perfmon_pfmlib_h=no"],
                            env={**self.env, "PKG_CONFIG_LIBDIR": str(self.folder)})
        self.assertEqual(1, done.returncode)
        for package in ("libncurses-dev", "libproc2-dev", "libjansson-dev", "libpfm4-dev"):
            self.assertIn(f"install {package}", done.stderr)

    def test_configure_leaves_out_the_optional_parts_that_it_cannot_build_and_says_so(self):
        (self.folder / "libbpf.pc").write_text("Name: libbpf\nDescription:\nVersion: 0.5.0\n")
        (self.folder / "capstone.pc").write_text("Name: capstone\nDescription:\nVersion: 3.0.5\n")
        done = self.execute([SOURCE / "configure", "-q"], env={**self.env, "PKG_CONFIG_PATH": str(self.folder)})
        self.assertEqual(0, done.returncode, done.stderr)
        self.assertRegex(done.stderr, r"the disassembler.* is left out: .*install libcapstone-dev.*\n"
                                      r".*the BPF engine is left out: libbpf 0.5.0 is older than 1.0")
        self.assertNotRegex((self.folder / "Makefile").read_text(), "-DHAVE_BPF|-DHAVE_CAPSTONE")

    @quick
    def test_the_man_page_is_current_and_well_formed(self):
        page = SOURCE / "doc/pfmtop.1"
        copy = shutil.copy(page, self.folder)
        writer = [sys.executable, SOURCE / "tests/tools/manual.py", copy]
        self.assertEqual(0, self.execute(["sh", "-c", '"$0" --help | "$@"', self.pfmtop, *writer]).returncode)
        self.assertEqual(page.read_text(), open(copy).read(), "run: make man")
        self.assertIn("\\-\\-start\\-after", page.read_text())
        self.need_program("groff")
        self.assertEqual("", self.execute(["groff", "-man", "-ww", "-z", page]).stderr)

    @quick
    def test_the_documents_links_lead_somewhere(self):
        pages = [SOURCE / "README.md", *(SOURCE / "doc").glob("*.md")]
        links = [page.parent / link for page in pages for link in re.findall(r"\]\(([^)#]+)", page.read_text())]
        self.assertEqual([], [link for link in links if not link.exists()])
        self.assertLessEqual(set(pages[1:]), set(links))
