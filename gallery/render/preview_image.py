"""A problem's preview image: its prompt, and each arm's verdict."""

import io
from collections.abc import Mapping, Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from gallery.model.samples import SampleRow
from gallery.render.site import Site
from gallery.render.theme_files import BUILT_IN
from gallery.render.views import judges_of, tally

Font = ImageFont.FreeTypeFont

WIDTH, HEIGHT, MARGIN = 1200, 630, 72
_PAPER, _INK, _MUTED, _RULE = "#fcfbf8", "#1e2126", "#5c616a", "#dedad1"
_ARMS = ("#2b5cad", "#a8500a", "#7646b0", "#0c7078", "#a8347a", "#62690f", "#4a5a70", "#80553a")
_VERDICTS = {"correct": "#1c6e3d", "incorrect": "#b3261e"}
_MOST_ARMS = 6
# The site's own font comes first, so that most cards are the same on every machine.
_FONTS = (
    str(BUILT_IN / "static" / "fonts" / "math.woff2"),
    *("NotoSerif-Regular.ttf", "DejaVuSerif.ttf", "NotoSerifCJK-Regular.ttc"),
    *("NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "msyh.ttc", "malgun.ttf"),
)


def draw_preview(
    site: Site, heading: str, prompt: str, rows: Mapping[str, Sequence[SampleRow]]
) -> bytes:
    image = Image.new("RGB", (WIDTH, HEIGHT), _PAPER)
    pen = ImageDraw.Draw(image)
    span = WIDTH - 2 * MARGIN
    arms = list(rows)[:_MOST_ARMS]
    across = min(len(arms), 3)
    top = HEIGHT - 44 - 104 * -(-len(arms) // across)

    _write(pen, (MARGIN, 56), f"{heading}  ·  {site.title}", 30, _MUTED, span)
    size = 54 if len(prompt) < 110 and len(arms) <= 3 else 42
    lines = (top - 150) // int(size * 1.3)
    _write(pen, (MARGIN, 124), prompt or heading, size, _INK, span, lines)

    pen.line([(MARGIN, top - 16), (WIDTH - MARGIN, top - 16)], _RULE, 2)
    for index, arm in enumerate(arms):
        x, y = MARGIN + index % across * span // across, top + 12 + index // across * 104
        colour = _ARMS[int(site.arms[arm].colour.removeprefix("arm-")) - 1]
        verdicts = {row.verdict for row in rows[arm]}
        ink = _VERDICTS.get(verdicts.pop(), _INK) if len(verdicts) == 1 else _INK
        pen.rectangle([(x, y), (x + 6, y + 76)], colour)
        room = span // across - 44
        _write(pen, (x + 24, y), site.arms[arm].label, 30, colour, room)
        _write(pen, (x + 24, y + 40), tally(site, rows[arm]).capitalize(), 36, ink, room)
        if judges := judges_of(rows[arm]):
            _write(pen, (x + 24, y + 80), judges, 18, _MUTED, room)
    if len(rows) > len(arms):
        _write(pen, (MARGIN, HEIGHT - 40), f"and {len(rows) - len(arms)} more", 24, _MUTED, span)

    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def _write(
    pen: ImageDraw.ImageDraw,
    corner: tuple[int, int],
    text: str,
    size: int,
    colour: str,
    width: int,
    most_lines: int = 1,
) -> None:
    text = text[:400].encode("utf-8", "replace").decode()
    font = _font(_best_font(text), size)
    for index, line in enumerate(_wrap(text, font, width, most_lines)):
        baseline = corner[1] + size * (0.8 + 1.3 * index)
        pen.text((corner[0], baseline), line, colour, font, anchor="ls")


def _wrap(text: str, font: Font, width: int, most_lines: int) -> list[str]:
    lines: list[str] = []
    while text and len(lines) < most_lines:
        used, end = font.size, 0
        while end < len(text) and used + (advance := _advance(font, text[end])) <= width:
            used, end = used + advance, end + 1
        if end < len(text):
            end = text.rfind(" ", end // 2, end + 1) + 1 or max(end, 1)
        lines.append(text[:end].rstrip())
        text = text[end:]
    return [*lines[:-1], lines[-1] + "…"] if text else lines


@cache
def _advance(font: Font, character: str) -> float:
    return font.getlength(character)


@cache
def _font(name: str, size: int) -> Font:
    return ImageFont.truetype(name, size, layout_engine=ImageFont.Layout.BASIC)


def _best_font(text: str) -> str:
    def gaps(name: str) -> int:
        return sum(not _has_glyph(name, character) for character in set(text))

    return min(_FONTS, key=gaps) if gaps(_FONTS[0]) else _FONTS[0]


@cache
def _has_glyph(name: str, character: str) -> bool:
    try:
        font = _font(name, 24)
    except OSError:
        return False
    return character == " " or bytes(font.getmask(character)) != bytes(font.getmask("\U0010ffff"))
