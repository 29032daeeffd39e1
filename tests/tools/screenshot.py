"""tmux capture-pane -p -e | screenshot.py dark|light: prints the terminal as an SVG picture."""
import html
import re
import sys
from collections.abc import Iterator

CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 17, 10
# xterm's colours on black, and on white. The text's and the background's come first.
THEMES = {"dark": {39: "#e5e5e5", 49: "#000000", 31: "#cd0000", 32: "#00cd00", 35: "#cd00cd", 36: "#00cdcd"},
          "light": {39: "#000000", 49: "#ffffff", 31: "#cd0000", 32: "#00cd00", 35: "#cd00cd", 36: "#00cdcd"}}
BOLD, DIM, UNDERLINE, REVERSE = 1, 2, 4, 7


def runs(capture: str) -> Iterator[tuple[int, int, str, frozenset[int]]]:
    """Row, column, text and the codes in force, which carry on from line to line."""
    codes: set[int] = set()
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for style, text in re.findall(r"(?:\x1b\[([\d;]*)m|^)([^\x1b]*)", "\x1b[99m" + line):
            for code in map(int, (style or "0").split(";")):
                codes = set() if code == 0 else {old for old in codes if not 30 <= code <= 39 or old < 30} | {code}
            yield row, column, text, frozenset(codes - {49, 99})
            column += len(text)


def draw(capture: str, theme: dict[int, str]) -> str:
    shapes = []
    for row, column, text, codes in runs(capture):
        x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
        ink = theme[max(codes | {0}) if max(codes | {0}) >= 30 else 39]
        if REVERSE in codes and text:
            shapes.append(f'<rect x="{x:g}" y="{y}" width="{len(text) * CELL_WIDTH:g}" height="{CELL_HEIGHT}" '
                          f'fill="{ink}"/>')
            ink = theme[49]
        style = (' font-weight="bold"' * (BOLD in codes) + ' opacity=".6"' * (DIM in codes)
                 + ' text-decoration="underline"' * (UNDERLINE in codes))
        shapes += [f'<text x="{x + word.start() * CELL_WIDTH:g}" y="{y + 13}" fill="{ink}"{style} '
                   f'textLength="{len(word[0]) * CELL_WIDTH:g}">{html.escape(word[0])}</text>'
                   for word in re.finditer(r"\S+", text)]
    width = 2 * MARGIN + CELL_WIDTH * max(column + len(text) for _, column, text, _ in runs(capture))
    height = 2 * MARGIN + CELL_HEIGHT * len(capture.splitlines())
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height}" font-size="14" '
                      'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">',
                      f'<rect width="100%" height="100%" fill="{theme[49]}"/>', *shapes, "</svg>"])


if __name__ == "__main__":
    print(draw(sys.stdin.read(), THEMES[sys.argv[1]]))
