"""Helpers for the tests of releases: building and installing pfmtop as its users do, and trying the result."""
import shutil
import subprocess
from pathlib import Path

from harness import SOURCE, Case, Records

PAGES = 20000


class ReleaseCase(Case):
    def setUp(self):
        super().setUp()
        self.need_counters()
        self.version = self.run_pfmtop("--version").stdout.split()[1]

    def succeed(self, *command, folder=None, **variables):
        """Returns its output. It has no time limit, for a build on a busy machine."""
        done = subprocess.run(command, cwd=folder or self.folder, env={**self.env, **variables}, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True)
        self.assertEqual(0, done.returncode, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def clone(self):
        """From a repository that holds the source as it is now, committed or not."""
        self.need_program("git")
        origin = self.folder / "origin.git"
        git = ["git", f"--git-dir={origin}", f"--work-tree={SOURCE}", "-c", "user.name=a", "-c", "user.email=a@invalid"]
        self.succeed("git", "init", "--bare", origin)
        self.succeed(*git, "add", "--all")
        self.succeed(*git, "commit", "--message=Release")
        self.succeed("git", "clone", origin.as_uri(), "clone")
        return self.folder / "clone"

    def unpack(self, tarball):
        self.succeed("tar", "-x", "-f", tarball)
        return self.folder / f"pfmtop-{self.version}"

    def path_without(self, *prefixes):
        """A PATH with every program whose name starts otherwise."""
        tools = self.folder / "tools"
        tools.mkdir()
        for folder in self.env["PATH"].split(":"):
            for program in Path(folder).glob("*"):
                if not program.name.startswith(prefixes) and not (tools / program.name).is_symlink():
                    (tools / program.name).symlink_to(program)
        return str(tools)

    def install(self, source, *settings, **variables):
        """Builds with warnings as errors. Removes the source, so that the program cannot depend on it."""
        build, prefix = source / "build", self.folder / "prefix"
        build.mkdir()
        self.succeed("../configure", "--enable-werror", f"--prefix={prefix}", *settings, folder=build, **variables)
        self.succeed("make", "-j2", "install", folder=build, **variables)
        shutil.rmtree(source)
        return prefix / "bin/pfmtop"

    def assertDoesItsJob(self, program):
        """Counts a known number of faults, records them, and replays the same totals."""
        self.assertEqual(f"pfmtop {self.version}\n", self.succeed(program, "--version"))
        live = Records.parse(self.succeed(program, "--format", "json", "-H", "-e", "page-faults", "--follow", "exact",
                                          "--record", "run.db", "--", self.workload_path, "on warm touch 1",
                                          "on few touch 1", f"on many touch {1 + PAGES}"))
        few, many = (live.one("thread_total", name=name)["counts"]["page-faults"] for name in ("few", "many"))
        self.assertAlmostEqual(PAGES, many - few, delta=10)  # What starting a thread takes varies a little.
        replayed = Records.parse(self.succeed(program, "replay", "run.db", "--format", "json", "-H"))
        for kind in ("thread_total", "process_total"):
            self.assertEqual(live.of(kind), replayed.of(kind))
