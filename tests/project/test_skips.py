"""In CI, only a skip that is declared as expected passes."""

import sys
from pathlib import Path

import pytest

import programs
import skips
from programs import ROOT, execute

STRICT = {skips.VARIABLE: "1"}
LENIENT = {skips.VARIABLE: ""}
GOOGLE_TESTS = """
#include <gtest/gtest.h>
TEST(Skips, Undeclared) { GTEST_SKIP() << "no reason"; }
TEST(Skips, Declared) { GTEST_SKIP() << "expected: a reason"; }
TEST(Skips, DISABLED_Forgotten) {}
TEST(Skips, Fails) { FAIL(); }
"""


def run_pytest(text, variables, expect):
    Path("test_inner.py").write_text("import pytest\nfrom skips import expected\n" + text)
    command = [sys.executable, "-m", "pytest", "-p", "conftest", "test_inner.py"]
    isolated = {"PYTHONPATH": ROOT / "tests", "PYTEST_ADDOPTS": ""}
    return execute(*command, env=variables | isolated, expect=expect).stdout


def test_pytest_fails_for_each_kind_of_undeclared_skip():
    text = """
@pytest.fixture
def tool(): pytest.skip("in a fixture")
def test_fixture(tool): pass
def test_body(): pytest.skip("in the body")
@pytest.mark.skipif(True, reason="by a mark")
def test_mark(): pass
def test_condition(): pytest.skip(expected("under another condition", when=False))
def test_declared(): pytest.skip(expected("declared"))
"""
    assert " 5 skipped " in run_pytest(text, LENIENT, expect=0)
    report = run_pytest(text, STRICT, expect=1)
    assert " 2 failed, 1 skipped, 2 errors " in report
    for reason in ["in a fixture", "in the body", "by a mark", "under another condition"]:
        assert f"unexpected skip: {reason};" in report


def test_pytest_fails_for_a_skipped_file():
    text = 'pytest.importorskip("no_such_module")'
    assert "unexpected skip: could not import" in run_pytest(text, STRICT, expect=2)


def test_google_test_fails_for_an_undeclared_skip():
    Path("inner.cpp").write_text(GOOGLE_TESTS)
    execute("c++", "-std=c++17", "inner.cpp", "-lgtest_main", "-lgtest", "-pthread", "-o", "inner")

    def run(name, variables, expect):
        command = [sys.executable, skips.__file__, "./inner", f"--gtest_filter=Skips.{name}"]
        return execute(*command, env=variables, expect=expect).stdout

    run("Undeclared", LENIENT, expect=0)
    run("Declared", STRICT, expect=0)
    run("Fails", LENIENT, expect=1)
    assert "Skips.Undeclared: unexpected skip: no reason;" in run("Undeclared", STRICT, expect=1)
    assert "unexpected skip" in run("DISABLED_Forgotten", STRICT, expect=1)
    assert "no test ran" in run("Absent", LENIENT, expect=1)


@pytest.mark.parametrize(("directory", "is_expected"), [(".", False), ("absent", True)])
def test_missing_data_is_expected_only_where_there_is_none(monkeypatch, directory, is_expected):
    monkeypatch.setenv("COLLSCOPE_TEST_DATA", directory)
    with pytest.raises(pytest.skip.Exception) as skip:
        programs.shared_data("pico")
    assert skip.value.msg.startswith(skips.EXPECTED) == is_expected
