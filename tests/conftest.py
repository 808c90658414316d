import gc
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from playwright.sync_api import expect, sync_playwright
from support import ROOT

import gallery

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws on the literals in whichever of our modules are loaded. With that left on,
# the examples change with every edit and with the choice of tests, whatever the seed.
providers._get_local_constants = lambda: providers._local_constants

# Chromium draws an address bar's menus for each new context, which costs more than our page does.
# This list replaces Playwright's own, so the rest are the ones that it turns off.
UNWANTED_FEATURES = (
    "WebUIOmniboxPopup WebUIOmniboxAimPopup AimEnabled AvoidUnnecessaryBeforeUnloadCheckSync "
    "DestroyProfileOnBrowserClose HttpsUpgrades HttpsFirstBalancedModeAutoEnable LensOverlay "
    "MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch "
    "ThirdPartyStoragePartitioning"
)


def pytest_collection_finish():
    """Every build collects garbage, and would otherwise walk all that the suite has imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def corpus():
    """Real model outputs, read in place from the folder that GALLERY_CORPUS names."""
    folder = os.environ.get("GALLERY_CORPUS")
    if not folder:
        pytest.skip("set GALLERY_CORPUS to the corpus folder to run this test")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def samples_site(tmp_path_factory):
    return gallery.build(ROOT / "samples", tmp_path_factory.mktemp("built") / "samples").parent


@pytest.fixture(scope="session")
def require():
    """A missing tool skips a browser test, except in CI, where it fails it."""

    def check(present, message):
        if not present:
            (pytest.fail if os.environ.get("GALLERY_REQUIRE_BROWSER") else pytest.skip)(message)

    return check


@pytest.fixture(scope="session")
def browser(require):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "put Chromium on PATH to run the browser tests")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", f"--disable-features={UNWANTED_FEATURES.replace(' ', ',')}"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Open an address. Any script error or policy violation fails the test."""
    contexts, faults = [], []

    def open_page(url, width=1440, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        contexts[-1].grant_permissions(["clipboard-read", "clipboard-write"])
        tab = contexts[-1].new_page()
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        tab.goto(url)
        return tab

    expect.set_options(timeout=20_000)
    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def hosted(samples_site):
    """The address of the samples on a plain file server, under a sub-path."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = partial(Quiet, directory=samples_site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/samples"
        server.shutdown()


@pytest.fixture(params=["sub-path", "file"])
def base(request, samples_site, hosted):
    """For what a page fetches or stores, which works differently from file://."""
    return hosted if request.param == "sub-path" else samples_site.as_uri()
