"""With COLLSCOPE_STRICT_SKIPS set, as in CI, a skip fails unless its reason starts with EXPECTED.

conftest.py applies this to pytest. As a program, this file applies it to a GoogleTest program:

    skips.py PROGRAM [ARGUMENT...]
"""

import os
import subprocess
import sys
from tempfile import NamedTemporaryFile
from xml.etree import ElementTree

VARIABLE = "COLLSCOPE_STRICT_SKIPS"
EXPECTED = "expected: "


def expected(reason, when=True):
    """The reason for a skip that CI accepts, provided that `when` holds."""
    return EXPECTED + reason if when else reason


def objection(reason):
    """Why a skip for this reason must fail, or None."""
    if not os.environ.get(VARIABLE) or reason.startswith(EXPECTED):
        return None
    return f"unexpected skip: {reason}; install what is missing, or declare it (see tests/skips.py)"


def run_google_test(command):
    with NamedTemporaryFile(suffix=".xml") as results:
        if status := subprocess.run([*command, f"--gtest_output=xml:{results.name}"]).returncode:
            return status
        tests = list(ElementTree.parse(results.name).iter("testcase"))
    if not tests:
        print("no test ran")
        return 1
    for test in tests:
        if test.get("result") != "completed":
            # The first line gives the file and line. A disabled test has no reason at all.
            reason = test.findtext("skipped", "").partition("\n")[2].strip()
            if text := objection(reason or "no reason is given"):
                print(f"{test.get('classname')}.{test.get('name')}: {text}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(run_google_test(sys.argv[1:]))
