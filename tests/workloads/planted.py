"""planted.py SCENE...: Python code with known answers. It prints "ready", and runs until its input ends."""
import ctypes
import os
import random
import sys
import threading
import time
import zlib

DATA = random.Random(1).randbytes(30_000)
libc = ctypes.CDLL(None)
M_TRIM_THRESHOLD = -1
# Otherwise zlib's memory may go back to the kernel after each call, which can take a third of the time.
libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)


def spin(rounds):
    total = 0
    for i in range(rounds):
        total += i * i  # The hot line.
    return total


def sixty(rounds):
    spin(6 * rounds)


def thirty(rounds):
    spin(3 * rounds)


def ten(rounds):
    spin(rounds)


def shares(rounds):
    """The callers differ in nothing that a sample records."""
    while True:
        sixty(rounds)
        thirty(rounds)
        ten(rounds)


def short_calls():
    shares(250)


def long_calls():
    shares(100_000)


def squeeze():
    zlib.compress(DATA)  # It releases the interpreter lock.


def compare(first, second):
    spin(100)
    return first[0] - second[0]


def sort_in_c():
    numbers = (ctypes.c_int * 16)(*range(16))
    pointer = ctypes.POINTER(ctypes.c_int)
    libc.qsort(numbers, len(numbers), 4, ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(compare))


def produce():
    for _ in range(30):
        yield spin(100)


class Größe:
    def __init__(self):
        sum(produce())


def mixed():
    """Each part is over long before its sample is read."""
    while True:
        squeeze()
        sort_in_c()
        Größe()


def squeezer():
    while True:
        squeeze()


def library():
    """Like a real program, it has hundreds of functions, most of them brief and rare."""
    import ast
    import copy
    import difflib
    import fractions
    import io
    import pprint
    import tokenize
    with open(copy.__file__) as file:
        text = file.read()
    while True:
        ast.unparse(ast.parse(text))
        list(difflib.ndiff(text.splitlines()[:60], text.replace("a", "b").splitlines()[:25]))
        list(tokenize.generate_tokens(io.StringIO(text).readline))
        pprint.pformat(copy.deepcopy([{"key": list(range(30))} for _ in range(30)]))
        sum(fractions.Fraction(1, i) for i in range(1, 300))


def nap(seconds):
    time.sleep(seconds)  # The nap.


def short_nap():
    nap(0.002)


def long_nap():
    nap(0.006)


def napper():
    while True:
        short_nap()
        long_nap()


def await_event():
    threading.Event().wait()  # The wait for ever.


def await_in_callback():
    def stall(first, second):
        os.read(os.pipe()[0], 1)
    libc.qsort((ctypes.c_int * 2)(), 2, 4, ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(stall))


def play(scene):
    libc.prctl(15, scene.encode(), 0, 0, 0)  # PR_SET_NAME
    globals()[scene]()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        threading.Thread(target=play, args=(name,), daemon=True).start()
    print("ready", flush=True)
    os.read(0, 1)
    os._exit(0)
