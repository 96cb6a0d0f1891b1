import pytest

from programs import IS_SANITIZED, library, measure
from sanitizers import new_reports
from skips import expected


@pytest.mark.skipif(not IS_SANITIZED, reason=expected("this build has no sanitizers"))
def test_a_report_from_a_rank_is_collected():
    name = f"{library('functions')}:symbol=reads_too_far"
    measure("--sizes=64", f"--algorithms={name}", "--observe=false", expect=1)
    assert "heap-buffer-overflow" in new_reports()[0]
