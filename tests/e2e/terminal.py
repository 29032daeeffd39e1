"""A real terminal: a private tmux server with one window."""
import contextlib
import os
import re
import select
import shlex
import signal
import subprocess

from harness import children_of, descriptors_of, wait_until


class Terminal:
    def __init__(self, case, command, width=80, height=24):
        """Runs the command, then says how it ended and whether the terminal's modes are as before."""
        self.tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(case.folder / f"tmux{id(self)}")]
        script = (f'trap : INT; modes=$(stty -g); echo BEFORE; {shlex.join(map(str, command))}; status=$?; '
                  '[ "$modes" = "$(stty -g)" ] && echo "restored, status $status."; exec cat')
        subprocess.run([*self.tmux, "new-session", "-d", "-x", str(width), "-y", str(height), "sh", "-c", script],
                       env=case.env, cwd=case.folder, check=True)
        case.addCleanup(self.end)

    def call(self, *arguments):
        return subprocess.run([*self.tmux, *map(str, arguments)], capture_output=True, encoding="utf-8",
                              check=True).stdout

    def close(self):
        subprocess.run([*self.tmux, "kill-server"], capture_output=True)

    def end(self):
        """LeakSanitizer spins for good if the hang-up's SIGCONT meets its check at exit."""
        with contextlib.suppress(subprocess.CalledProcessError, IndexError, ValueError, OSError):
            with open(os.pidfd_open(self.program_id())) as program:
                self.close()
                if not select.select([program], [], [], 1)[0]:
                    signal.pidfd_send_signal(program.fileno(), signal.SIGKILL)
        self.close()

    def program_id(self):
        return children_of(int(self.call("display", "-p", "#{pane_pid}")))[0]

    def counters(self):
        """How many perf descriptors the program holds."""
        return descriptors_of(self.program_id(), "perf_event")

    def text(self):
        return self.call("capture-pane", "-p")

    def styled(self):
        return self.call("capture-pane", "-p", "-e")

    def keys(self, *keys):
        for key in keys:
            self.call("send-keys", key)

    def type(self, text):
        self.call("send-keys", "-l", "--", text)

    def answer(self, key, text):
        self.keys(key)
        self.type(text + "\r")

    def back(self, pattern):
        """Esc, and a wait for its effect: a key that followed at once would look like Alt and that key."""
        self.keys("Escape")
        self.expect(pattern)

    def mouse(self, x, y, button=0):
        """A press, in whichever of the two encodings the program has asked for."""
        if self.call("display", "-p", "#{mouse_sgr_flag}") == "1\n":
            report = f"\x1b[<{button};{x + 1};{y + 1}M" + f"\x1b[<{button};{x + 1};{y + 1}m" * (button == 0)
        else:
            place = chr(33 + min(x, 90)) + chr(33 + y)
            report = f"\x1b[M{chr(32 + button)}{place}" + f"\x1b[M#{place}" * (button == 0)
        self.call("send-keys", "-H", *(f"{byte:x}" for byte in report.encode()))

    def click_on(self, word):
        match = self.expect(re.escape(word))
        before = match.string[:match.start()].split("\n")
        self.mouse(len(before[-1]), len(before) - 1)

    def resize(self, width, height):
        """Returns once the program has been told; tmux passes a new size on with some delay."""
        self.call("resize-window", "-x", width, "-y", height)
        stty = ["stty", "-F", self.call("display", "-p", "#{pane_tty}").strip(), "size"]
        self.until(lambda: subprocess.check_output(stty, text=True) == f"{height} {width}\n", "the new size")

    def until(self, condition, what):
        return wait_until(condition, lambda: f"never saw {what} on:\n{self.text()}")

    def expect(self, pattern):
        return self.until(lambda: re.search(pattern, self.text(), re.M), pattern)

    def expect_gone(self, pattern):
        self.until(lambda: not re.search(pattern, self.text(), re.M), f"the end of {pattern}")

    def selection(self):
        """The line in reverse video."""
        lines = [line for line in self.styled().split("\n") if re.search(r"\x1b\[(\d+;)*7[;m]", line)]
        return re.sub(r"\x1b\[[\d;]*m", "", lines[0]) if lines else ""

    def expect_selected(self, pattern):
        self.until(lambda: re.search(pattern, self.selection()), f"{pattern} selected")

    def expect_exit(self, status=0):
        self.expect(rf"restored, status {status}\.")
        self.expect("BEFORE")
        assert self.call("display", "-p", "#{alternate_on}#{mouse_any_flag}#{cursor_flag}") == "001\n"

    def quit(self, status=0):
        self.keys("q")
        self.expect_exit(status)
