import pytest

import sanitizers


def pytest_configure(config):
    # Before collection, which already starts the programs.
    sanitizers.start_collecting()


@pytest.fixture(autouse=True)
def _in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _without_sanitizer_reports():
    yield
    if reports := sanitizers.new_reports():
        pytest.fail("\n".join(reports))
