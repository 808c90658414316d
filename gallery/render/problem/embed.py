"""What a problem's compact page for an iframe shows."""

from collections.abc import Sequence

from markupsafe import Markup

from gallery.markup import to_html
from gallery.parse.trace import Trace
from gallery.render.problem.cast import voices
from gallery.render.problem.sample import SampleView
from gallery.render.problem.trace import turn_html
from gallery.render.problem.views import Column

_EXCERPT_CHARACTERS = 520


def embed_values(firsts: Sequence[SampleView], root: str, page: str) -> dict[str, object]:
    """The variables of embed.html, from each arm's first sample. `page` is the problem's own."""
    is_pair = len(firsts) <= 2
    cards = {view.arm: Markup(view.card(firsts[0], root, page).decode()) for view in firsts}
    return {
        "columns": [Column(arm, card, None) for arm, card in cards.items()],
        "openings": {view.arm.id: _opening(view.assessed.trace) for view in firsts if is_pair},
    }


def _opening(trace: Trace) -> Markup:
    """The first turns or paragraphs. Only a very long one is cut short."""
    colours, room, units = voices(trace), _EXCERPT_CHARACTERS, []
    for block in [block for block in trace.blocks if block.speaker] or trace.blocks:
        body = trace.text[slice(*block.body)]
        cut = body.find("\n\n", room // 2, room * 2)
        if cut < 0 and len(body) > room * 2:
            cut = body.rfind(". ", 0, room * 2) + 1 or room * 2
        shown = body if cut < 0 else f"{body[:cut]} …"
        if block.speaker is not None:
            units.append(turn_html(trace, block, colours, shown))
        else:
            units.append(f'<div class="unit" data-part="{block.part}">{to_html(shown)}</div>')
        room -= len(shown) + 40
        if cut >= 0 or room < 120:
            break
    return Markup("".join(units))
