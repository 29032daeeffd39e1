"""Small but whole examples of what runtimes write: a Go binary, a jitdump, and the memory of a JVM."""
import struct

GO_1_18, GO_1_20 = 0xfffffff0, 0xfffffff1
GO_TEXT = 0x10000


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


class Image(bytearray):
    def put(self, data, alignment=8):
        """Appends bytes, and returns their address."""
        self += bytes(-len(self) % alignment)
        self += data
        return len(self) - len(data)

    def text(self, text):
        return self.put(text.encode() + b"\0", 1)


def go_values(*ranges):
    """A list of (value, length) in Go's form, for steps that fit a byte."""
    changes = [(value - before, length) for (value, length), (before, _) in zip(ranges, [(-1, 0), *ranges])]
    return bytes(byte for change, length in changes for byte in (2 * abs(change) - (change < 0), length)) + b"\0"


def go_binary(magic, is_relocated=False):
    """main.outer has 40 bytes, of which 16 to 24 are main.inner's. runtime.goexit follows."""
    table = Image(72)
    names = table.put(b"main.outer\0main.inner\0runtime.goexit\0")
    units, files, values = table.put(struct.pack("<2I", 0, 8)), table.put(b"/s/a.go\0/s/b.go\0"), table.put(b"\0")
    frames, file_numbers, lines, indexes = (table.put(go_values(*ranges), 1) - values for ranges in (
        [(0, 4), (24, 35), (0, 1)], [(0, 16), (1, 8), (0, 16)], [(10, 8), (11, 8), (30, 8), (12, 16)],
        [(-1, 16), (0, 8), (-1, 16)]))

    def record(entry, name, flags, lists=(), data=()):
        return (struct.pack("<9I", entry, name, 0, 0, frames, file_numbers, lines, len(lists), 0) +
                bytes(4 * (magic != GO_1_18)) + bytes([0, flags, 0, len(data)]) +
                struct.pack(f"<{len(lists) + len(data)}i", *lists, *data))
    outer = record(0, 0, 0, (0, 0, indexes), (-1, -1, -1, 0))
    functions = table.put(struct.pack("<6I", 0, 24, 64, 24 + len(outer), 128, 0) + outer + record(64, 22, 1))
    table[:72] = struct.pack("<I4B", magic, 0, 0, 1, 8) + words(2, 2, 0, names, units, files, values, functions)

    image = Image(64 + 56)
    start = image.put(table)
    tree = image.put(struct.pack("<5i", -1, 0, 11, 11, 8) if magic == GO_1_18 else struct.pack("<4i", 0, 11, 8, 29))
    module = {0: start, 1: start + names, 13: start + functions, 14: len(table) - functions, 20: GO_TEXT,
              21: GO_TEXT + 128, 22: GO_TEXT, 38 if magic == GO_1_18 else 40: tree}
    data = image.put(bytes(16) + words(*(0 if is_relocated else module.get(index, 0) for index in range(48))))
    relocations = image.put(b"".join(words(data + 16 + 8 * index, 8, value) for index, value in module.items()))
    titles = image.put(b"\0.noptrdata\0.go.buildinfo\0")
    sections = image.put(b"".join(
        struct.pack("<IIQQQQIIQQ", name, kind, 2, at, at, size, 0, 0, 1, 0) for name, kind, at, size in [
            (0, 0, 0, 0), (0, 3, titles, 26), (1, 1, data, 400), (12, 1, data, 16), (0, 4, relocations, 192)]))
    image[:120] = (b"\x7fELF\2\1\1" +
                   struct.pack("<9xHHIQQQIHHHHHH", 3, 62, 1, 0, 64, sections, 0, 64, 56, 1, 64, 5, 1) +
                   struct.pack("<IIQQQQQQ", 1, 5, 0, 0, 0, len(image), len(image), 8))
    return bytes(image)


def go_table():
    return [go_binary(GO_1_18), go_binary(GO_1_20), go_binary(GO_1_20, True), go_binary(0xfffffffa)]


