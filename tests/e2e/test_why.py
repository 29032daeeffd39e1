"""pfmtop why names the true cause first, and finds nothing in idle servers. The rules' edges are in test_findings.c."""
import csv
import os
import shlex
import subprocess
from pathlib import Path

from guest import JSON, X86Case, as_user
from harness import AS_NOBODY, FAVOURED, PATIENCE, SOURCE, Case, Records, alone, paranoid_level, programs, wait_until
from profile_helpers import Profiles
from servers import Servers
from terminal import Terminal

ATTEMPTS = 3
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
PYTHON_THREADS = """
import concurrent.futures, ctypes, queue, sys, threading, time
ctypes.CDLL(None).prctl(15, sys.argv[1].encode(), 0, 0, 0)  # PR_SET_NAME
lock = threading.Lock()
def post():
    with lock:
        time.sleep(1000)
def serve(wait):
    wait()
for wait in (queue.Queue().get, queue.SimpleQueue().get, threading.Event().wait, threading.Semaphore(0).acquire):
    threading.Thread(target=serve, args=(wait,)).start()
pool = concurrent.futures.ThreadPoolExecutor()
pool.submit(int).result()
for _ in range(3 * (sys.argv[1] == "contended")):
    threading.Thread(target=post).start()
print(flush=True)
threading.Event().wait()
"""
JAVA_THREADS = """
public class Server {
    static final java.util.concurrent.locks.Lock lock = new java.util.concurrent.locks.ReentrantLock();
    static void post() { lock.lock(); }
    public static void main(String[] words) {
        lock.lock();
        for (int i = 0; i < 2; i++)
            new Thread(Server::post).start();
        System.out.println("ready");
    }
}
"""
# A VM's disk may flush in 30 us, which is no slow commit. This makes each flush wait for a large read of its file too.
SLOW_DISK = """#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
int fdatasync(int fd) {
    static char buffer[8 << 20] __attribute__((aligned(4096)));
    char path[32];
    sprintf(path, "/proc/self/fd/%d", fd);
    int direct = open(path, O_RDONLY | O_DIRECT);
    if (read(direct, buffer, sizeof buffer) >= 0) close(direct);
    return syscall(SYS_fdatasync, fd);
}
"""


def first(records):
    return (records.of("finding") or [{}])[0]


def checks(records):
    return {check["kind"]: check["result"] for check in records.of("check")}


class Asks(Case, Servers):
    """All that is staged runs as nobody. Root and nobody then ask about it at the same time."""

    def setUp(self):
        super().setUp()
        self.inside = self.namespace()
        is_restricted = paranoid_level() > 2 or YAMA.exists() and int(YAMA.read_text())
        self.users = {"root": []} if is_restricted else {"root": [], "nobody": AS_NOBODY}

    def stage(self, name, *scenes, prefix=()):
        """Starts scenes of waiting.c in a process of this name, and returns its id."""
        (self.folder / name).symlink_to(programs() / "waiting")
        work = self.start(f"./{name}", *scenes, prefix=prefix, stdin=subprocess.PIPE)
        self.assertEqual(b"ready\n", work.stdout.readline())
        return int(self.client("pidof", "-s", name).stdout)

    def ask(self, expectations, seconds):
        """
        Asks about each target, or with None about the whole namespace, and calls its function with the records. Other
        tests can starve the target of CPU time, so a target whose check fails is measured again for longer.
        """
        left = [(target, user) for target in expectations for user in self.users]
        for attempt in range(1, ATTEMPTS + 1):
            runs = [self.spawn([*self.inside, *FAVOURED, *self.users[user], self.pfmtop, "why", "--format", "json",
                                "--duration", seconds * attempt, *(["-p", target] if target else [])], encoding="utf-8")
                    for target, user in left]
            failures = {}
            for question, run in zip(left, runs):
                records = Records.parse(run.communicate(timeout=PATIENCE)[0])
                self.assertEqual(0, run.returncode)
                try:
                    expectations[question[0]](records)
                except AssertionError as failure:
                    failures[question] = f"{question}: {failure}\n{records.of('finding')}\n{records.of('check')}"
                    print(f"{self.id()} ... measures again: {question}, {first(records).get('summary')}", flush=True)
            left = list(failures)
        self.assertEqual("", "\n".join(failures.values()))

    def finds(self, kind, culprit=None, **fields):
        """A check of the first finding. Of its culprit, it checks the name and the function."""
        def check(records):
            found = first(records)
            self.assertEqual({"kind": kind, **fields}, {name: found.get(name) for name in ("kind", *fields)})
            if culprit:
                self.assertEqual(culprit, tuple((found["culprit"] or {}).get(name) for name in ("name", "function")))
        return check

    def finds_nothing(self, records):
        self.assertEqual([], records.of("finding"))
        results = checks(records)
        self.assertIn(results.pop("cpu-contention"), ("ruled-out", "inconclusive"))  # Other tests do use the CPUs.
        self.assertEqual({"ruled-out"}, set(results.values()))


