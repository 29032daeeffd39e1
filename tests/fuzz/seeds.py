"""seeds.py TARGET FOLDER: prepares the folder that a fuzz target runs in, with its first inputs in FOLDER/seeds."""
import contextlib
import shutil
import sqlite3
import struct
import sys
import zlib
from pathlib import Path

from runtime_seeds import go_table, hotspot, jitdump

SAMPLE = Path(__file__).resolve().parents[1] / "recordings/format-1.db"


def events():
    return ["cycles,instructions:u,cs as Switches", "{cycles,L1-dcache-load-misses}:k,{cycles,r01c2:ppp}",
            "cpu/event=0x3c,umask=1,edge,name=mine/u", "cpu_core/loads,ldlat=30,period=9/P,power/energy/,energy",
            "cpu/future=1/,cpu/config1=0xffffffffffffffff,r12/,cpu/cycles/,cs/name=x/,none/x/",
            "mem:0x601040/8:rw,mem:12:x:u", "PAPI_TOT_CYC,PAPI_L1_TCM,PAPI_FP_OPS", "sched:sched_switch,no:such",
            "skl::INST_RETIRED:ANY_P:c=1:i,perf::PERF_COUNT_SW_CPU_CLOCK:u=0:k=0", "LLC-loads:GHID,task-clock:h",
            "é\x1b[2J as \u202etitle", ",".join(f"r{n}" for n in range(40)), "{a,{b}}", "x" * 160,
            "{a}" + "x" * 900]


def event_lists():
    return ["cache:\n  a.b\n       [A [b]\n        three. Unit: uncore_cha]\n        uncore_cha_0/event=1,umask=2/\n"
            "  c\n       [\x1b]\n        default_core/event=0xb7,period=9,\n        offcore_rsp=0x3f00000001/\n",
            "perf_event_attr:\n  type  4\n  config  0x1b7\n  { bp_addr, config1 }  0x3f00000001\n---\n",
            '{"Events": [{"EventName": "A.B", "EventCode": "0xB7, 0xBB", "UMaskExt": 3, "MSRIndex": "0x1a6", '
            '"MSRValue": "0x1", "Unit": "a,b", "Filter": "Filter1", "FILTER_VALUE": "4", "Invert": true}]}',
            '[{"EventName": "INST_RETIRED.ANY", "Counter": "Fixed"}, {"ArchStdEvent": "inst_retired.any"}, 1]']


def formula():
    return ["ipc as IPC=instructions / cycles", "x=-(1.5e3 + cs) * {msr/tsc/} - 2 / interval", "x=1e308 * 10 / 0",
            "x=min(a, max(b, 0x10, .5), 4k-x) / (a:u - a)", "x=sqrt(2)", "x={ a", "x=" + "(" * 250 + "1" + ")" * 250,
            "x=" + "-" * 510 + "1", "x=" + "+".join(f"e{n}" for n in range(33)), "x=" + "1+" * 255 + "1",
            "x=" + "1+(" * 127 + "1" + ")" * 127, "é=\ta\n/\x1b"]


def config():
    return ["[defaults]\nset = mine\ninterval = 500ms\nsort = x\nmode = totals\nthreads = yes\nwithout = cs\n"
            "[set mine]\ndescription = 'Mine' # a comment\nevents = cs, {faults, cycles}:u,\n"
            "metric x as X = faults / cs\nhelp x = \"Faults; for each switch\"\n",
            "\ufeff[Defaults]\r\n  Events: cs\r\nhide_idle\u00a0= on\r[saved]\rset = gone\rwithout = cs\r"
            "metric y = 2 * (cs\r",
            "[saved]\nset = gone\nreverse = 1\nevents = faults\nwithout = ipc\nmetric y = cs\n",
            "[set overview]\nevents = cs\n[set OVERVIEW]\nevents = faults\n[other] x\n", "key = value\n",
            "[defaults]\nevents = " + "cs," * 70,
            "[profile]\nevent = faults:u\nperiod = 1e3\nstacks = fp\nbuffer = 64K\nby = line\nsort = total\n"
            "own = yes\ninlined = no\nfrequency = 4kHz\n",
            "[set a]\nmetric x = y / { y }\nmetric y = x + z\n[defaults]\nset = a\nmetric z = x * x\nmetric w = z\n"
            "[saved]\nset = io\nwithout = z\n",
            "[set a\x1b]\nevents = cs\nevents = faults\n"]


