"""pfmtop --help | manual.py PAGE: rewrites the man page's lists of commands, options and keys."""
import re
import sys
from pathlib import Path


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def sections(help_text: str, kind: str) -> list[tuple[str, list[list[str]]]]:
    """Each heading that starts with `kind`, with its entries as pairs of a term and a description."""
    unwrapped = re.sub(r"\n {8,}", " ", help_text)
    return [(heading, [re.split(r" {2,}", line.strip(), maxsplit=1) for line in body.splitlines()])
            for heading, body in re.findall(rf"^({kind}.*):\n((?:  .*\n)+)", unwrapped, re.M)]


def updated(page: str, help_text: str) -> str:
    for kind in ("Usage", "Options", "Keys"):
        body = ""
        for heading, entries in sections(help_text, kind):
            body += f".SS {heading}\n" * (heading != kind)
            body += "".join(f".TP\n.B {roff(term)}\n{roff(meaning)}\n" for term, meaning in entries)
        begin, end = f'.\\" {kind}, written by make man\n', f'.\\" End of {kind}\n'
        page = page[:page.index(begin)] + begin + body + page[page.index(end):]
    return page


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(updated(path.read_text(), sys.stdin.read()))
