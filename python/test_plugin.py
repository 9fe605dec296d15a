"""The pytest plugin of an installed wheel, against the embedded server. `.ci/wheel` runs this."""

import shlex

import pytest
from streamcheck.program import path

pytest_plugins = ["pytester"]

SOUND = shlex.join([str(path()), "serve", "--port", "{port}"])
FAULTY = f"{SOUND} --plant claim-keeps-count"
CLAIM = "XADD s 1-0 f v\nXGROUP CREATE s g 0\nXREADGROUP GROUP g a STREAMS s >\nXCLAIM s g b 0 1-0"


def run(pytester: pytest.Pytester, server: str, tests: str, *options: str) -> pytest.RunResult:
    pytester.makefile(".txt", claim=CLAIM, length="XLEN s")
    pytester.makefile(".yaml", other="profiles: [redis-6.2]\nsteps: [XLEN s]")
    pytester.makepyfile(
        test_it=f"""
import pytest
from streamcheck.pytest_plugin import gate, scenarios
FILES = "claim.txt", "length.txt", "other.yaml"
@pytest.fixture
def streamcheck_server(): return {server!r}
{tests}"""
    )
    return pytester.runpytest(*options)


def test_a_fault_fails_its_own_scenario(pytester: pytest.Pytester) -> None:
    result = run(pytester, FAULTY, "test_it = scenarios(*FILES)")
    result.assert_outcomes(passed=1, failed=1, skipped=1)
    result.stdout.fnmatch_lines(["XCLAIM s g b 0 1-0"])


def test_a_known_fault_is_an_xfail_and_its_return_is_a_regression(pytester: pytest.Pytester) -> None:
    tests = "test_gate = gate(known='known.yaml')\ntest_it = scenarios(*FILES, known='known.yaml')"
    update = ["-k", "gate", "--streamcheck-update", "--streamcheck-time", "2s"]
    run(pytester, FAULTY, tests, *update).assert_outcomes(passed=1)
    run(pytester, FAULTY, tests).assert_outcomes(passed=2, xfailed=1, skipped=1)
    run(pytester, SOUND, tests).assert_outcomes(passed=3, skipped=1, warnings=1)
    run(pytester, SOUND, tests, *update).assert_outcomes(passed=1)
    run(pytester, FAULTY, tests).assert_outcomes(passed=1, failed=2, skipped=1)


def test_a_server_that_is_not_there_fails_every_test_and_shows_no_password(pytester: pytest.Pytester) -> None:
    result = run(
        pytester, f"unix://{pytester.path}/none?pass=hunter2", "test_gate = gate()\ntest_it = scenarios(*FILES)"
    )
    result.assert_outcomes(failed=4)
    assert "hunter2" not in result.stdout.str()


def test_a_bad_file_is_an_error_with_its_line(pytester: pytest.Pytester) -> None:
    pytester.makefile(".txt", bad="XLEN s\nXLENN s")
    result = run(pytester, SOUND, "test_it = scenarios('bad.txt')")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*bad.txt:2*"])