def quantity():
    return ["0.5", "500ms", "10 min", "1e6", "4kHz", "2.5%", "64KiB", "1G", "0,2-5, 8191", "87600h", "1e15", "65534",
            "14:02", "02:30:11", "2026-10-25 02:30", "2026-12-26T14:02:11", "-1m", "+30s", "start", "END",
            "1798282219.5", "nan", "0x10", "9" * 900, "1e-323", "-18446744073709551615"]


def pack():
    def section(number, *rows):
        return bytes([number, len(b"".join(rows))]) + b"".join(rows)

    whole, half, tenth, null = b"\x28", b"\1" + struct.pack("<f", 0.5), b"\2" + struct.pack("<d", 0.1), b"\3"
    return [b"\1", b"\1" + section(0, b"\x07\x54" + whole + b"name\0", b"\0", b"\x12" + half + tenth),
            b"\1" + section(3, b"\x26" + null + b"a\0b\0") + section(15, b"\x08" + b"\xff" * 9 + b"\1"),
            b"\2" + section(0), b"\1" + section(16, b"\0"), b"\1" + section(1, b"\x04unended")]


def perf_map():
    return [b"1000 100 first\n0x1080 10 JS:*inner; loop\r\n\t10f0\t20\tlast \n2000 10 unfinished",
            b"ffffffffffffffff ff wraps\n1 \n5 0 empty\n7 100000000 huge\n-1 1 negative\n9 1 a\0b\x1b\n",
            b"10 10 long\1name\n20 10 " + b"n" * 1100 + b"\n", b"10 10 too long\1\0011 2 its tail\n30 1 next\n"]


def names():
    return ["a::B<int, c<d> >::f[abi:cxx11](char const*, long) const [clone .isra.0]\n"
            "int B<int>::f(const char *s, long)",
            "operator<< <int>(std::ostream&)\nlibc:operator<<", "f()::{lambda(int)#1}::operator()(int)\noperator()",
            "m::<impl t::T for &[u8]>::f::<i32>\n<[u8] as T>::f::h0123456789abcdef", "<" * 500 + "\n" + "a<" * 500,
            "a/b%2ev2.(*L[go.shape.int_0]).P.abi0\nfunc (l *L[int]) P()", "a." * 99 + "a\na", "f@@V_1\nf@plt",
            b"\x62\xf2\x76\x49\x26\xe1\xc4\xe3\x7d\x0f\x04\x25\0\0\0\0\1\x66\x48\x0f\x3a" + b"\x2e" * 16]


def python():
    return [bytes([version]) + edits for version in range(4) for edits in (b"", struct.pack("<4H", 21, 84, 150, 5))]


