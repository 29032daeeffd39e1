"""Helpers for the tests of recordings: replaying a file, and querying or changing it with SQL."""
import contextlib
import re
import sqlite3
import subprocess

from harness import SOURCE, Records, wait_until
from terminal import Terminal


def query(path, sql, *values):
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(sql, values).fetchall()


def change(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(sql)


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (SOURCE / "doc" / page).read_text(), re.S)


class Recordings:
    @property
    def file(self):
        return self.folder / "run.db"

    def replayed(self, *arguments, file=None):
        done = self.run_pfmtop("replay", file or self.file, "--format", "json", *arguments)
        self.assertEqual((0, ""), (done.returncode, done.stderr))
        return Records.parse(done.stdout)

    def open_replay(self, *arguments, file=None, **size):
        screen = Terminal(self, [*self.as_user, self.pfmtop, "replay", file or self.file, *arguments], **size)
        screen.expect("REPLAY (paused|at the end|cut short|so far)")
        return screen

    def intervals(self):
        """How many the file has by now."""
        with contextlib.suppress(sqlite3.OperationalError):
            return query(self.file, "SELECT count(*) FROM intervals")[0][0]
        return 0

    def await_intervals(self, count):
        wanted = self.intervals() + count
        wait_until(lambda: self.intervals() >= wanted)

    def small_disk(self, size):
        """A folder on a file system of its own, and the words that run a command where it is mounted."""
        self.need_root()
        disk = self.folder / "disk"
        disk.mkdir()
        holder = self.spawn(["unshare", "--mount", "sh", "-c",
                             f"mount -t tmpfs -o size={size},mode=777 none disk && echo && exec cat"],
                            stdin=subprocess.PIPE)
        holder.stdout.readline()
        return disk, ["nsenter", f"--target={holder.pid}", "--mount", f"--wdns={self.folder}"]
