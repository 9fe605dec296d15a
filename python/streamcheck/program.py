"""Calling the program, and reading its report."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import files
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Result:
    """What came of a `check` or a `replay`."""

    status: int
    output: str
    folder: Path
    report: dict[str, Any]
    """`report.json`, or nothing if the run did not get as far."""

    def issue(self, finding: dict[str, Any]) -> str:
        """One of the report's findings, written as a bug report."""
        return (self.folder / str(finding["scenario"])).with_suffix(".md").read_text(encoding="utf-8")


def path() -> Path:
    """The program that was installed with this package."""
    for file in files("streamcheck") or []:
        if file.name == "streamcheck":
            return Path(str(file.locate())).resolve()
    raise FileNotFoundError("the streamcheck program is missing; install the wheel again")


def call(arguments: Sequence[str], target: str = "") -> subprocess.CompletedProcess[str]:
    """A URL goes by the environment, which keeps its password out of the process list."""
    return subprocess.run(
        [path(), *arguments],
        env={**os.environ, "STREAMCHECK_TARGET": target},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def run(action: str, server: str, arguments: Sequence[str], folder: Path) -> Result:
    """Runs `check` or `replay` on a server, which is a URL or a command line."""
    is_url = re.match(r"\s*[A-Za-z+]+://", server)
    spawn = [] if is_url else [f"--spawn={server}"]
    done = call([action, *spawn, f"--out={folder}", *arguments], target=server if is_url else "")
    report = folder / "report.json"
    contents = json.loads(report.read_text(encoding="utf-8")) if report.exists() else {}
    return Result(done.returncode, done.stdout + done.stderr, folder, contents)
