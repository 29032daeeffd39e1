"""How many stacks are whole in Debian's programs, and how many samples of page faults are lost."""
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from bench_helpers import AS_NOBODY, running

SOURCE = Path(__file__).resolve().parents[2]
USERS = {"root": [], "ordinary user": AS_NOBODY}
QUERIES = """
CREATE TABLE t (a integer PRIMARY KEY, b text, c real);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
    INSERT INTO t SELECT i, {text}, i * 7919 % 10007 FROM n;
CREATE INDEX i ON t (b);
SELECT substr(b, 1, 3), count(*) FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 3;
SELECT count(*) FROM t x JOIN t y ON x.b = y.b WHERE x.b LIKE '%a%';
UPDATE t SET c = c + 1 WHERE a % 3 = 0;
DROP TABLE t;
"""


def summary_of(lines: str) -> dict:
    summary, = (record for record in map(json.loads, lines.splitlines()) if record["type"] == "profile")
    return summary


def profile_of(prefix: list[str], *arguments: object) -> dict:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        os.chmod(folder, 0o777)
        subprocess.run([*prefix, "./pfmtop", "profile", "--format", "json", "-o", f"{folder}/report",
                        *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return summary_of(Path(folder, "report").read_text())


def report(program: str, user: str, summary: dict) -> None:
    print(f"  {program:11} {user:14} {summary['whole_stacks_pct']:5.1f}% whole, {summary['late_stacks_pct']:4.1f}% "
          f"with callers read later, of {summary['samples']} samples; {summary['lost']} lost", flush=True)


def commands() -> dict[str, list[object]]:
    Path("sqlite.sql").write_text(QUERIES.format(text="hex(randomblob(16))"))
    subprocess.run(["gcc", "-E", "-D_GNU_SOURCE", SOURCE / "tests/workloads/workload.c", "-o", "source.i"], check=True)
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    Path("binary").write_bytes(Path(cc1).read_bytes()[:8 << 20])
    return {"sqlite3": ["sqlite3", ":memory:", ".read sqlite.sql"], "xz": ["xz", "-T2", "-3", "-c", "binary"],
            "cc1": ["sh", "-c", f"for level in 0 1 2 3 s g; do {cc1} -quiet -O$level -g source.i -o /dev/null; done"]}


def postgres_stacks(programs: Path) -> None:
    folder = Path("postgres").resolve()
    folder.mkdir()
    folder.chmod(0o777)
    Path("postgres.sql").write_text(QUERIES.format(text="md5(i::text)"))
    environment = {**os.environ, "PGHOST": str(folder), "PGUSER": "test", "PGDATABASE": "postgres"}

    def client(name: str, *arguments: str, check: bool = True) -> int:
        return subprocess.run([*AS_NOBODY, programs / name, *arguments], env=environment, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, check=check).returncode
    client("initdb", "--no-sync", "--no-locale", "-A", "trust", "-U", "test", str(folder / "data"))
    with running(*AS_NOBODY, programs / "postgres", "-D", folder / "data", "-k", folder, "-h", "", "-c", "jit=off",
                 "-c", "fsync=off") as server:
        while client("pg_isready", check=False):
            time.sleep(0.1)
        for user, prefix in USERS.items():
            with running(*prefix, "./pfmtop", "profile", "--format", "json", "-p", server.pid) as monitor:
                monitor.stdout.readline()
                client("psql", "-Xf", "postgres.sql")
                client("pgbench", "-i")
                client("pgbench", "-c", "2", "-t", "1000")
                monitor.send_signal(signal.SIGINT)
                report("PostgreSQL", user, summary_of(monitor.stdout.read().decode()))
        server.send_signal(signal.SIGQUIT)
        server.wait()


def stacks() -> None:
    print("stacks under default settings")
    for program, command in commands().items():
        for user, prefix in USERS.items() if shutil.which(command[0]) else ():
            report(program, user, profile_of(prefix, "--", *command))
    for programs in sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:]:
        postgres_stacks(programs)


def faults() -> None:
    print("a profile of every page fault")
    loads = {"one page": ["./hot", "fault", 300_000], "cc1": commands()["cc1"]}
    for load, command in loads.items():
        for user, prefix in USERS.items():
            report(load, user, profile_of(prefix, "-e", "page-faults", "-c", 1, "--", *command))