class Staged(Asks):
    def test_locks(self):
        (self.folder / "it's.lock").touch(0o644)
        self.start("flock", "-o", "it's.lock", "sh", "-c", "echo; exec sleep 1000").stdout.readline()
        self.stage("ledger", "mutex", "idle=3")
        self.stage("stuck", "deadlock")
        self.stage("job", "flock=it's.lock")

        def check_mutex(records):
            self.finds("lock", ("exporter", "export_ledger"), object="ledger_lock", function="post_entry",
                       name="poster", threads=3)(records)
            self.assertAlmostEqual(99, first(records)["pct"], delta=5)

        def check_deadlock(records):
            found = records.one("finding")
            self.assertEqual(("deadlock", 3), (found["kind"], found["threads"]))
            self.assertEqual({"left", "right"}, {found["name"], found["culprit"]["name"]})
            self.assertEqual({"lock_left_first", "lock_right_first"}, {found["function"], found["culprit"]["function"]})

        def check_flock(records):
            self.finds("lock", object=str(self.folder / "it's.lock"), function="lock_file")(records)
            self.assertEqual(("flock", False), tuple((first(records)["culprit"] or {}).get(field)
                                                     for field in ("name", "inferred")))

        def check_machine(records):
            self.assertEqual([("deadlock", 3), ("lock", 1), ("lock", 3)],
                             [(first(records).get("kind"), 3),
                              *sorted((found["kind"], found["threads"]) for found in records.of("finding")[1:3])])
        self.ask({"ledger": check_mutex, "stuck": check_deadlock, "job": check_flock, None: check_machine}, 1.5)

    def test_a_lock_s_holder_that_runs_and_a_leak(self):
        self.stage("auditor", "spinner")
        pid = self.stage("cache", "leak")
        self.ask({"auditor": self.finds("lock", ("exporter", "hot_loop"), object="ledger_lock"),
                  "cache": self.finds("memory-growth", pid=pid, next=f"pfmtop profile -e page-faults -p {pid}")}, 2.5)

    def test_python_and_java_threads_that_wait_for_a_lock(self):
        (self.folder / "app.py").write_text(PYTHON_THREADS)
        for name in ("contended", "idle"):
            self.start("/usr/bin/python3", "app.py", name).stdout.readline()
        self.start_java(JAVA_THREADS)
        self.ask({"contended": self.finds("lock", object="a Python lock", function="post", threads=2),
                  "java": self.finds("lock", object="a Java lock", function="Server.post", threads=2),
                  "idle": self.finds_nothing}, 2.2)

    def test_idle_servers_have_no_finding(self):
        for start in (self.start_java, self.start_go, self.start_postgres, self.start_nginx, self.start_redis):
            start()
        self.start("psql", stdin=subprocess.PIPE)

        def check_go(records):
            self.assertEqual([], records.of("finding"))
            self.assertEqual({"deadlock", "lock"}, {row["kind"] for row in records.of("check", result="not-checked")})
            self.assertIn("goroutine", records.one("check", kind="lock")["message"])
        self.ask({**dict.fromkeys(("nginx", "postgres", "redis-server", "java"), self.finds_nothing),
                  "goserver": check_go}, 2.2)

    def test_postgresql_with_a_pile_up_on_a_row(self):
        self.start_postgres()
        self.sql("CREATE TABLE accounts AS SELECT 0 AS balance")
        for count in range(6):
            self.start("psql", "-Xc", "BEGIN; UPDATE accounts SET balance = 1; SELECT pg_sleep(1000)")
            wait_until(lambda: self.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' "
                                        "OR wait_event = 'PgSleep'") == str(count + 1))
        self.ask({"postgres": self.finds("lock", function="XactLockTableWait", threads=5)}, 1)


