"""pfmtop --help | manual.py PAGE: rewrites the man page's lists of options and keys."""
import re
import sys
from pathlib import Path


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def updated(page: str, help_text: str) -> str:
    for title in ("Options", "Keys"):
        lines = help_text.split(f"\n{title}:\n")[1].split("\n\n")[0].splitlines()
        entries = (re.split(r" {2,}", line.strip()) for line in lines)
        body = "".join(f".TP\n.B {roff(term)}\n{roff(meaning)}\n" for term, meaning in entries)
        begin, end = f'.\\" {title}, written by make man\n', f'.\\" End of {title}\n'
        page = page[:page.index(begin)] + begin + body + page[page.index(end):]
    return page


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(updated(path.read_text(), sys.stdin.read()))
