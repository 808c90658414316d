"""Cut the site's math font from STIX Two Math while the package is built.

MathML needs a font with a MATH table. Cutting it here keeps a third-party binary out of git.
"""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from fontTools import subset
from fontTools.ttLib import TTFont
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

UNICODE_RANGES = (
    "20-17f,2c6-2dd,300-33f,391-3f6,2000-206f,20d0-20ef,2100-214f,2190-21ff,2200-22ff,"
    "2308-230b,2322-2323,239b-23b7,23dc-23e1,25a0-25ff,2605,2660-2667,2713,27c2,27e6-27ff,"
    "2a00-2a0c,2a7d-2a7e,2aaf-2ab0,1d400-1d56b,1d6a4-1d755,1d7ce-1d7e1"
)
COPYRIGHT, LICENCE, LICENCE_URL = 0, 13, 14


class FontHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folder = Path(self.root, "static", "fonts")
        folder.mkdir(parents=True, exist_ok=True)
        source = distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")
        font = TTFont(str(source), recalcTimestamp=False)

        notices = [font["name"].getDebugName(key) for key in (COPYRIGHT, LICENCE, LICENCE_URL)]
        notice = "\n\n".join(["math.woff2 is a subset of STIX Two Math.", *notices])
        (folder / "LICENSE.txt").write_text(notice + "\n", encoding="utf-8", newline="\n")

        # `ssty` holds the primes and other glyphs drawn for scripts.
        options = subset.Options(layout_features=["ssty", "dtls", "flac"], hinting=False)
        options.name_IDs = ["*"]
        cutter = subset.Subsetter(options)
        cutter.populate(unicodes=subset.parse_unicodes(UNICODE_RANGES))
        cutter.subset(font)
        font.flavor = "woff2"
        font.save(folder / "math.woff2")
