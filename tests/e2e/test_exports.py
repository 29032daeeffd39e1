"""Pages, flame graphs, pprof and traces, each in its real reader. Sums and size limits are in test_exports.c."""
import datetime
import fcntl
import gzip
import json
import re
import shutil
import subprocess
import time
from xml.etree import ElementTree

from browser import Browser
from call_helpers import Probes
from harness import PATIENCE, SOURCE, Case, programs, variants, wait_until
from profile_helpers import tool
from recording_helpers import Recordings, query
from terminal import Terminal

SHOP = r"""
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#define KEPT __attribute__((noipa))
static volatile char *page;
static inline __attribute__((always_inline)) void poke(void)
{
    *page = 1; /* The faulting line. */
}
KEPT void fault(int times)
{
    for (; times; times--) {
        poke(); /* The inlined call. */
        madvise((char *)page, 4096, MADV_DONTNEED);
    }
}
KEPT int wide(const char *note) { fault(600); return *note; }
KEPT int narrow(void) { fault(200); return 1; }
int main(int count, char **words)
{
    page = mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (count > 2)
        prctl(PR_SET_NAME, words[2]);
    wide(words[1]);
    narrow();
    return 0;
}
"""
# By frame pointers, since so quick a burst can outrun the copying of stacks.
FAULTS = ("profile", "-e", "page-faults", "-c", "1", "--stacks", "fp")
BUILD_FLAGS = ("-O2", "-fno-omit-frame-pointer", "-Wl,--build-id,-z,now")
SECRET = "hunter2"
HOSTILE_FUNCTION = b'</script><img/src=x/onerror=alert(1)>]]>&amp;"\'\x1b\xff\xe2\x80\xa8\xc3\xa9'
CLEAN_FUNCTION = '</script><img/src=x/onerror=alert(1)>]]>&amp;"\'???é'
HOSTILE_THREAD, CLEAN_THREAD = '<b>"\\\udcff\u2028</b>', '<b>"\\??</b>'
HOSTILE_PROGRAM = "<i>&'shop"
SVG = "{http://www.w3.org/2000/svg}"
# The tracks as the Performance panel of Chromium's DevTools reads them: {name: [spans, depth]}.
READ_TRACE = """(async text => {
    const model = (await import("./models/trace/trace.js")).TraceModel.Model.createWithAllHandlers();
    await model.parse(JSON.parse(text).traceEvents);
    const processes = [...model.parsedTrace().data.Renderer.processes.values()];
    const threads = processes.flatMap(each => [...each.threads.values()]);
    return Object.fromEntries(threads.map(thread => [thread.name, [thread.entries.length, thread.tree.maxDepth]]));
})"""


def line_with(comment):
    return next(number for number, line in enumerate(SHOP.splitlines(), 1) if comment in line)


def boxes_of(path):
    """{name: (left, width, the second line of its title)}"""
    boxes = ElementTree.parse(path).getroot().find(f".//{SVG}svg")
    return {box[0].text.split("\n")[0]: (float(box.get("x")[:-1]), float(box.get("width")[:-1]),
                                         box[0].text.split("\n")[1]) for box in boxes}


def spans_of(trace):
    return [event for event in json.loads(trace)["traceEvents"] if event["ph"] == "X"]


class Exports(Probes, Recordings):
    def shop(self):
        return self.compile("shop", SHOP, "-g", *BUILD_FLAGS)

    def hostile_shop(self):
        program = self.compile(HOSTILE_PROGRAM, SHOP, *BUILD_FLAGS)
        subprocess.run(["objcopy", b"--redefine-sym=narrow=" + HOSTILE_FUNCTION, program], check=True)
        return program

    def export(self, name, *arguments):
        self.need_counters()
        done = self.run_pfmtop("-o", name, *arguments)
        self.assertEqual(0, done.returncode, done.stderr)
        return self.folder / name

    def pprof(self, *arguments):
        if not shutil.which("go"):
            self.skipTest("needs go")
        done = self.execute(["go", "tool", "pprof", *arguments],
                            env={**self.env, "HOME": str(self.folder), "TZ": "UTC"})
        self.assertEqual((0, ""), (done.returncode, done.stderr))
        return done.stdout


