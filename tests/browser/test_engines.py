"""Math, maps and picked samples show in Firefox and WebKit too."""

import shutil

import engines
import pytest
from support import build, record, wait_until

PROGRAMS = {"firefox": ["firefox-esr"], "webkit": ["WebKitWebDriver", "xvfb-run"]}
TRACE = r"<think>So $\frac{\cancel{3} \cdot 5}{3}$. The answer is 4.</think>It is \boxed{5}."


@pytest.mark.parametrize("engine", PROGRAMS)
def test_math_maps_and_picked_samples_show(require, tmp_path, engine):
    require(all(map(shutil.which, PROGRAMS[engine])), f"install {PROGRAMS[engine]} for this test")
    site = build(tmp_path, [record(arm=arm, completion=TRACE) for arm in "uuuv"])
    (tmp_path / "home").mkdir()

    with getattr(engines, engine)(tmp_path / "home") as tab:

        def box(selector):
            return tab.evaluate(
                f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"
            )

        def shows(samples):
            traces = "[...document.querySelectorAll('.trace:not(.aside-now)')]"
            names = f"{traces}.map(({{ dataset }}) => dataset.arm + dataset.sample)"
            wait_until(lambda: tab.evaluate(names) == samples)

        tab.visit(f"{site.as_uri()}/p/a.html?u=1&u=2")
        shows(["u1", "u2"])
        assert box("#u")["right"] < box(".trace.twin")["left"]

        above, below = box("#u mfrac > :first-child"), box("#u mfrac > :last-child")
        assert above["top"] + above["height"] / 2 < below["top"]
        strike = "getComputedStyle(document.querySelector('#u .math-strike')).backgroundImage"
        assert "gradient" in tab.evaluate(strike) and box("#u .math-strike")["width"] > 0

        assert box("#u [data-map]")["width"] > 300
        assert box("#u [data-map] a")["width"] > 0

        tab.evaluate("""document.querySelector('[data-picks=u] [data-pick="0"]').click()""")
        shows(["u1", "u0"])
