"""`python -m streamcheck`, for where the scripts folder is not on PATH."""

import os
import sys

from streamcheck.program import path

os.execv(path(), ["streamcheck", *sys.argv[1:]])