def records():
    def record(kind, misc, *words, text=b""):
        body = struct.pack(f"{len(words)}Q", *(word % 2**64 for word in words)) + text
        return struct.pack("IHH", kind, misc, 8 + len(body)) + body

    def ring(sample_type, *contents):
        return struct.pack("<IB", sample_type, 5) + b"".join(contents)
    task, kernel, user, guest = 7 << 32 | 7, -128, -512, -2048
    identity = struct.pack("2Q", task, 99)
    address, chain, period, registers, stack, weight, source = (1 << bit for bit in (3, 5, 8, 12, 13, 14, 15))
    return [ring(chain | period, record(9, 1, 0x400, task, 99, 1000, 7, kernel, 1, 2, user, 3, guest, 4)),
            ring(chain, record(9, 1, 0x400, task, 99, 6, user, 1, 2, 3, user, 4)),
            ring(registers | stack, record(9, 2, 0x400, task, 99, 2, *range(17), 16, 1, 2, 12),
                 record(9, 2, 0x400, task, 99, 0, 16, 1, 2, 12)),
            ring(0, record(9, 2, 1, 99, 3, 50, 50, 50, 1, 0, 2, 0x700, 0), record(2, 0, 1, 5),
                 record(9, 2, 2, 99, 3, 70, 60, 60, 4, 3, 2, 0x700, 0), record(9, 2, 1, 99, 2, 70, 70, 70, 1000),
                 record(9, 2, 1, 99, 3, 50, 50, 50, 1, 0, 0), record(1, 2, task, 0x400, 0x100, 0), record(1, 2)),
            ring(address | weight | source, record(9, 2, 0x400, task, 99, 0x600, 30, 0x142)),
            ring(0, record(10, 2, task, 0x400, 0x100, 0, 8, 12, 0, 5, text=b"/bin/sh\0" + identity),
                 record(3, 1 << 13, task, text=b"unending" + identity), record(7, 0, task, task, 99, task, 99),
                 record(4, 0, task, task, 99, task, 99), record(14, 1 << 13, task, 99), record(2, 0, 1, 50))]


def debug_data():
    def line_program(version, start):
        header = bytes([1] * (version >= 4) + [1, 1, 251, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0])
        body = (struct.pack("<H", version) + b"\10\0" * (version == 5) + struct.pack("<I", len(header)) + header
                + b"\0\11\2" + struct.pack("<q", start) + b"\3\x85\1\11\2\0\x20\0\11\2" + bytes([9] + [0] * 7)
                + b"\0\1\1")
        return struct.pack("<I", len(body)) + body

    def package(version):
        return struct.pack("<4I2Q2I3I3I3I", version, 3, 1, 2, 0, 7, 0, 1, 1, 3, 6, 0, 8, 40, 16, 4, 16)

    def elf(machine, stub):
        def packed(kind, content):
            return struct.pack("<IIQQ", kind, 0, 5, 1) + content
        sections = [(".plt", 1, 0, stub), (".dynsym", 11, 0, bytes(24) + struct.pack("<I20x", 1)),
                    (".rela.plt", 4, 0, struct.pack("<3Q", 0x1010, 1 << 32 | 7, 0)),
                    (".debug_sup", 1, 0, b"\5\0\1\0\2ab"),
                    (".debug_str", 1, 0x800, packed(1, zlib.compress(b"name\0"))),
                    (".debug_info", 1, 0x800, packed(2, b"\x28\xb5\x2f\xfd\x20\5\x29\0\0hello"))]
        names = b"\0" + b"".join(name.encode() + b"\0" for name, *_ in sections)
        body, headers = b"", bytes(64)
        for name, kind, flags, content in [*sections, ("", 3, 0, names)]:
            headers += struct.pack("<2I4Q2I2Q", names.index(name.encode()), kind, flags, 0x1000, 64 + len(body),
                                   len(content), 2 if kind == 4 else 7, 0, 1, 0)
            body += content + bytes(-len(content) % 8)
        return struct.pack("<16s2HI3QI6H", b"\x7fELF\2\1\1", 3, machine, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, 8,
                           7) + body + headers
    return [b"\0" + line_program(5, 0) + line_program(3, 0x1000) + line_program(4, -1), b"\1" + package(2),
            b"\1" + package(5), b"\2_ZN3BoxIJ" + b"5Thing" * 200 + b"EE6crunchEv@plt",
            b"\2<A<B, (c)->d> as T>::operator<<(first, std::pair<second, third>, (anonymous namespace)::X)",
            b"\3" + elf(62, b"\xf3\x0f\x1e\xfa\xff\x25\6\0\0\0" + bytes(6) + b"\xff\x25\0\0\0\0\x66\x90"),
            b"\3" + elf(183, struct.pack("<4I", 0xd503245f, 0x90000010, 0xf9400a11, 0xd61f0220)),
            b"\4" + struct.pack("<IHBBI", 19, 5, 1, 8, 12) + b"\1\x1d\0\x31\x1c\x58\x21\1\0\0\0"]


