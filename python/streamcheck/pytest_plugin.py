"""Scenarios and the gate as pytest tests.

@pytest.fixture(scope="session")
def streamcheck_server() -> str:
    return "my-server --port {port}"  # or a URL

test_scenario = scenarios(known=KNOWN)
test_gate = gate(known=KNOWN)
"""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn

import pytest

from streamcheck import program

__all__ = ["gate", "scenarios"]

StrPath = str | os.PathLike[str]
Test = Callable[..., None]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("streamcheck")
    group.addoption("--streamcheck-time", metavar="TIME", help="have the gate search for so long too, such as 60s")
    group.addoption(
        "--streamcheck-update", action="store_true", help="write what the gate finds to its file of known faults"
    )


def scenarios(*paths: StrPath, known: StrPath | None = None, arguments: Sequence[str] = ()) -> Test:
    """A test for each scenario in these files and folders, or with none, for each built-in one.

    One that shows only faults of the `known` file, upstream bugs or wording is an xfail.
    `arguments` go to `streamcheck replay` as they are.
    """
    files = ["--", *(os.fspath(path) for path in paths)]
    listing = program.call(["list", *files])
    if listing.returncode != 0:
        raise pytest.Collector.CollectError(listing.stderr)
    names = listing.stdout.splitlines()
    # One run judges them all, since starting and surveying a server takes longer than any scenario.
    results: dict[str, program.Result] = {}

    @pytest.mark.parametrize("name", names, ids=[os.path.relpath(name) for name in names] if paths else None)
    def test(name: str, streamcheck_server: str, tmp_path_factory: pytest.TempPathFactory) -> None:
        if streamcheck_server not in results:
            options = [*_option("--known", known), *arguments, *files]
            folder = tmp_path_factory.mktemp("streamcheck")
            results[streamcheck_server] = program.run("replay", streamcheck_server, options, folder)
        _conclude(name, results[streamcheck_server])

    return test


def gate(*, known: StrPath | None = None, base: str | None = None, arguments: Sequence[str] = ()) -> Test:
    """A test that fails if the server does worse than the `known` file's recording, or than the `base` build.

    With neither, any finding fails it. `arguments` go to `streamcheck check` as they are.
    """

    def test(streamcheck_server: str, tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> None:
        options = [
            *_option("--known", known),
            *_option("--base", base),
            *_option("--time", pytestconfig.getoption("streamcheck_time")),
            *(["--update-known"] if known and pytestconfig.getoption("streamcheck_update") else []),
            *arguments,
        ]
        result = program.run("check", streamcheck_server, options, tmp_path_factory.mktemp("streamcheck"))
        if result.status != 0:
            _fail(result.output)
        if fixed := result.report["fixed"]:
            warnings.warn(f"streamcheck: fixed: {', '.join(fixed)}", stacklevel=1)

    return test


def _conclude(name: str, result: program.Result) -> None:
    all_files, all_findings = result.report.get("scenarios", []), result.report.get("findings", [])
    file = next((file for file in all_files if file["name"] == name), None)
    in_files = {finding for file in all_files for finding in file["findings"]}
    # A fault outside any scenario, such as a crash at the start, must fail something too.
    if file is None or any(finding["fails"] and finding["name"] not in in_files for finding in all_findings):
        _fail(result.output)
    findings = [finding for finding in all_findings if finding["name"] in file["findings"]]
    if file["outcome"] == "skipped":
        pytest.skip(file["detail"])
    elif file["outcome"] == "known":
        pytest.xfail("; ".join(f"{finding['name']}: {finding['reason'] or finding['summary']}" for finding in findings))
    elif file["outcome"] != "passed":
        _fail("\n".join(result.issue(finding) for finding in findings if finding["fails"]))


def _option(name: str, value: StrPath | None) -> list[str]:
    return [] if value is None else [f"{name}={os.fspath(value)}"]


def _fail(text: str) -> NoReturn:
    """A traceback would show the fixture's URL, which may hold a password."""
    pytest.fail(text, pytrace=False)