@alone
class StagedAlone(Asks, Profiles):
    """Beside other tests, the true cause of these would be those tests."""

    def test_a_hot_loop_and_then_its_neighbour(self):
        cpu = max(os.sched_getaffinity(0))
        pinned = (*FAVOURED, "taskset", "-c", cpu)
        pid = self.stage("hashd", "hot", prefix=pinned)
        self.ask({"hashd": self.finds("cpu-bound", name="hasher", function="hot_loop",
                                      next=f"pfmtop profile -p {pid}")}, 1)
        (self.folder / "backup").symlink_to("/bin/sh")
        self.start("./backup", "-c", "echo; while :; do :; done", prefix=pinned).stdout.readline()

        def check(records):
            self.finds("cpu-contention", ("backup", None), name="hasher", object=f"CPU {cpu}")(records)
            self.assertAlmostEqual(50, first(records)["pct"], delta=5)
            self.assertEqual([(None, "cpu-contention"), (1, "cpu-bound")],
                             [(found["cause"], found["kind"]) for found in records.of("finding")])
        self.ask({"hashd": check}, 1.5)

    def test_redis_with_a_rare_keys(self):
        self.start_redis()
        self.client("redis-cli", "-s", "redis.socket", "eval", "for i = 1, 4e5 do redis.call('set', i, '') end", "0")
        for rate, command in ((0.01, ("get", "1")), (1, ("keys", "*none*"))):
            self.start("redis-cli", "-s", "redis.socket", "-r", "-1", "-i", rate, *command, stdout=subprocess.DEVNULL)
        self.ask({"redis-server": self.finds("cpu-bound", function="keysCommand")}, 2.5)

    def test_a_storm_of_short_processes(self):
        (self.folder / "cronjob").symlink_to("/bin/sh")
        self.start("./cronjob", "-c", "echo; while :; do gzip </dev/null >/dev/null; done",
                   prefix=FAVOURED).stdout.readline()

        def check(records):
            self.finds("short-processes", ("cronjob", None), name="cronjob")(records)
            self.assertGreater(first(records)["pct"], 20)  # Those that pfmtop sees use a few percent.
        screen = Terminal(self, [*self.inside, self.pfmtop, "-d", "500ms"], width=100)
        self.ask({"cronjob": check, None: check}, 1.5)
        screen.expect(r"^ ! cronjob \(\d+\) forks short processes that use ~?\d+% CPU \(y: why\)")

    def need_disk(self):
        if self.execute(["stat", "-fc%T", "."]).stdout == "tmpfs\n":
            self.skipTest("the folder for temporary files is on no disk; set TMPDIR")

    def test_a_writer_that_syncs(self):
        self.need_disk()
        self.stage("logger", "fsync=journal", prefix=FAVOURED)
        self.ask({"logger": self.finds("disk", object=str(self.folder / "journal"), function="flush_log")}, 1)

    def test_postgresql_with_slow_commits(self):
        self.need_disk()
        self.start_postgres("env", f"LD_PRELOAD={self.compile('slow-disk.so', SLOW_DISK, '-shared', '-fPIC')}")
        self.sql("CREATE TABLE events (body text)")
        (self.folder / "insert.sql").write_text("INSERT INTO events VALUES ('x')")
        self.start("pgbench", "-n", "-c", "6", "-M", "prepared", "-T", "1000", "-f", "insert.sql", prefix=FAVOURED)
        wait_until(lambda: self.sql("SELECT count(*) > 30 FROM events") == "t")

        def check(records):
            self.finds("disk")(records)
            self.assertIn("XLogFlush", first(records)["stack"])
            self.assertIn("/pg_wal/", first(records)["object"])
            self.assertEqual(1, records.one("finding", kind="lock", function="LWLockAcquireOrWait")["cause"])
            self.assertEqual([], records.of("finding", kind="memory-growth"))
        self.ask({"postgres": check}, 2.2)


