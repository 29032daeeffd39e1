"""Debian's builds of other programs, unpacked and not installed: installing them would start services."""
import fcntl
import subprocess
from pathlib import Path


def unpack(folder: Path, packages: list[str]) -> Path:
    """Returns the root of their files. Those that Debian's tools cannot get are left out."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for package in packages:
            if not (folder / f"{package}.unpacked").exists():
                subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, stderr=subprocess.DEVNULL)
            for archive in folder.glob("*.deb"):
                subprocess.run(["dpkg", "-x", archive, folder / "root"], check=True)
                archive.unlink()
                (folder / f"{package}.unpacked").touch()
    return folder / "root"