class Editor:
    """Writes the inputs that targets/replay.c and recording_edits.c read."""
    SET, SET_ALL, COPY, DELETE = range(4)
    TASKS, PROFILE, CALLS, REPORT_COUNT = 0, 2, 4, 16  # In JSON; the next of each is in text.

    def __init__(self):
        with contextlib.closing(sqlite3.connect(f"{SAMPLE.as_uri()}?immutable=1", uri=True)) as database:
            names = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid").fetchall()
            self.columns = {name: [row[1] for row in database.execute(f"PRAGMA table_info({name})")] for name, in names}

    def edit(self, cell, value, row=0, action=SET_ALL):
        table, column = cell.split(".")
        if isinstance(value, bytes):
            value = bytes([4, len(value)]) + value
        elif isinstance(value, float):
            value = struct.pack("<Bd", 3, value)
        else:
            value = bytes([0, value]) if 0 <= value < 256 else struct.pack("<Bq", 2, value)
        return bytes([list(self.columns).index(table), row, self.columns[table].index(column), action]) + value

    @staticmethod
    def run(report, *edits, part=0, jumps=(0, 0, 0)):
        return bytes([report, part, *jumps]) + b"".join(edits)


def replay():
    editor = Editor()
    edit, run, tasks, profile, calls = editor.edit, editor.run, editor.TASKS, editor.PROFILE, editor.CALLS
    escape = b"\x1b[2J\xff\n\"x"
    return [*(run(report, part=report % 6) for report in range(editor.REPORT_COUNT)),
            run(tasks, edit("counts.count", 1e20), edit("states.life", 1, 5, editor.SET), jumps=(15, 2, 9)),
            run(tasks + 1, edit("tasks.name", escape), edit("events.unit", escape), edit("run.host", escape)),
            run(tasks, edit("totals.quality", 2), edit("totals.coverage", 500), edit("events.scale", 0.5), part=1),
            run(tasks + 1, edit("metrics.formula", b"cs / 0"), edit("states.task", 9, 3, editor.COPY)),
            run(profile, edit("frames.host", 1, 9, editor.SET), edit("gains.weight", 1e15), part=2, jumps=(19, 12, 1)),
            run(profile + 1, edit("symbols.name", escape, 3, editor.SET), edit("code.text", escape)),
            run(profile + 1, edit("profiles.with_data", 1), edit("stacks.datum", 2), edit("profile_steps.lost", 99)),
            run(profile, edit("profiles.id", 2, 0, editor.COPY), edit("entries.request", 2, 18, editor.SET)),
            run(calls, edit("calls.wall_ns", 2**62), edit("kept_calls.place", 0, 7, editor.DELETE), jumps=(15, 13, 0)),
            run(calls + 1, edit("call_totals.lost", 5), edit("triggers.period", 9), edit("functions.name", escape)),
            run(tasks, edit("run.time", 9e29)), run(profile + 1, edit("profile_steps.time", -9e29)),
            run(calls + 1, edit("calls.time", 9e29)), run(profile + 1, edit("symbols.kind", b"datum"), part=2)]


TARGETS = {target.__name__: target for target in (events, formula, config, quantity, perf_map, jitdump, go_table,
                                                  hotspot, python, records, replay, pack, names, debug_data,
                                                  event_lists)}


def prepare(target: str, folder: Path) -> list[Path]:
    """Returns the seeds."""
    for name in "seeds", "tmp":
        (folder / name).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(SAMPLE, folder / "sample.db")
    with contextlib.closing(sqlite3.connect(folder / "sample.db")) as database:  # Parsing them only takes time.
        database.executescript("PRAGMA synchronous = OFF; DROP VIEW figures; DROP VIEW samples; DROP VIEW call_figures")
    seeds = {folder / f"seeds/{number:02}": seed for number, seed in enumerate(TARGETS[target]())}
    for path, seed in seeds.items():
        path.write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    return list(seeds)


if __name__ == "__main__":
    prepare(sys.argv[1], Path(sys.argv[2]))
