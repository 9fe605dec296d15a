#!/usr/bin/env python3
"""Run `streamcheck check` against mutants of Redis, and count those that it catches.

    catch.py STREAMCHECK DIR                      # the mutants of sample.tsv; DIR from build.py
    catch.py STREAMCHECK DIR 17 205               # these
    catch.py STREAMCHECK DIR --draw 100 --seed 5  # a fresh sample, outside sample.tsv

Prints one row a mutant, then the totals. The same command must pass on the true server.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

DIVERGES = 1


@dataclass
class Run:
    status: int
    seconds: float
    finding: str = ""
    steps: int = 0
    shrink_seconds: float = 0.0


def check(arguments: argparse.Namespace, mutant: int) -> Run:
    with tempfile.TemporaryDirectory() as out:
        command = [arguments.streamcheck, "check", "--spawn", arguments.folder / "redis-server"]
        command += ["--profile", "redis-7.0", "--time", arguments.time, "--fail-fast"]
        command += ["--seed", str(arguments.seed), "--faults", arguments.faults, "--out", out]
        environment = os.environ | {"STREAM_MUTANT": str(mutant)}
        started = time.monotonic()
        status = subprocess.run(command, env=environment, capture_output=True, check=False).returncode
        seconds = time.monotonic() - started
        if status != DIVERGES:
            return Run(status, seconds)
        finding = json.loads(Path(out, "report.json").read_text())["findings"][0]
        return Run(status, seconds, finding["name"], finding["steps"], finding["shrink_seconds"])


def rows(path: Path) -> dict[int, dict[str, str]]:
    with path.open() as file:
        return {int(row["mutant"]): row for row in csv.DictReader(file, delimiter="\t")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streamcheck", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("mutants", type=int, nargs="*")
    parser.add_argument("--draw", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--time", default="10s")
    parser.add_argument("--faults", default="all")
    arguments = parser.parse_args()

    places = rows(arguments.folder / "mutants.tsv")
    sample = rows(Path(__file__).with_name("sample.tsv"))
    fresh = random.Random(arguments.seed).sample(sorted(places.keys() - sample.keys()), arguments.draw)
    mutants = arguments.mutants or sorted(fresh) or list(sample)
    if check(arguments, 0).status != 0:
        sys.exit("the true server does not pass, so no catch would count")

    caught = []
    for mutant in mutants:
        run, place = check(arguments, mutant), places[mutant]
        caught += [run] if run.status == DIVERGES else []
        outcome = run.finding or f"MISSED (status {run.status})"
        where = f"{place['function']}:{place['line']} {place['kind']}"
        print(mutant, f"{run.seconds:.2f}", run.steps, outcome, where, sep="\t", flush=True)
    print(f"caught {len(caught)} of {len(mutants)}")
    if caught:
        print(f"median seconds to a catch: {statistics.median(run.seconds for run in caught):.2f}")
        print(f"median seconds to shrink: {statistics.median(run.shrink_seconds for run in caught):.2f}")
        print(f"median steps: {statistics.median(run.steps for run in caught)}")


if __name__ == "__main__":
    main()
