"""tmux capture-pane -p -e -N | screenshot.py dark|light: prints the terminal as an SVG picture."""
import dataclasses
import html
import re
import sys
from collections.abc import Iterator

CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 10
# The text's colour, the background's, and the terminal's 16 colours, which are those of GNOME's Tango palette.
TANGO = ("#2e3436 #cc0000 #4e9a06 #c4a000 #3465a4 #75507b #06989a #d3d7cf "
         "#555753 #ef2929 #8ae234 #fce94f #729fcf #ad7fa8 #34e2e2 #eeeeec").split()
THEMES = {"dark": ("#d3d7cf", "#16181a"), "light": ("#2e3436", "#ffffff")}
BOLD, DIM, UNDERLINE, REVERSE = 1, 2, 4, 7
# Fonts leave gaps between block characters, so they are drawn: top, width and height, in eighths of a cell.
BLOCKS = ({glyph: (7 - i, 8, i + 1) for i, glyph in enumerate("▁▂▃▄▅▆▇█")} | {"▔": (0, 8, 1), "▀": (0, 8, 4)}
          | {glyph: (0, i + 1, 8) for i, glyph in enumerate("▏▎▍▌▋▊▉")})


@dataclasses.dataclass(frozen=True)
class Style:
    ink: str | None = None
    paper: str | None = None
    marks: frozenset[int] = frozenset()


def extended_colour(codes: Iterator[int]) -> str:
    """What follows the code 38 or 48: 2 and red, green and blue, or 5 and one of xterm's 256 colours."""
    if next(codes) == 2:
        return "#" + "".join(f"{next(codes):02x}" for _ in range(3))
    number = next(codes)
    if number < 16:
        return TANGO[number]
    steps = [(number - 16) // weight % 6 for weight in (36, 6, 1)]
    levels = [8 + 10 * (number - 232)] * 3 if number >= 232 else [step and 55 + 40 * step for step in steps]
    return "#" + bytes(levels).hex()


def restyle(style: Style, sequence: str) -> Style:
    codes = map(int, (sequence or "0").split(";"))
    for code in codes:
        if code < 30:
            style = dataclasses.replace(style, marks=style.marks | {code}) if code else Style()
            continue
        last = code % 10
        colour = None if last == 9 else extended_colour(codes) if last == 8 else TANGO[last + 8 * (code >= 90)]
        style = dataclasses.replace(style, **{"ink" if code // 10 in (3, 9) else "paper": colour})
    return style


def runs(capture: str) -> Iterator[tuple[int, int, str, Style]]:
    """Row, column, text and style. A style carries on from line to line."""
    style = Style()
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for position, part in enumerate(re.split(r"\x1b\[([\d;]*)m", line)):
            if position % 2:
                style = restyle(style, part)
            elif part:
                yield row, column, part, style
                column += len(part)


def draw_run(x: int, y: int, text: str, style: Style, theme: tuple[str, str]) -> Iterator[str]:
    ink, paper = style.ink or theme[0], style.paper or theme[1]
    if REVERSE in style.marks:
        ink, paper = paper, ink
    if paper != theme[1]:
        yield f'<rect x="{x}" y="{y}" width="{len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{paper}"/>'
    if UNDERLINE in style.marks:
        yield f'<rect x="{x}" y="{y + CELL_HEIGHT - 2}" width="{len(text) * CELL_WIDTH}" height="1" fill="{ink}"/>'
    paint = f'fill="{ink}"' + ' opacity=".6"' * (DIM in style.marks)
    font = ' font-weight="bold"' * (BOLD in style.marks)
    for word in re.finditer(r"[!-~]+|\S", text):
        left = x + word.start() * CELL_WIDTH
        if word[0] in BLOCKS:
            top, width, height = BLOCKS[word[0]]
            yield (f'<rect x="{left}" y="{y + top * CELL_HEIGHT / 8:g}" width="{width * CELL_WIDTH / 8:g}" '
                   f'height="{height * CELL_HEIGHT / 8:g}" {paint}/>')
        else:
            yield (f'<text x="{left}" y="{y + 14}" {paint}{font} textLength="{len(word[0]) * CELL_WIDTH}">'
                   f'{html.escape(word[0])}</text>')


def draw(capture: str, theme: tuple[str, str]) -> str:
    shapes = [shape for row, column, text, style in runs(capture)
              for shape in draw_run(MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, text, style, theme)]
    width = 2 * MARGIN + CELL_WIDTH * max(column + len(text) for _, column, text, _ in runs(capture))
    height = 2 * MARGIN + CELL_HEIGHT * len(capture.splitlines())
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="15" '
                      'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">',
                      f'<rect width="100%" height="100%" fill="{theme[1]}"/>', *shapes, "</svg>"])


if __name__ == "__main__":
    print(draw(sys.stdin.read(), THEMES[sys.argv[1]]))