@variants(root=False)
class Exported(Exports):
    def test_pprof_has_the_counts_lines_inlined_functions_build_id_and_threads(self):
        program = self.shop()
        began = time.time()
        path = self.export("live.pb.gz", *FAULTS, "--record", self.file, "--", program, "x", "till")
        top = self.pprof("-top", "-lines", "-focus=wide", path)
        self.assertRegex(top, rf"\n +600 .* poke \S*shop.c:{line_with('The faulting line')} \(inline\)\n")
        self.assertRegex(top, rf"\n +0 .* 600 .* fault \S*shop.c:{line_with('The inlined call')}\n")
        self.assertRegex(self.pprof("-tags", "-focus=narrow", path), r"thread: Total 200.0\n.* till\n")
        raw = self.pprof("-raw", path)
        self.assertIn("PeriodType: page_faults count\nPeriod: 1\n", raw)
        self.assertIn("samples/count page_faults/count[dflt]\n", raw)
        build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]
        self.assertRegex(raw, rf"Mappings\n1: \S+ {program} {build_id} \[FN\]\[FL\]\[LN\]\[IN\]\n")
        moment = datetime.datetime.fromisoformat(re.search(r"\nTime: (\S+ [\d:]+)", raw)[1] + "+00:00")
        self.assertTrue(began - 1 <= moment.timestamp() <= time.time(), raw)
        address = re.search(r"(0x\w+) M=1 poke ", raw)[1]
        self.assertIn(f"shop.c:{line_with('The faulting line')}", tool("addr2line", "-e", program, address))
        replayed = self.export("replayed.PB.GZ", "replay", self.file)
        self.assertEqual(top.split("Showing")[1],
                         self.pprof("-top", "-lines", "-focus=wide", replayed).split("Showing")[1])

    def test_pprof_has_time_in_nanoseconds_and_says_that_it_is_estimated(self):
        clock = self.export("cpu.pb.gz", "profile", "-e", "cpu-clock", "-F", "1000", "--", self.hot, "sort", "50")
        raw = self.pprof("-raw", clock)
        self.assertIn("PeriodType: cpu nanoseconds\nPeriod: 1000000\n", raw)
        self.assertIn("Comment: the values are estimates", raw)
        values = [tuple(map(int, found)) for found in re.findall(r"\n +(\d+) +(\d+): ", raw)]
        self.assertEqual([(samples, samples * 1000000) for samples, _ in values], values)
        wall = self.export("wall.pb.gz", "profile", "--wall", "--", "sleep", "0.1")
        self.assertIn("Samples:\nwall/nanoseconds[dflt]\n", self.pprof("-raw", wall))

    def test_the_boxes_of_a_flame_graph_are_as_wide_as_their_counts(self):
        boxes = boxes_of(self.export("graph.svg", *FAULTS, "--", self.shop(), "x"))
        self.assertEqual((0, 100), boxes["all"][:2])
        self.assertAlmostEqual(3, boxes["wide"][1] / boxes["narrow"][1], places=3)
        self.assertAlmostEqual(boxes["narrow"][0] + boxes["narrow"][1], boxes["wide"][0], places=3)
        self.assertRegex(boxes["wide"][2], r" 0.0% itself, >?600 page-faults from 600 samples")

    def test_names_stay_text(self):
        self.env["LC_ALL"] = "C"
        svg = self.export("graph.svg", *FAULTS, "--record", self.file, "--", self.hostile_shop(), "x", HOSTILE_THREAD)
        self.assertIn(CLEAN_FUNCTION, boxes_of(svg))
        self.assertEqual(f"Flame graph of {HOSTILE_PROGRAM}", ElementTree.parse(svg).getroot()[0].text)
        raw = self.pprof("-raw", self.export("names.pb.gz", "replay", self.file))
        self.assertIn(f" {CLEAN_FUNCTION} ", raw)
        self.assertIn(f"thread:[{CLEAN_THREAD}]", raw)
        trace = self.export("trace.json", "calls", "fault", "--format", "trace", "--", f"./{HOSTILE_PROGRAM}", "x",
                            HOSTILE_THREAD).read_text()
        self.assertEqual([CLEAN_THREAD], [event["args"]["name"] for event in json.loads(trace)["traceEvents"]
                                          if event["name"] == "thread_name"])
        self.assertEqual(CLEAN_FUNCTION, spans_of(trace)[1]["args"]["stack"][-2])

    def test_arguments_and_the_working_directory_are_left_out_unless_asked_for(self):
        calls = ("calls", "strings", "--args")
        program = self.compile("arguments", SOURCE / "tests/workloads/arguments.c", "-g", "-O0")
        self.export("live.html", *calls, "--record", self.file, "--", program, SECRET)
        self.export("live.json", *calls, "--format", "trace", "--", program, SECRET)
        for name, options in {"replayed.html": (), "replayed.json": ("--format", "trace")}.items():
            self.export(name, "replay", self.file, *options)
            asked = self.export("asked" + name, "replay", self.file, *options, "--with-arguments").read_text()
            self.assertIn("on the stack", asked)
            self.assertIn("=returned", asked)
        for name in ("live.html", "live.json", "replayed.html", "replayed.json"):
            text = (self.folder / name).read_text()
            self.assertIn("strings", text)
            self.assertNotRegex(text, f"on the stack|=returned|{SECRET}|{self.folder.name}")

    def test_a_page_has_the_finding_and_suggests_a_command_without_arguments_or_folders(self):
        command = (shutil.copy(programs() / "waiting", self.folder), "deadlock", f"flock={self.folder}/ledger")
        lock = open(self.folder / "ledger", "w")
        self.addCleanup(lock.close)
        (self.folder / "ledger").chmod(0o666)
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = self.spawn([*self.as_user, self.pfmtop, "-o", "live.html", "-d", "100ms", "--record", self.file, "--",
                              *command], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        process.stdout.readline()
        wait_until(lambda: self.intervals() and {"deadlock", "./ledger"} <= set(re.findall(
            r"(?<=kind\">)deadlock|\./ledger", self.export("early.html", "replay", self.file).read_text())))
        self.await_intervals(2)
        while_alive = self.intervals()
        process.communicate(timeout=PATIENCE)
        pages = {"pfmtop waits -- waiting ARGUMENTS...": self.folder / "live.html",
                 "pfmtop replay run.db --view waits": self.export("replayed.html", "replay", self.file)}
        for next_command, path in pages.items():
            self.assertIn('<span class="kind">deadlock</span>', path.read_text())
            self.assertIn(f"<code>{next_command}", path.read_text())
            self.assertIn("./ledger", path.read_text())  # What a thread waits for is a measurement.
            self.assertNotRegex(path.read_text(), f"deadlock flock|{self.folder.name}")
        asked = self.export("asked.html", "replay", self.file, "-n", while_alive, "--with-arguments").read_text()
        self.assertIn(f"{command[0]} deadlock flock", asked)

    def test_a_trace_has_each_call_inside_its_caller(self):
        path = self.export("trace.json", "calls", "recurse", "--format", "trace", "--record", self.file, "--",
                           self.called, "recurse", "30")
        spans = spans_of(path.read_text())
        self.assertEqual([call["wall_ns"] for call in self.replayed().of("call")],
                         [span["args"]["wall_ns"] for span in spans])
        self.assertEqual(list(range(29, -1, -1)), [span["args"]["depth"] for span in spans])
        for inner, outer in zip(spans, spans[1:]):
            self.assertAlmostEqual(inner["args"]["wall_ns"] / 1000, inner["dur"], delta=1)
            self.assertLessEqual(outer["ts"], inner["ts"])
            self.assertLessEqual(inner["ts"] + inner["dur"], outer["ts"] + outer["dur"] + 1e-3)
        replayed = self.export("again.json", "replay", self.file, "--format", "trace")
        self.assertEqual(spans, spans_of(replayed.read_text()))

    def test_a_trace_says_that_waits_are_shares_and_joins_a_lasting_one(self):
        work = self.workload()
        work.wait_until_idle()
        live = self.export("live.json", "waits", "--format", "trace", "-n", "2", "-d", "50ms", "-p", work.pid)
        self.assertRegex(spans_of(live.read_text())[0]["name"], "^~?share: ")
        # The first reading of a wait may come many intervals late.
        monitor = self.monitor("waits", "--record", self.file, "-d", "50ms", "-p", work.pid)
        read = wait_until(lambda: self.intervals() and query(self.file, "SELECT time FROM waits WHERE kind = 'pipe'"))
        self.await_intervals(12)
        monitor.stop()
        trace = self.export("trace.json", "replay", self.file, "--format", "trace", "--from", read[0][0],
                            "-n", "12").read_text()
        spans = spans_of(trace)
        track, = [event for event in json.loads(trace)["traceEvents"] if event["name"] == "thread_name"]
        self.assertEqual(f"workload ({work.pid}): shares of each interval, not in order", track["args"]["name"])
        self.assertEqual({track["tid"]}, {span["tid"] for span in spans} - {work.pid})
        for span in spans:
            self.assertTrue(span["name"].startswith("~share: " if span["args"]["estimated"] else "share: "), span)
        self.assertLess(len(spans), 12)
        longest = max(spans, key=lambda span: span["dur"])["args"]  # Any one interval may have gone unread.
        self.assertEqual(("pipe", "all of these intervals"), (longest["kind"], longest["note"]))

    def test_what_a_format_cannot_hold_is_refused(self):
        self.assertRefused(self.run_pfmtop("-o", "a.svg", "--", "true"), 2, "pfmtop profile")
        self.assertRefused(self.run_pfmtop("profile", "--format", "trace", "--", "true"), 2, "calls and the waits")
        self.assertRefused(self.run_pfmtop("calls", "f", "--summary", "--format", "trace", "--", "true"), 2,
                           "--summary")
        Terminal(self, [self.pfmtop, "profile", "--format", "pprof", "--", "true"]).expect(r"add -o FILE\.pb\.gz")
        self.assertEqual("{", self.export("a.html", "--format", "json", "--", "true").read_text()[0])

    def test_the_key_exports_the_past_and_asks_before_it_replaces_a_file(self):
        self.export("/dev/null", *FAULTS, "--record", self.file, "--", self.shop(), SECRET)
        screen = self.open_replay()
        screen.expect(r"fault +shop")

        def export(name):
            screen.keys("E", "C-u")
            screen.type(name + "\r")

        screen.keys("E")
        name = screen.expect(r"pfmtop-\d{8}-\d{6}\.html")[0]
        screen.keys("Enter")
        screen.expect(rf"exported to\s+{self.folder}/{name}")
        page = (self.folder / name).read_text()
        self.assertLess(page.index('id="profile"'), page.index('id="tasks"'))
        self.assertNotRegex(page, f"{SECRET}|{self.folder.name}")
        export("stacks.pb.gz")
        screen.expect(r"exported to\s+\S+stacks.pb.gz")
        self.assertIn(b"narrow", gzip.decompress((self.folder / "stacks.pb.gz").read_bytes()))
        kept = self.folder / "kept.svg"
        kept.write_text("mine")
        kept.chmod(0o666)
        for answer, result in (("Enter", "nothing was exported"), ("y", "exported to")):
            export(kept.name)
            screen.expect(r"replace the file kept.svg\? y/N")
            self.assertEqual("mine", kept.read_text())
            screen.keys(answer)
            screen.expect(result)
        self.assertIn("narrow", boxes_of(kept))
        for name, refusal in {"a.png": "end it with .html", "absent/a": "cannot write to absent/a.html"}.items():
            export(name)
            screen.expect(refusal)
        screen.quit()

    def test_the_key_exports_the_rows_that_a_filter_leaves_without_quoting_it(self):
        shown, hidden = (self.spawn([*self.as_user, "sh", "-c", "echo; read line", word], stdin=subprocess.PIPE)
                         for word in (SECRET, "other"))
        shown.stdout.readline(), hidden.stdout.readline()
        screen = Terminal(self, [*self.as_user, self.pfmtop, "-d", "50ms", "-p", f"{shown.pid},{hidden.pid}"],
                          width=200)
        screen.expect(SECRET)
        screen.answer("/", SECRET)
        screen.keys("E", "C-u")
        screen.type("tasks\r")
        screen.expect(r"exported to \S+/tasks.html")
        page = (self.folder / "tasks.html").read_text()
        self.assertEqual([True, False], [f">{each.pid}</td>" in page for each in (shown, hidden)])
        self.assertIn("with a filter", page)
        self.assertNotIn(SECRET, page)
        screen.quit()


class OfAFolder(Exports, Case):
    def test_a_long_page_has_the_gap_the_findings_and_the_waits(self):
        work = self.spawn([programs() / "waiting", "deadlock"], stdin=subprocess.PIPE)
        work.stdout.readline()
        for count in (1, 620):
            self.export("/dev/null", "--record", "flight", "--keep", "1G", "-d", "10ms", "-n", count, "-p", work.pid)
            time.sleep(1.1 * (count == 1))  # A shorter pause does not count as a gap.
        page = self.export("page.html", "replay", self.folder / "flight").read_text()
        self.assertRegex(page, r'<g class="gap"><title>nothing was measured at \d{4}-')
        self.assertRegex(page, r'<span class="kind">(dead)?lock</span>')
        self.assertIn(">bystander</td>", page.split('id="waits"')[1])
        self.assertNotIn("taken as a whole", page)


class InChromium(Exports, Case):
    """Chromium is slow to start, so each test has much to do."""

    def check_flame_graph(self, browser):
        def box(name):
            return f"""[...document.querySelectorAll(".flame > svg")].find(
                box => box.firstElementChild.textContent.startsWith({json.dumps(name + chr(10))}))"""

        def width(name):
            return browser.evaluate(f"{box(name)}.querySelector('rect').getBoundingClientRect().width")

        whole = width("all")
        self.assertAlmostEqual(3, width("wide") / width(CLEAN_FUNCTION), delta=0.05)
        share = 100 * width(CLEAN_FUNCTION) / whole
        browser.type(".flame-controls input", "ONERROR")
        self.assertAlmostEqual(share, float(browser.texts("output")[0].split("%")[0]), delta=0.2)
        self.assertEqual(1, len(browser.texts(".match")))
        browser.click(box(CLEAN_FUNCTION) + ".querySelector('rect')")
        self.assertEqual((0, CLEAN_FUNCTION), (width("wide"), browser.texts(".match text")[0]))
        self.assertAlmostEqual(whole, width(CLEAN_FUNCTION), delta=20)  # A scroll bar may have come or gone.
        browser.click("document.querySelector('.flame-controls button')")
        self.assertAlmostEqual(3, width("wide") / width(CLEAN_FUNCTION), delta=0.05)

    def test_a_page_and_a_flame_graph_work_offline_with_hostile_names(self):
        self.env["TZ"] = "XYZ-5"
        page = self.export("page.html", *FAULTS, "--record", self.file, "--", self.hostile_shop(), "x", HOSTILE_THREAD)
        browser = Browser(self)
        for path in (self.export("graph.svg", "replay", self.file), page):
            browser.open(path.as_uri())
            self.check_flame_graph(browser)
            self.assertEqual(([], [path.as_uri()]), (browser.errors(), browser.requests()))
            self.assertEqual((1, []), (len(browser.texts("script")), browser.texts("img, b, i")))
        self.assertEqual([HOSTILE_PROGRAM], browser.texts("h1"))
        self.assertEqual(["Findings", "Timeline", "Profile"], browser.texts("nav a")[:3])
        self.assertRegex(browser.texts("h1 + p")[0], r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d XYZ to ")
        self.assertIn(CLEAN_THREAD, browser.texts("#tasks td"))
        self.assertEqual(["800", "fault"], browser.texts("#profile tr:first-child td")[2:4])
        browser.click("document.querySelectorAll('#profile th')[2]")
        browser.click("document.querySelectorAll('#profile th')[2]")
        samples = browser.texts("#profile td:nth-child(3)")
        known = sorted((text for text in samples if text), key=int)
        self.assertEqual(known + [""] * (len(samples) - len(known)), samples)
        self.assertLess(len(known), len(samples))
        browser.open(page.as_uri() + "?narrow", width=360)
        self.assertLessEqual(browser.evaluate("document.documentElement.scrollWidth"), 360)

    def test_devtools_reads_every_span_of_a_trace(self):
        calls = self.export("calls.json", "calls", "recurse", "--format", "trace", "--", self.called, "recurse", "30")
        slices = self.export("slices.json", "--every", "page-faults=10", "--format", "trace", "--", self.shop(), "x")
        waits = self.export("waits.json", "--format", "trace", "-d", "20ms", "--", self.hot, "nap", "3")
        browser = Browser(self)
        browser.open("devtools://devtools/bundled/inspector.html")
        for path, depth in ((calls, 30), (slices, 1), (waits, 1)):
            spans = spans_of(path.read_text())
            tracks = browser.evaluate(f"{READ_TRACE}({json.dumps(path.read_text())})")
            self.assertEqual([[len(spans), depth]], list(tracks.values()), path.name)
        self.assertRegex(*tracks, r"^hot \(\d+\): shares of each interval")
        self.assertGreaterEqual(len(spans_of(slices.read_text())), 80)
