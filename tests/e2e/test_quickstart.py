"""./quickstart's choice of packages, with a mock dnf. distcheck.py runs it with the real apt of two releases."""
import shutil

from harness import SOURCE, Case, quick

# The files "installed", "offered" and "crb" list packages. The last are in a repository that is off by default.
MOCKS = {
    "rpm": 'grep -qx -- "$3" installed',
    "sudo": 'exec "$@"',
    "make": "",
    "dnf": """for last; do :; done
        case " $* " in *" --enablerepo=crb "*) lists="offered crb" ;; *) lists=offered ;; esac
        case " $* " in
        *" repolist --disabled "*) echo 'repo id   repo name'; [ ! -s crb ] || printf '%s  CRB\\n' crb crb-source ;;
        *" repoquery --whatprovides "*) cat $lists | grep -x -- "$last" | sed 's/$/-0:1.0-1.el9.x86_64/' ;;
        *" -y "*" install "*) echo "$*" >>installs; all="$*"; printf '%s\\n' ${all#* install } >>installed ;;
        *) exit 2 ;;
        esac""",
}
IN_CRB = {"procps-ng-devel", "inih-devel", "jansson-devel", "libbpf-devel", "capstone-devel"}
BASE = {"gcc", "glibc-devel", "make", "pkgconf-pkg-config", "ncurses-devel", "libpfm-devel", "uthash-devel", "clang",
        "elfutils-devel", "elfutils-libelf-devel", "xz-devel", "binutils-devel", "sqlite-devel", "zlib-devel"}


@quick
class Quickstart(Case):
    def setUp(self):
        super().setUp()
        self.tools = self.folder / "bin"
        self.tools.mkdir()
        (self.folder / "build").mkdir()
        for name in ("dirname", "cat", "mkdir", "grep", "cut", "sed", "nproc"):
            (self.tools / name).symlink_to(shutil.which(name))
        self.write_script(self.folder / "configure", ": >Makefile")
        self.write_script(self.folder / "build/pfmtop", 'echo "pfmtop $*"')
        shutil.copy(SOURCE / "quickstart", self.folder)

    def write_script(self, path, text):
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    def mock_dnf(self, installed=(), offered=(), crb=()):
        for name, text in MOCKS.items():
            self.write_script(self.tools / name, text)
        for name, packages in {"installed": installed, "offered": offered, "crb": crb, "installs": ()}.items():
            (self.folder / name).write_text("".join(f"{package}\n" for package in packages))

    def start(self):
        return self.execute([shutil.which("bash"), "quickstart", "-b"], env={"PATH": str(self.tools)})

    def assertStartsAfterInstalling(self, packages):
        """Returns dnf's options. All runs so far must have made one installation between them."""
        done = self.start()
        self.assertEqual((0, "pfmtop -b\n"), (done.returncode, done.stdout), done.stderr)
        install, = (self.folder / "installs").read_text().splitlines()
        options, names = install.split(" install ")
        self.assertEqual(packages, set(names.split()))
        return options

    def test_dnf_installs_only_what_is_missing(self):
        self.mock_dnf(installed={"gcc", "make"}, offered=BASE | IN_CRB)
        self.assertNotIn("--enablerepo", self.assertStartsAfterInstalling(BASE - {"gcc", "make"} | IN_CRB))

    def test_the_repository_of_development_packages_is_enabled_for_that_installation(self):
        self.mock_dnf(offered=BASE, crb=IN_CRB)
        options = self.assertStartsAfterInstalling(BASE | IN_CRB).split()
        self.assertEqual(["--enablerepo=crb"], [option for option in options if "repo" in option])

    def test_an_optional_package_that_is_not_offered_is_left_out_and_not_sought_again(self):
        offered = BASE | IN_CRB - {"capstone-devel"}
        self.mock_dnf(offered=offered)
        self.assertStartsAfterInstalling(offered)
        self.write_script(self.tools / "dnf", "echo asked >>installs")
        self.assertStartsAfterInstalling(offered)

    def test_a_necessary_package_that_is_not_offered_is_named_and_nothing_is_installed(self):
        for package, remedy in {"inih-devel": "enable a repository", "uthash-devel": ".*install epel-release"}.items():
            self.mock_dnf(offered=(BASE | IN_CRB) - {package})
            done = self.start()
            self.assertEqual((1, ""), (done.returncode, (self.folder / "installs").read_text()))
            self.assertRegex(done.stderr, f"dnf offers no {package}; {remedy}")

    def test_it_lists_what_to_install_where_there_is_neither_apt_nor_dnf(self):
        self.write_script(self.folder / "configure", "exit 1")
        done = self.start()
        self.assertEqual(1, done.returncode)
        self.assertRegex(done.stderr, r"libpfm4(.*\n)*.*run ./quickstart again")
