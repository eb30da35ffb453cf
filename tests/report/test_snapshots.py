"""Reports of real studies read as they did when reviewed. See also `tests/test_examples.py`."""

import pytest

from tests.helpers import needs_shared
from tests.report.snapshots import REAL_STUDIES, real_study, reviewed, snapshot


@needs_shared
@pytest.mark.parametrize("name", REAL_STUDIES)
def test_a_real_study(name, tmp_path):
    assert snapshot(name, real_study(name, tmp_path)) == reviewed(name)
