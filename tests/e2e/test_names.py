"""Native names that are hard to get: of stubs, of moved code, of programs that are gone, and those that come late."""
import http.server
import re
import struct
import threading
from pathlib import Path

from harness import PATIENCE, variants
from profile_helpers import hottest, line_of, share, share_through, tool
from terminal import Terminal
from test_screen import Opens
from test_symbols import Builds

SPIN = '__attribute__((noipa)) void NAME(long n) { while (n--) __asm__ volatile(""); }\n'
MOVER = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
extern char __start_moved[];
__attribute__((section("moved"), aligned(65536), noipa)) void moved_spin(long n) { while (n--) __asm__ volatile(""); }
__attribute__((section("moved"), aligned(65536))) void next_page(void) {}
int main(void) {
    static char copy[65536];
    memcpy(copy, __start_moved, sizeof copy);
    mmap(__start_moved, sizeof copy, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(__start_moved, copy, sizeof copy);
    mprotect(__start_moved, sizeof copy, PROT_READ | PROT_EXEC);
    if (getenv("HOT_WAITS")) { puts("ready"); fflush(stdout); getchar(); }
    moved_spin(300000000);
    return 0;
}
"""
# It runs only until pfmtop, whose descriptors it gets as the folder 3, has opened it, and then for a few samples.
BRIEF = """#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
""" + SPIN.replace("NAME", "brief_spin") + """
int main(int count, char **words) {
    struct stat own, other;
    char name[16];
    stat(words[0], &own);
    for (int fd = 0;; fd = (fd + 1) % 256) {
        sprintf(name, "%d", fd);
        if (!fstatat(3, name, &other, 0) && other.st_ino == own.st_ino && other.st_dev == own.st_dev) break;
        if (!fd) usleep(1000);
    }
    brief_spin(50000000);
    return 0;
}
"""
NAPPER = """#include <sys/prctl.h>
#include <unistd.h>
__attribute__((noipa)) void take_a_nap(void) { for (;;) usleep(20000); }
int main(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); if (write(1, "ready\\n", 6)) take_a_nap(); }
"""
USER_OF_LIBRARY = """#include <algorithm>
#include <numeric>
#include <vector>
__attribute__((noipa)) long add_up(const std::vector<long> &numbers) {
    return std::accumulate(numbers.begin(), numbers.end(), 1L, std::multiplies<long>());
}
int main() {
    std::vector<long> numbers(100000, 3);
    for (int i = 0; i < 2000; i++) add_up(numbers);
}
"""


@variants(sanitized=False)
class Code(Builds):
    def test_a_stub_has_its_import_s_name_and_its_callers(self):
        self.need_program("ld.lld")  # It writes no unwind rules for the stubs.
        program = self.compile("caller", "int abs(int); int main(void) { for (int i = 0; i < 9e7; i++) abs(i); }",
                               "-O1", "-fno-builtin", "-fuse-ld=lld", "-Wl,-z,now")
        callers = {stack[-2] for stack in self.folded("-e", "cpu-clock:u", "-F", 4000, "--", program)
                   if stack[-1] == "abs@plt"}
        self.assertEqual({"main"}, callers)

    def test_a_name_of_kilobytes_keeps_its_function(self):
        types = [f"Quite_a_long_type_name_number_{n}" for n in range(130)]
        source = ("".join(f"struct {name};" for name in types) + "template <class...> struct Box { static "
                  + SPIN.replace("NAME", "crunch") + f"}}; int main() {{ Box<{','.join(types)}>::crunch(5e7); }}")
        program = self.compile("boxed", source, "-O1", compiler="g++", suffix=".cc")
        row, = (row for row in self.profile("--", program).of("profile_row") if "Box" in row["name"])
        self.assertRegex(row["name"], rf"^Box<{types[0]}, .*, \.\.\.>::crunch\(long\)$")
        for name in "crunch", row["name"]:
            self.assertRegex(self.run_pfmtop("calls", name, "-b", "--summary", "--", program).stdout, "(?m)^entries 1 ")

    def test_text_that_is_moved_to_anonymous_pages(self):
        program = self.compile("mover", MOVER, "-O2", "-g", "-fno-toplevel-reorder")
        self.assertGreater(share_through(self.folded("--", program), "main", "moved_spin"), 80)
        work = self.waiting(program)
        monitor = self.monitor("profile", "--by", "line", "-p", work.pid)
        self.go(work)
        self.assertEqual("mover.c:7", hottest(monitor.wait())["name"])

    def test_a_program_that_is_gone_before_its_samples_are_read(self):
        self.compile("jail/brief", BRIEF, "-O2", "-g", "-static")
        scripts = ["cp jail/brief copy; ./copy 3</proc/$PPID/fd; rm copy"]
        if self.privileged:
            scripts.append("chroot jail /brief 3</proc/$PPID/fd")
        for script in scripts:
            with self.subTest(script):
                self.assertTrue(self.profile("--", "sh", "-c", script).of("profile_row", name="brief_spin"))


@variants(user=False, sanitized=False)
class Mounts(Builds):
    def test_a_kept_program_does_not_keep_its_file_system_mounted(self):
        self.compile("brief", BRIEF, "-O2", "-static")
        script = "mkdir m && mount -t tmpfs none m && cp brief m && m/brief 3</proc/$PPID/fd"
        script += " && until umount m 2>/dev/null; do sleep 0.01; done"  # It is busy while the file is being opened.
        self.assertTrue(self.profile("--", "sh", "-c", script, wrapper=["unshare", "--mount"])
                        .of("profile_row", name="brief_spin"))


@variants(root=False, sanitized=False)
class OwnLines(Builds):
    def test_time_in_an_inlined_library_function_counts_for_the_line_that_uses_it(self):
        program = self.compile("user", USER_OF_LIBRARY, "-O2", "-g", compiler="g++", suffix=".cc")
        live = self.profile("--by", "line", "--own", "--record", "run.db", "--", program)
        for records in live, self.run_json("replay", "run.db"):
            first = records.of("profile_row")[0]
            self.assertEqual(("user.cc:5", 0), (first["name"], first["self"]))
            self.assertGreater(first["own_pct"], 80)
            self.assertRegex(first["mostly_in"], "^std::accumulate<")
        screen = Terminal(self, [*self.as_user, self.pfmtop, "replay", "run.db", "--by", "line", "--from", "end"])
        screen.expect_selected(r" stl_\w+\.h:\d+ ")
        screen.keys("u")
        screen.expect_selected(r" user\.cc:5 +std::accumulate")
        screen.quit()


class Server(http.server.ThreadingHTTPServer):
    """A debuginfod server on loopback. It sends half of a file, and the rest once `may_finish` is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            if not (content := self.server.files.get(self.path)):
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content[:len(content) // 2])
            self.server.may_finish.wait(PATIENCE)
            self.wfile.write(content[len(content) // 2:])

        def log_message(self, *arguments):
            pass

    def __init__(self, case):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.files, self.requests, self.may_finish = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        for cleanup in self.server_close, self.shutdown, self.may_finish.set:
            case.addCleanup(cleanup)
        case.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{self.server_port}", XDG_CACHE_HOME=f"{case.folder}/cache")

    def handle_error(self, *arguments):
        """pfmtop has hung up."""

    def take(self, debug, served=None):
        """Moves a debug file to the server. Returns the path by which it is asked for."""
        path = "/buildid/{}/debuginfo".format(re.search(r"Build ID: (\w+)", tool("readelf", "-n", debug))[1])
        self.files[path] = (served or debug).read_bytes()
        debug.unlink()
        return path


class Served(Opens, Builds):
    def serve(self):
        self.server, self.program, self.debug = Server(self), self.build("-gdwarf-4"), self.folder / "built.debug"
        self.split(self.program, self.debug)


@variants(root=False)
class Downloads(Served):
    def test_only_when_asked_with_the_dwz_file_and_then_from_the_cache(self):
        self.serve()
        self.server.may_finish.set()
        tool("objcopy", "--decompress-debug-sections", self.debug)
        (self.folder / "twin").write_bytes(self.debug.read_bytes())
        tool("dwz", "-m", self.folder / "shared", self.debug, self.folder / "twin")
        paths = [self.server.take(self.debug), self.server.take(self.folder / "shared")]
        command = ["--", self.program, "inline", 100]
        self.assertIn("use --debuginfod", self.profile(*command).notices())
        self.assertEqual([], self.server.requests)
        live = self.profile("--debuginfod", "--record", "run.db", *command)
        self.assertEqual(paths, [path for path in self.server.requests if path in paths])
        self.server.requests.clear()
        for records in live, self.run_json("replay", "run.db"), self.profile(*command):
            self.assertEqual("host", hottest(records)["name"])
            self.assertGreater(share(records, "innermost", "total_pct"), 80)
        self.assertEqual([], self.server.requests)


@variants(root=False, sanitized=False)
class DownloadControls(Served):
    def test_each_failure_names_its_cause(self):
        self.serve()
        self.server.may_finish.set()
        (self.folder / "config.ini").write_text("[defaults]\ndebuginfod = yes\n")

        def notices(cache, **variables):
            return self.profile("--config", "config.ini", "--", self.program, "sort", 50,
                                env={**self.env, "DEBUGINFOD_CACHE_PATH": f"{self.folder}/{cache}", **variables}
                                ).notices()
        self.assertIn("built: it is stripped of its own names, and no server in DEBUGINFOD_URLS has its", notices("a"))
        self.server.take(self.debug, served=self.build("-Dsixty=impostor", output="other"))
        self.assertIn("and the file that the server has sent is damaged or of another build; ", notices("b"))
        self.assertIn("cannot be put into the cache (No such file or directory); ", notices("no/such/folder"))
        self.assertIn("nothing is fetched: DEBUGINFOD_URLS names no server; ", notices("c", DEBUGINFOD_URLS=""))

    def test_the_key_shows_progress_and_renames_the_earlier_samples(self):
        self.serve()
        self.server.take(self.debug)
        screen = self.open("profile", "--by", "line", "--", self.program, "sort", 200)
        screen.expect("sampling has ended|exited")
        screen.keys("N")
        screen.expect(r"fetching the debug file of built: 50% of ")
        screen.expect_selected(r" built\+0x")
        self.server.may_finish.set()
        screen.expect(rf"hot.c:{line_of('The hottest line.')} +sixty")
        screen.expect_gone(r"built\+0x")
        screen.quit()

    def test_calls_wait_for_the_names(self):
        self.serve()
        self.server.take(self.debug)
        self.server.may_finish.set()
        done = self.run_pfmtop("calls", "sort", "-b", "--summary", "--debuginfod", "--", self.program, "sort", 20)
        self.assertRegex(done.stdout, r"(?m)^entries [1-9]", done.stderr)

    def test_waits_get_the_names_too(self):
        self.server = Server(self)
        self.server.may_finish.set()
        program = self.compile("napper", NAPPER, "-O1", "-g")
        self.split(program, self.folder / "napper.debug")
        self.server.take(self.folder / "napper.debug")
        work = self.waiting(program)
        screen = self.open("waits", "--debuginfod", "-p", work.pid)
        screen.expect(r" take_a_nap\b")
        screen.quit()


@variants(root=False, user=False)
class LargeDwarf(Builds):
    def test_it_is_read_in_the_background_and_a_report_waits_for_it(self):
        program = self.build()
        image = bytearray(program.read_bytes())
        number = int(re.search(r"\[ *(\d+)\] \.debug_abbrev ", tool("readelf", "-SW", program))[1])
        place = struct.unpack_from("<Q", image, 0x28)[0] + 64 * number + 24
        offset, size = struct.unpack_from("<QQ", image, place)
        struct.pack_into("<QQ", image, place, len(image), 64 << 20)  # The section moves to the end, and grows.
        with Path(program).open("wb") as file:
            file.write(image + image[offset:offset + size])
            file.truncate(len(image) + (64 << 20))
        live = self.profile("--record", "run.db", "--", program, "inline", 100)
        for records in live, self.run_json("replay", "run.db"):
            self.assertEqual(hottest(records)["name"], "host")
            self.assertGreater(share(records, "innermost", "total_pct"), 80)
