"""fakeredis under pytest. Record its faults once, and from then on only a regression fails:

pip install fakeredis pytest
pytest -k gate --streamcheck-update --streamcheck-time 30s
pytest
"""

import shlex
import sys
from pathlib import Path

import pytest
from streamcheck.pytest_plugin import gate, scenarios

KNOWN = Path(__file__).with_name("known.yaml")
SERVE = "import sys, fakeredis; fakeredis.TcpFakeServer(('127.0.0.1', int(sys.argv[1]))).serve_forever()"


@pytest.fixture(scope="session")
def streamcheck_server() -> str:
    return shlex.join([sys.executable, "-c", SERVE, "{port}"])


test_gate = gate(known=KNOWN, arguments=["--profile", "redis-7.4"])
test_scenario = scenarios(known=KNOWN, arguments=["--profile", "redis-7.4"])
