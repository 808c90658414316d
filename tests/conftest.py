import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """Real model outputs, read in place from the folder that GALLERY_CORPUS names."""
    folder = os.environ.get("GALLERY_CORPUS")
    if not folder:
        pytest.skip("set GALLERY_CORPUS to the corpus folder to run this test")
    return Path(folder).resolve()
