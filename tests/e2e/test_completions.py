"""The installed completions in real shells, and the script that finds their candidates."""
import re
import shutil

from harness import BUILD, EXPECTED_SKIP, SOURCE, Case
from terminal import Terminal

# Each start-up file turns completion on, and defines `show`, which appends its arguments to a file as a line.
SHELLS = {
    "bash": (".bashrc", """
        . /usr/share/bash-completion/bash_completion
        show() { local IFS='|'; echo "$*" >>~/shown; }
        PS1='ready> '"""),
    "zsh": (".zshrc", """
        fpath=(~/share/zsh/site-functions $fpath)
        autoload -U compinit && compinit -u -D
        bindkey -e
        show() { print -r -- ${(j:|:)@} >>~/shown }
        PS1='ready> '"""),
    "fish": (".config/fish/config.fish", """
        function show; string join -- '|' $argv >>~/shown; end
        function fish_prompt; echo -n 'ready> '; end
        set -g fish_autosuggestion_enabled 0"""),
}


class Shell:
    """What is typed after "pfmtop ", with \\t for Tab, against the arguments that result."""

    def setUp(self):
        super().setUp()
        self.need_counters()
        self.need_program(self.shell)
        self.assertEqual(0, self.execute(["make", "-s", "-C", BUILD, "install", f"prefix={self.folder}"]).returncode)
        name, text = SHELLS[self.shell]
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text + "\n")
        # Without this folder, fish starts to read every man page in the background.
        (self.folder / ".local/share/fish/generated_completions").mkdir(parents=True)
        self.shown = self.folder / "shown"
        self.shown.touch()
        self.env |= {"HOME": str(self.folder), "PATH": f"{self.folder}/bin:{self.env['PATH']}",
                     "XDG_DATA_DIRS": f"{self.folder}/share"}

    def check(self, *cases):
        terminal = Terminal(self, [*self.as_user, self.shell, "-i"], width=150)
        terminal.expect("ready>")
        for count, (typed, expected) in enumerate(cases, 1):
            terminal.type(f"pfmtop {typed}\x01show \r")
            terminal.until(lambda: self.shown.read_text().count("\n") == count, f"the result of {typed!r}")
            with self.subTest(typed):
                self.assertEqual(f"pfmtop|{expected}", self.shown.read_text().splitlines()[-1], terminal.text())

    def test_commands_options_choices_and_files(self):
        (self.folder / "a run.db").touch()
        (self.folder / "my.ini").write_text("[set mine]\nevents = cs\n")
        self.check(("prof\t", "profile"), ("-d 1 doc\t-b", "-d|1|doctor|-b"), ("doctor prof\t", "doctor|prof"),
                   ("--start-a\t", "--start-after"), ("--format prom\t", "--format|prometheus"),
                   ("--format=js\t", "--format=json"), ("profile --stacks dw\t", "profile|--stacks|dwarf"),
                   ("replay x --view ca\t", "replay|x|--view|calls"), ("-bS sch\t", "-bS|sched"),
                   ("--config my.i\t-S min\t", "--config|my.ini|-S|mine"), ("-u roo\t", "-u|root"),
                   ("--sort resi\t", "--sort|resident"), ("replay a\t", "replay|a run.db"),
                   ("diff x a\t", "diff|x|a run.db"),
                   ("--record a\t", "--record|a run.db"), ("--output=my\t", "--output=my.ini"),
                   ("-o my\t", "-o|my.ini"), ("-o ~/my\t", f"-o|{self.folder}/my.ini"), ("-d my\t", "-d|my"),
                   ("-b -- sha256s\t", "-b|--|sha256sum"), ("-- cat my\t", "--|cat|my.ini"),
                   ("-- pfmtop --start-a\t", "--|pfmtop|--start-after"))

    def test_events(self):
        self.check(("-e page-f\t", "-e|page-faults"), ("-e cs,page-f\t-b", "-e|cs,page-faults|-b"),
                   ("--event=cs,task-c\t", "--event=cs,task-clock"), ("-etask-c\t", "-etask-clock"),
                   ("-e cs:u,minor-faults:u\t-b", "-e|cs:u,minor-faults:u|-b"),
                   ("-e 'cs,page-f\t", "-e|cs,page-faults"), ("--every page-f\t9", "--every|page-faults=9"),
                   ("events major-f\t", "events|major-faults"))

    def test_tracepoints(self):
        self.mount_tracefs()
        self.check(("-e cs,sched:sched_swit\t", "-e|cs,sched:sched_switch"),
                   ("-e raw_sysc\tx\t", "-e|raw_syscalls:sys_exit"))

    def test_processes(self):
        """The name is one that only this test's process has, and that a shell would split and run if it could."""
        start = f"q{self.folder.name[-7:]}"
        name = f"{start} $(a);'"
        self.workload(shutil.copy(self.workload_path, self.folder / name))
        self.check((f"-p {start}\t", f"-p|{name}"), (f"--pid=1,{start}\t", f"--pid=1,{name}"))


