"""Programs from conda-forge, for the checks that are not part of `make check`. They need micromamba and a network."""
import shutil
import subprocess
from pathlib import Path


def install(folder: Path, *packages: str) -> Path | None:
    """Returns the folder of their programs, or None without micromamba."""
    if not (folder / "bin").exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", *packages], check=True,
                       stdout=subprocess.DEVNULL)
    return folder / "bin" if (folder / "bin").exists() else None
