"""The arguments and results of tests/workloads/arguments.c, for the tests on this machine and in the guest."""
import re


class Address:
    """Equals any pointer but null, and so no string."""

    def __eq__(self, other):
        return bool(re.fullmatch(r"0x[0-9a-f]{5,}", str(other)))


PLANTED = {
    "integers": ({"tiny": -3, "small": 65535, "negative": -5, "huge": str(2 ** 64 - 1), "flag": True, "colour": "RED",
                  "seventh": 7, "eighth": -8, "ninth": 9, "tenth": -2 ** 63}, -2 ** 53 - 1),
    "floats": ({"a": 0.5, "first": 1, "b": 1.5, "second": 2, "c": 3, "d": 4, "e": 5, "f": 6, "g": 7, "h": 8,
                "spilled": "0.30000000000000004"}, 38.3),
    "structs": ({"point": {"x": 1, "y": -2}, "flags": {"low": 5, "signed_bits": -9, "corner": {"x": 3, "y": 4}},
                 "reals": {"a": 1, "b": 2, "c": 3}, "large": {"first": 6, "second": 7, "third": 8}, "after": 9},
                {"left": 11, "right": -12}),
    "shifted": ({"a": 1, "mixed": {"weight": 2.5, "count": 2}, "c": 3, "d": 4, "pair": {"left": 21, "right": 22},
                 "last": 5}, {"first": 8, "second": 45, "third": 5}),
    "strings": ({"constant": 'a "literal"', "local": "on the stack", "heap": Address(), "data": Address(),
                 "null": "0x0"}, "=returned"),
    "reassigned": ({"count": 1, "limit": 2, "unused": 3}, 101),
    "rewritten": ({"unused": 31, "constant": 32, "pair": Address(), "kept": 33}, 34),
    "undecoded": ({"wide": 1.5, "after": 41}, None),
}
# What no compiler's code shows: floating-point registers, and a result in memory.
NEVER_KNOWN = {*(f"floats.{name}" for name in (*"abcdefgh", "result")), *(f"structs.reals.{name}" for name in "abc"),
               "shifted.mixed.weight", "shifted.result", "undecoded.wide"}


def unknown_values(records, planted):
    """The names of the values that are unknown. All the others must be the planted ones."""
    unknown = set()

    def compare(name, expected, actual):
        if actual is None and expected is not None:
            unknown.add(name)
        elif isinstance(expected, dict):
            assert list(expected) == list(actual), f"{name} is {actual}"
            for member in expected:
                compare(f"{name}.{member}", expected[member], actual[member])
        else:
            assert expected == actual, f"{name} is {actual!r}, not {expected!r}"

    for function, (arguments, result) in planted.items():
        call = records.one("call", function=function)
        compare(function, {**arguments, "result": result}, {**call["args"], "result": call["result"]})
    return unknown
