"""For the tests of perf's and vendors' event names: made-up event files, and the comparison with perf in a guest."""
import json
import re
import shutil

from guest import X86Case
from harness import BUILD

INTEL_HEADER = "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
# On a hybrid CPU the listing has a name once for each type of core, and perf counts it on all that have it.
LIST_NAMES = r"perf list --deprecated pmu | sed -nE 's/^  ([a-z0-9_.]+) *$/\1/p' | sort -u >/tmp/names"
PERF_S_CODES = ("ulimit -n 4096; perf stat record -o /tmp/stat -e $(tr '\\n' , </tmp/names)cs true 2>/dev/null; "
                "perf evlist -v -i /tmp/stat")


def write_files(folder, files):
    """A file's content is text, or else is written as JSON."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))


def intel_file(**events):
    """In the form of Intel's files, which give every field. A name has __ for a dot."""
    usual = {"EventCode": "0x00", "UMask": "0x00", "UMaskExt": "0x00", "Counter": "0,1,2,3", "MSRIndex": "0x00",
             "MSRValue": "0x00", "CounterMask": "0", "Invert": "0", "EdgeDetect": "0", "Errata": "null", "Filter": "na",
             "SampleAfterValue": "100003", "BriefDescription": "A made-up event."}
    return {"Header": {"Version": "1.00"},
            "Events": [{**usual, "EventName": name.replace("__", "."), **fields} for name, fields in events.items()]}


def parse_encodings(output):
    """For each line of list_encodings: the set of its (type, config, config1), its boxes, and its doubt or error."""
    return {name: ({tuple(int(number, 0) for number in code.split(":")) for code in codes.split() if ":" in code},
                   boxes, remark) for name, codes, boxes, remark in (line.split("\t") for line in output.splitlines())}


def parse_attributes(output):
    """The same sets, from the attributes with which perf has opened each name."""
    codes = {}
    for name, text in re.findall(r"^(?:cpu_\w+/)?([\w.]+)/?: (.*)", output, re.M):
        fields = [re.search(rf"{field}: (\w+)", text) for field in (r"\btype", r"\bconfig", "config1 }")]
        codes.setdefault(name, set()).add(tuple(int(field[1], 0) if field else 0 for field in fields))
    del codes["cs"]
    return codes


class NamesCase(X86Case):
    def setUp(self):
        super().setUp()
        self.payload = self.folder / "payload"
        self.payload.mkdir()
        shutil.copy(BUILD / "obj/tests/drivers/list_encodings", self.payload)

    def every_name_has_perf_s_code(self, count, *better):
        """`better` are the names whose codes pfmtop has from later lists of Intel than perf 6.1 has."""
        names, theirs, ours = yield [f"{LIST_NAMES}; cat /tmp/names", PERF_S_CODES, "./list_encodings </tmp/names"]
        theirs, ours = parse_attributes(theirs), parse_encodings(ours)
        self.assertEqual((count, set(names.split()), set(names.split())), (len(ours), set(ours), set(theirs)))
        self.assertEqual({}, {name: remark for name, (_, _, remark) in ours.items() if remark})
        # libpfm4 names the fixed counter of instructions, where perf leaves the choice to the kernel.
        different = {name: (codes, theirs[name]) for name, (codes, _, _) in ours.items()
                     if codes != theirs[name] and (codes, theirs[name]) != ({(4, 0x100, 0)}, {(4, 0xc0, 0)})}
        self.assertEqual(sorted(better), sorted(different), different)

    def an_older_zen_s_names_are_never_counted_silently(self):
        """perf 6.1 gives Zen 4 the list of Zen 3."""
        theirs, ours, of_libpfm = yield [f"{LIST_NAMES}; {PERF_S_CODES}",
                                         "sed 'p; s/^/perf-list::/' /tmp/names | ./list_encodings",
                                         "./encode_events </tmp/names"]
        theirs, ours = parse_attributes(theirs), parse_encodings(ours)
        self.assertEqual(theirs, {name: ours[f"perf-list::{name}"][0] for name in theirs})
        for name, (codes, _, remark) in ours.items():
            self.assertIn(codes, (set(), theirs[name.split("::")[-1]]), name)
            self.assertEqual(name not in of_libpfm.split(), "older Zen" in remark, name)
        counted = {name for name, (codes, _, _) in ours.items() if codes}
        self.assertLessEqual({"ex_ret_instr", "ls_dispatch.ld_dispatch", "l2_cache_req_stat.ic_fill_miss"}, counted)
        # AMD's list for Zen 4 lacks these, or has another unit mask for them.
        self.assertFalse({"ls_dc_accesses", "ls_mab_alloc.loads", "ic_fw32", "fp_ret_sse_avx_ops.all"} & counted)