class Restricted(X86Case):
    def test_a_quota_and_what_yama_and_paranoia_hide(self):
        ask = f"{JSON} why -p waiting --duration"
        quota, yama, paranoid = self.boot("icelake", f"""
            root=/tmp/v2; mkdir $root; mount -t cgroup2 none $root; echo +cpu >$root/cgroup.subtree_control
            mkdir $root/batch.service; echo 10000 100000 >$root/batch.service/cpu.max
            echo 10000 >$root/batch.service/cpu.weight  # Or it would also wait behind pfmtop for the only CPU.
            sleep 100 | {as_user("./waiting hot")} >/dev/null &
            sleep 0.2; pidof waiting >$root/batch.service/cgroup.procs; sleep 0.2
            {ask} 4s; {as_user(ask + " 1s")}; killall waiting""", f"""
            echo 1 >/proc/sys/kernel/yama/ptrace_scope
            sleep 100 | {as_user("./waiting mutex")} >/dev/null &
            sleep 0.3; {as_user(ask + " 0.6s")}; killall waiting""", f"""
            echo 3 >/proc/sys/kernel/perf_event_paranoid
            sleep 100 | {as_user("./waiting hot")} >/dev/null &
            sleep 0.3; {as_user(ask + " 0.6s")}; killall waiting""")
        records = Records.parse(quota)
        self.assertEqual([("throttled", "hasher", "/batch.service")] * 2,
                         [(found["kind"], found["name"], found["object"]) for found in records.of("finding", rank=1)])
        self.assertEqual([], records.of("finding", kind="cpu-contention"))
        self.assertAlmostEqual(90, first(records)["pct"], delta=5)
        self.assertIn("0.1 CPUs", first(records)["evidence"][0])
        records = Records.parse(yama)
        self.assertEqual(([], "not-checked"), (records.of("finding"), checks(records)["lock"]))
        self.assertRegex(records.one("check", kind="lock")["message"], "ptrace_scope is 1; run as root")
        found = first(Records.parse(paranoid))
        self.assertEqual(("cpu-bound", None), (found["kind"], found["function"]))
        self.assertRegex(found["evidence"][0], "Where it runs is not known.*perf_event_paranoid is 3.*; run as root")


