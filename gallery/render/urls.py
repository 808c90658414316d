"""Every address in a site, relative to its root. People link to these, so none may change."""

import hashlib
import re
import unicodedata
from functools import lru_cache

_OWN_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9]")


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    if _OWN_SLUG.fullmatch(name) and not _RESERVED_ON_WINDOWS.fullmatch(name):
        return name
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).lower()
    readable = "-".join(re.findall(r"[a-z0-9]+", plain))[:48].rstrip("-")
    exact = hashlib.sha256(name.encode("utf-8", "surrogatepass")).hexdigest()[:8]
    return f"{readable or 'id'}-{exact}"


def problem_page(problem: str) -> str:
    return f"p/{slug(problem)}.html"


def sample_page(problem: str, number: int, position: int) -> str:
    """An arm's first sample is on the problem's own page, whatever its number."""
    return f"p/{slug(problem)}/{number}.html" if position else problem_page(problem)


def step_page(problem: str, arm: str, number: int) -> str:
    """A sample of one step of a run. No slug has a dot, so this is never a `sample_page`."""
    return f"p/{slug(problem)}/{slug(arm)}.{number}.html"


def raw_file(problem: str, arm: str, number: int) -> str:
    return f"raw/{slug(problem)}/{slug(arm)}-{number}.txt"


def raw_reasoning_file(raw: str) -> str:
    """The file beside a `raw_file` for reasoning that came in a field of its own."""
    return f"{raw.removesuffix('.txt')}.reasoning.txt"


def raw_episode_file(raw: str) -> str:
    """The file beside a `raw_file` for every message of an episode."""
    return f"{raw.removesuffix('.txt')}.messages.txt"


def embed_page(problem: str) -> str:
    return f"embed/{slug(problem)}.html"


def preview_image_file(problem: str) -> str:
    return f"cards/{slug(problem)}.png"


def owner_of(path: str) -> str | None:
    """The slug of the problem that a file belongs to, or None for a site-wide one."""
    found = re.match(r"(?:p|raw|embed|cards)/([\w-]+)[./]", path)
    return found[1] if found else None


def root_of(page: str) -> str:
    """The way back from a page to the site's root."""
    return "../" * page.count("/")
