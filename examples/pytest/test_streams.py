"""fakeredis under pytest, with known faults as xfail.

pip install fakeredis==2.42.1 pytest
pytest -k scenario                                            # known.yaml has the faults that these scenarios show
pytest -k gate --streamcheck-update --streamcheck-time 60s    # adds the others, and records the build
pytest                                                        # from now on, only a regression fails
"""

import shlex
import sys
from pathlib import Path

import pytest
from streamcheck.pytest_plugin import gate, scenarios

HERE = Path(__file__).parent
PROFILE = ["--profile", "redis-7.4"]
SERVE = "import sys, fakeredis; fakeredis.TcpFakeServer(('127.0.0.1', int(sys.argv[1]))).serve_forever()"


@pytest.fixture(scope="session")
def streamcheck_server() -> str:
    return shlex.join([sys.executable, "-c", SERVE, "{port}"])


test_gate = gate(known=HERE / "known.yaml", arguments=PROFILE)
test_scenario = scenarios(HERE / "scenarios", known=HERE / "known.yaml", arguments=PROFILE)
