"""What a flight recorder costs, and how soon the replay of a large folder opens."""
import os
import shutil
import subprocess
import time
from contextlib import AbstractContextManager
from pathlib import Path

from bench_helpers import AS_NOBODY, cpu_ms, on_terminal, resident_mb, running

SECONDS = int(os.environ.get("SECONDS_EACH", 60))
HOUR = 3600


def written_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/io").read_text().split("write_bytes:")[1].split()[0])


def record(folder: Path, user: list[str], *options: object) -> AbstractContextManager[subprocess.Popen]:
    folder.mkdir()
    folder.chmod(0o777)
    return running(*user, "./pfmtop", "--record", folder, "--keep", "2G", *options)


def stored_bytes(folder: Path) -> int:
    """Just after a checkpoint, so that the log has nothing that the file lacks."""
    segment, = folder.glob("*.db")
    before = segment.stat().st_size
    while segment.stat().st_size == before:
        time.sleep(0.02)
    time.sleep(0.1)
    return segment.stat().st_size


def measure(title: str, user: list[str]) -> None:
    folder = Path("flight")
    with record(folder, user) as recorder:
        time.sleep(5)
        before = stored_bytes(folder), cpu_ms(recorder.pid), written_bytes(recorder.pid), time.monotonic()
        time.sleep(SECONDS)
        after = stored_bytes(folder), cpu_ms(recorder.pid), written_bytes(recorder.pid), time.monotonic()
        stored, cpu, written, seconds = (now - then for now, then in zip(after, before))
        hour_mb = (before[0] + stored / seconds * HOUR) / 1e6
        print(f"  {title:18} {cpu / seconds / 10:.2f}% of a CPU, {hour_mb:.1f} MB an hour, "
              f"{written / seconds / 1e3:.0f} KB/s written, {resident_mb(recorder.pid):.0f} MB resident", flush=True)
    shutil.rmtree(folder)


def open_large_folder(user: list[str], hours: int) -> None:
    """An hour's intervals are recorded in a few minutes, and that segment stands for every hour of the folder."""
    folder = Path("flight")
    with record(folder, user, "-d", "20ms", "-n", HOUR) as recorder:
        recorder.wait()
    segment, = folder.glob("*.db")
    for hour in range(1, hours):
        os.link(segment, folder / f"{segment.name[:-len('1-0.db')]}{hour + 1}-{hour * HOUR}.db")
    with on_terminal("./pfmtop", "replay", folder) as screen:
        print(f"{hours} segments of {segment.stat().st_size / 1e6:.1f} MB open in "
              f"{1000 * (screen.read(30, b'REPLAY') - screen.began):.0f} ms", flush=True)
    shutil.rmtree(folder)


def flight() -> None:
    with running(*AS_NOBODY, "./crowd", "idle", 200, 1, 5) as load:
        load.stdout.readline()
        print("200 processes, of which 40 wake ten times a second")
        measure("root", [])
        measure("an ordinary user", AS_NOBODY)
        with running("./hot", "sort", 10 ** 9):
            measure("and a busy one", [])
            open_large_folder([], 24 * 365)
