import os

import pytest

from evalspec.core.cache import VARIABLE


@pytest.fixture(autouse=True, scope="session")
def _spare_the_users_cache(tmp_path_factory):
    """For fixtures that outlive a test."""
    os.environ[VARIABLE] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Each test starts with an empty cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv(VARIABLE, str(folder))
    return folder / "entries"


@pytest.fixture
def shared_cache(cache_folder, tmp_path_factory, monkeypatch, worker_id):
    """For the many tests that run the shipped studies, whose fits are then made once."""
    own = tmp_path_factory.getbasetemp()
    monkeypatch.setenv(VARIABLE, str((own if worker_id == "master" else own.parent) / "shared"))