class Bash(Shell, Case):
    shell = "bash"


class Zsh(Shell, Case):
    shell = "zsh"


class Fish(Shell, Case):
    shell = "fish"


class Candidates(Case):
    def offered(self, *words):
        lines = self.execute(["sh", SOURCE / "completions/candidates.sh", self.pfmtop, *words]).stdout.splitlines()
        self.assertEqual("words", lines[0])
        return dict(line.partition("\t")[::2] for line in lines[2:])

    def test_every_row_of_the_table_of_options_is_offered(self):
        tables = "".join(path.read_text() for path in (SOURCE / "ui/cli").glob("*.c"))
        rows = re.findall(r"^\t\{ (?:0|'(.)'), \"([a-z-]+)\"", tables, re.M)
        self.assertGreater(len(rows), 40)
        self.assertEqual({f"--{name}" for _, name in rows} | {f"-{letter}" for letter, _ in rows if letter},
                         set(self.offered("-")))
        self.assertLessEqual({"profile", "calls", "replay", "events", "doctor"}, set(self.offered("")))

    def test_after_a_command_only_its_options_are_offered(self):
        self.assertEqual({"--format", "-o", "--output", "-h", "--help", "-V", "--version"},
                         set(self.offered("doctor", "-")))
        offered = self.offered("-b", "profile", "-")
        self.assertEqual({"--stacks", "--pid"}, set(offered) & {"--stacks", "--pid", "--from", "--until", "--threads"})
        self.assertRegex(offered["--period"], "^take a sample .* nanoseconds$")  # It takes two lines in the help.

    def test_the_choices_are_those_that_pfmtop_names_when_it_refuses_one(self):
        for *command, option in map(str.split, ("--follow", "--format", "replay --view", "profile --stacks",
                                                "profile --by", "profile --on-full", "calls --probe")):
            remedy = self.run_pfmtop(*command, option, "?").stderr.split("; use ")[1]
            named = set(re.findall(r"[a-z]+", remedy.replace("for a profile", ""))) - {"or"}
            self.assertEqual(named, set(self.offered(*command, option, "")), option)
        self.assertEqual(["text", "csv", "json", "folded", "html", "svg", "pprof"],
                         list(self.offered("profile", "--format", "")))
        self.assertEqual(["text", "json"], list(self.offered("doctor", "--format", "")))
        self.assertEqual(["text", "csv", "json", "folded", "svg"], list(self.offered("diff", "--format", "")))
        self.assertLessEqual({"wall-time=", "page-faults="}, set(self.offered("compare", "--fail-over", "")))
        self.assertLessEqual({"keys", "options", "why"}, set(self.offered("help", "")))
        self.assertEqual(["off"], list(self.offered("--budget", "")))
        self.assertEqual(["all", "0"], list(self.offered("-C", ""))[:2])
        self.assertEqual(["self", "own", "total"], list(self.offered("profile", "--sort", "")))
        self.assertIn("software", self.offered("events", "--pmu", ""))
        self.assertEqual({}, self.offered("--duration", ""))

    def test_the_ids_of_tasks_come_with_their_names(self):
        work = self.workload()
        tid = work.warm_thread("second")
        processes = self.offered("-p", "")
        self.assertEqual(("workload", None), (processes[str(work.pid)], processes.get(str(tid))))
        self.assertEqual("second", self.offered("-t", "")[str(tid)])

    def test_a_table_s_events_come_with_their_unit_masks(self):
        if self.run_pfmtop("events", "-b", "--pmu", "skl", "L2_RQSTS").returncode:
            self.skipTest(f"{EXPECTED_SKIP}libpfm4 has the tables of x86 only there")
        self.assertIn("skl::UNHALTED_CORE_CYCLES", self.offered("-e", "cs,skl::"))
        self.assertIn("skl::L2_RQSTS:MISS", self.offered("-e", "skl::L2_RQSTS:"))