class Forms(Asks):
    sanitized = True

    def test_a_recording_gives_the_same_findings_in_every_format(self):
        def record():
            (self.folder / "it's.db").unlink(missing_ok=True)
            records = self.run_json("why", "--record", "it's.db", "--duration", "2s", "-p", work.pid)
            return first(records).get("culprit") and first(records)["culprit"]["function"] and records
        work = self.spawn([programs() / "waiting", "spinner"], stdin=subprocess.PIPE)
        work.stdout.readline()
        live = wait_until(record)
        work.kill()
        replayed = self.run_json("replay", "it's.db")
        self.assertEqual(*([(found["kind"], found["tid"], found["function"], found["culprit"])
                            for found in run.of("finding")[:1]] for run in (live, replayed)))
        self.assertEqual(checks(live), checks(replayed))
        self.assertEqual(["pfmtop", "replay", "it's.db", "--view", "waits"], shlex.split(first(replayed)["next"]))
        # The share is exact only if the waits were timed from the start of the span.
        mark = "~" if "pct" in first(replayed)["estimated"] else ""
        self.assertRegex(self.run_pfmtop("replay", "it's.db", "-b").stdout,
                         rf"1\. 3 threads of waiting \(\d+\) wait for ledger_lock {mark}\d+% of the time, "
                         r"in post_entry.*\n"
                         r" +exporter \(\d+\) holds it.* hot_loop(.*\n)+ +Next: pfmtop replay(.*\n)+Ruled out: ")
        row, *_ = csv.DictReader(self.run_pfmtop("replay", "it's.db", "--format", "csv").stdout.splitlines())
        self.assertEqual(("finding", "lock", "exporter"), (row["type"], row["kind"], row["culprit_name"]))
        rows = self.run_json("replay", "it's.db", "--view", "waits").of("wait_row", name="exporter")
        running = max((row for row in rows if row["kind"] == "running"), key=lambda row: row["ns"])
        self.assertEqual(("hot_loop", "audit_ledger", ["ns", "pct"]),
                         (running["function"], running["stack"][-2], running["estimated"]))
        self.assertAlmostEqual(100, sum(row["pct"] for row in rows), delta=0.5)

    def test_format_1_says_what_it_lacks(self):
        records = self.run_json("replay", SOURCE / "tests/recordings/format-1.db", "--view", "why")
        self.assertEqual(["not-checked", "ruled-out", "inconclusive"],
                         [checks(records)[kind] for kind in ("lock", "short-processes", "cpu-contention")])
        self.assertEqual("called waits 13% for a CPU", records.one("check", kind="cpu-contention")["message"])
        self.assertIn("record again", records.one("check", kind="lock")["message"])

    def test_a_target_without_processes_gets_no_verdict_also_in_a_replay(self):
        live = self.execute([*self.inside, self.pfmtop, "why", "-b", "--duration", "0.3s", "-p", "typo", "--record",
                             "none.db"])
        for done in (live, self.run_pfmtop("replay", "none.db", "--format", "json")):
            self.assertEqual(1, done.returncode)
            self.assertIn("so nothing was measured; ", done.stderr)
            self.assertNotRegex(done.stdout, "[Rr]uled.out|No finding")

    def test_from_a_leak_to_its_charts_and_back(self):
        pid = self.stage("cache", "leak")
        screen = Terminal(self, [*self.inside, self.pfmtop, "-p", pid, "-d", "250ms"])
        screen.expect(r"^ ! cache \(\d+\) grows .* \(y: why\)")
        screen.keys("y")
        screen.expect(r"Why \(on\)(.*\n)+ 1\. cache .* keeps growing(.*\n)+ +Next: p profiles its page faults")
        screen.keys("Enter")
        screen.expect(r"^ RSS/s ")
        screen.back("keeps growing")
        screen.back(r"Why ?\|(.*\n)+ +PID NAME")
        screen.keys("p")
        screen.expect(r"(task|cpu)-clock\S* at ")
        screen.quit()

    def test_refusals(self):
        self.assertRefused(self.run_pfmtop("why", "nginx"), 2, "-p nginx")
        self.assertRefused(self.run_pfmtop("why", "-b", "-C", "0"), 2, "leave out -C")
        self.assertRefused(self.run_pfmtop("why", "-b", "-e", "cs"), 2, "leave out -e")

    def test_from_the_header_to_the_evidence_and_into_a_recording_of_glances(self):
        self.stage("stuck", "deadlock")
        screen = Terminal(self, [*self.inside, self.pfmtop, "-d", "250ms", "--record", "run.db"])
        screen.expect(r"^ ! stuck \(\d+\) has a deadlock \(y: why\)")
        screen.keys("y")
        screen.expect(r"1\. 3 threads of stuck \(\d+\) are stuck in a deadlock(.*\n)+.*in lock_(left|right)_first")
        screen.expect(r"Next: w (.*\n)+ Ruled out: locks")
        screen.keys("Enter")
        screen.expect_selected(r"(left|right) .* lock .*DEADLOCK")
        screen.back("Ruled out")
        screen.answer("g", "start")
        screen.expect(r"THE PAST(.*\n)+ Not checked \(.*locks")
        screen.quit()
        records = self.run_json("replay", "run.db", "--view", "why", "--from", "1s", "--duration", "1.5s")
        self.assertEqual(("deadlock", None, True),
                         (first(records)["kind"], first(records)["function"], first(records)["culprit"]["inferred"]))
        self.assertIn("only glanced at", records.one("check", kind="lock")["message"])
        screen = Terminal(self, [self.pfmtop, "replay", "run.db", "--view", "why"])
        screen.expect(r"REPLAY(.*\n)+ 1\. 3 threads of stuck(.*\n)+ +Next: w .*\n +To return: pfmtop replay run.db")
        screen.quit()
