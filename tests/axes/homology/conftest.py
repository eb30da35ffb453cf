import pytest

from evalspec.homology import builtin


@pytest.fixture
def seeded(monkeypatch):
    """Search by seeds, however small the job."""
    monkeypatch.setattr(builtin, "EXHAUSTIVE_CELLS", -1)
