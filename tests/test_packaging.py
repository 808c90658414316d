"""Installed outside the checkout, the command still has its templates, styles and font."""

import os
import shutil
import subprocess
import sys

from support import ROOT, contents

PACKAGED = ("gallery", "templates", "static", "pyproject.toml", "hatch_build.py", ".gitignore")


def test_an_installed_copy_builds_the_same_site(tmp_path, samples_site):
    def call(*arguments, **options):
        subprocess.run(arguments, check=True, **{"cwd": tmp_path, **options})

    clone, pip = tmp_path / "clone", (sys.executable, "-m", "pip", "--quiet")
    clone.mkdir()
    for name in (*PACKAGED, "README.md", "LICENSE"):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("fonts"))
        else:
            shutil.copy(ROOT / name, clone)
    git = ("git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Test"]):
        call(*git, *step)
    # Installing from git builds this wheel and installs it, so one build covers both ways.
    call(*pip, "wheel", "--no-deps", f"git+{clone.as_uri()}")
    (package,) = tmp_path.glob("*.whl")
    call(*pip, "install", "--no-deps", "--target", "installed", package)

    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    inside = "import gallery; assert 'installed' in gallery.__file__"
    call(sys.executable, "-c", inside, env=environment)
    call(
        tmp_path / "installed" / "bin" / "gallery",
        "build",
        ROOT / "samples",
        "site",
        env=environment,
    )
    built, expected = contents(tmp_path / "site"), contents(samples_site)
    assert built.keys() == expected.keys()
    assert built["assets/fonts/math.woff2"].startswith(b"wOF2")
    scripts = [f"assets/{path.name}" for path in (ROOT / "static" / "bundles").iterdir()]
    for name in ("assets/site.css", *scripts, "index.html", "p/two-dice.html"):
        assert built[name] == expected[name]
    for name in ("reload.js", "review.js"):
        assert (tmp_path / "installed/gallery/server/browser/bundles" / name).is_file()
