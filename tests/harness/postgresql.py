"""A private PostgreSQL, in the folder "data"."""

from pathlib import Path

import pytest

from .processes import run

# A socket's path is short, and the server and its clients all work in the data folder.
SOCKET_FOLDER = "/proc/self/cwd"
SERVER_OPTIONS = ["-D", "data", "-F", "-h", "", "-k", SOCKET_FOLDER]


def create_cluster():
    """Returns the folder of PostgreSQL's programs."""
    folder = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not folder:
        pytest.skip("PostgreSQL is missing: install postgresql")
    run(folder / "initdb", "--no-sync", "--no-locale", "-A", "trust", "data", timeout=120).check()
    return folder
