"""Code blocks, coloured by Pygments where the fence names a common language."""

from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from gallery.scan.characters import escape

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Lexers are slow, and worse than linear on some input. Past these limits code is left plain.
HIGHLIGHT_BUDGET = 20_000  # characters in one text
MAX_BLOCK = 8_000
MAX_LINE = 240

# Looking up any other name would load plug-ins and lexers that were never tried on looping text.
LANGUAGES = {
    "bash", "c", "c#", "c++", "cpp", "cs", "csharp", "css", "diff", "go", "golang", "haskell",
    "html", "java", "javascript", "js", "json", "julia", "kotlin", "latex", "lean", "lean4", "lua",
    "mathematica", "matlab", "php", "py", "python", "python3", "r", "ruby", "rust", "scala", "sh",
    "shell", "sql", "swift", "tex", "toml", "ts", "typescript", "xml", "yaml", "zsh",
}  # fmt: skip


def code_block_html(info: str, code: str, highlight: bool) -> str:
    """A block, under a label that holds all that followed the opening fence."""
    language = info.partition(" ")[0].lower()
    if highlight and language in LANGUAGES and _is_small(code):
        html = _highlight(language, code)
    else:
        html = escape(code)
    label = f'<p class="code-info">{escape(info)}</p>\n' if info else ""
    return f'<div class="code">{label}<pre><code>{html}</code></pre></div>'


def _is_small(code: str) -> bool:
    return len(code) <= MAX_BLOCK and max(map(len, code.split("\n"))) <= MAX_LINE


@lru_cache(maxsize=64)
def _highlight(language: str, code: str) -> str:
    from pygments.token import STANDARD_TYPES

    tokens = list(_lexer(language).get_tokens_unprocessed(code + "\n"))
    if "".join(token[2] for token in tokens) != code + "\n":
        return escape(code)
    tokens = [token for token in tokens if token[2]]
    tokens[-1] = (*tokens[-1][:2], tokens[-1][2][:-1])
    pieces = []
    for name, run in groupby(tokens, lambda token: STANDARD_TYPES.get(token[1], "")):
        text = escape("".join(token[2] for token in run))
        plain = name in ("", "w", "n", "p", "err")
        pieces.append(text if plain else f'<span class="{name}">{text}</span>')
    return "".join(pieces)


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, startinline=True)