def jitdump():
    def record(kind, time, body):
        return struct.pack("<IIQ", kind, 16 + len(body), time) + body

    def load(time, address, name):
        return record(0, time, words(1, address, address, 48, 0) + name + b"\0" + bytes(48))

    def lines(time, address, *entries):
        return record(2, time, words(address, len(entries)) + b"".join(
            struct.pack("<QII", at, line, 0) + path + b"\0" for at, line, path in entries))

    def dump(mark, *records):
        return struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, mark, 1, 0, 0) + b"".join(records)
    return [dump(0xdeadbeef, lines(10, 256, (320, 3, b"/a.js"), (336, 4, b"/b.js")),
                 load(10, 256, b"JS:*get size /my files/a.js:2:9"), load(20, 272, b"JS:^ node:fs:1:1"),
                 load(30, 512, b"Eval:~ [eval]:1:1"), load(30, 600, b"Builtin:Add")),
            dump(0, lines(10, 256, (270, 7, b"p/J.java"), (260, 6, b"\xff")), load(10, 256, b"long p.J.run(int)"),
                 record(1, 20, words(1, 0, 256, 512, 48, 0)), load(30, 256, b"Lp/J$$Lambda$1/0x00007f;run(I)J"),
                 record(4, 30, bytes(40)), record(3, 40, b""))]


HOTSPOT_FIELDS = {
    "GrowableArrayBase": {"_len": 0}, "GrowableArray<int>": {"_data": 8},
    "CodeHeap": {"_memory": 0, "_segmap": 16, "_log2_segment_size": 24},
    "VirtualSpace": {"_low": 0, "_high_boundary": 8},
    "CodeBlob": {"_name": 0, "_size": 8, "_frame_size": 12, "_frame_complete_offset": 16, "_code_offset": 20},
    "nmethod": {"_method": 24, "_metadata_offset": 32, "_scopes_data_offset": 36, "_scopes_pcs_offset": 40,
                "_dependencies_offset": 44},
    "PcDesc": {"_pc_offset": 0, "_scope_decode_offset": 4}, "Method": {"_constMethod": 0},
    "ConstMethod": {"_constants": 0, "_name_index": 8, "_code_size": 10, "_flags": 12},
    "ConstantPool": {"_pool_holder": 0, "_source_file_name_index": 8}, "Klass": {"_name": 0},
    "Symbol": {"_length": 0, "_body": 2}}
HOTSPOT_SIZES = {"HeapBlock": 8, "PcDesc": 8, "ConstMethod": 16, "ConstantPool": 16}


def hotspot():
    """One compiled method, which has inlined itself, and an interpreter that has called it."""
    image = Image(80)
    symbols = [image.put(struct.pack("<H", len(text)) + text) for text in (b"p/J", b"run", b"J.java")]
    pool = image.put(words(image.put(words(symbols[0])), 2, 0, *symbols[1:]))
    constant = image.put(struct.pack("<QHHI", pool, 1, 8, 1) + bytes(8) + bytes([0xff, 0, 20, 4 << 3 | 1, 0]))
    method = image.put(words(constant))
    names = [image.text(name) for name in ("nmethod", "Interpreter")]
    code = bytes.fromhex("55 4883ec10 e800000000 4883c410 5d 493ba740030000 0f8700000000 c3").ljust(32, b"\xcc")
    heap = image.put(words(0) + struct.pack("<Q4IQ4I", names[0], 120, 4, 5, 48, method, 80, 88, 96, 120) + code +
                     words(method) + bytes([0, 0, 1, 1, 1, 1, 5, 0]) + struct.pack("<6i", -1, 0, 10, 4, 29, 1), 64)
    image.put(words(0) + struct.pack("<Q4I", names[1], 56, 0, 0, 24) + bytes(32))
    heaps = image.put(words(image.put(words(heap, heap + 256, image.put(bytes([0, 1, 0, 0xff])), 6))))
    statics = [("CodeCache", "_heaps", image.put(words(image.put(words(1, heaps))))),
               ("Abstract_VM_Version", "_vm_major_version", image.put(words(17)))]
    rows = [(image.text(kind), image.text(field), 0, address) for kind, field, address in statics]
    for kind, fields in HOTSPOT_FIELDS.items():
        title = image.text(kind)
        rows += [(title, image.text(field), offset, 0) for field, offset in fields.items()]
    structs = image.put(b"".join(words(*row) for row in rows) + words(0))
    types = image.put(b"".join(words(image.text(kind), size) for kind, size in HOTSPOT_SIZES.items()) + words(0))
    image[:80] = words(structs, 32, 0, 16, 8, 24, types, 16, 0, 8)
    base = len(image) + 128
    stack = {0: heap + 66, 1: heap + 66, 2: base, 3: heap + 170, 8: constant + 20, 13: method, 15: base + 16,
             17: heap + 66}
    return [bytes(image) + words(*(stack.get(index, 0) for index in range(32)))]
