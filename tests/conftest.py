import os

import pytest
from hypothesis import settings

from support import Workshop

# An internal error has to fail a test, and not turn into a polite verdict.
os.environ["CLOSURE_FORENSICS_DEBUG"] = "1"
os.environ.pop("DEBUGINFOD_URLS", None)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return Workshop((base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "workshop")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
