"""Who runs the programs of a test: an ordinary user, unless the test asks for root."""

import atexit
import functools
import os
import pwd
import shutil
import stat
import tempfile
from pathlib import Path

import pytest

SUITE_IS_ROOT = os.geteuid() == 0
if SUITE_IS_ROOT:
    _nobody = pwd.getpwnam("nobody")
    USER_ID, GROUP_ID = _nobody.pw_uid, _nobody.pw_gid
else:
    USER_ID, GROUP_ID = os.geteuid(), os.getegid()


def credentials(root):
    """The arguments that make Popen start a process as root or as the ordinary user."""
    if root and not SUITE_IS_ROOT:
        pytest.skip("needs root")
    if root or not SUITE_IS_ROOT:
        return {}
    return {"user": USER_ID, "group": GROUP_ID, "extra_groups": []}


def give_to_user(path):
    """Makes the ordinary user the owner of PATH and of all that is below it."""
    for entry in [Path(path), *Path(path).rglob("*")]:
        os.chown(entry, USER_ID, GROUP_ID, follow_symlinks=False)


def make_public_folder(prefix):
    # Not under $TMPDIR, which may be private to root.
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir="/tmp"))
    folder.chmod(0o755)
    return folder


@functools.cache
def reachable(path):
    """PATH, or a copy of it if it lies where the ordinary user cannot go, such as in /root."""
    path = Path(path).resolve()
    if not SUITE_IS_ROOT or all(p.stat().st_mode & stat.S_IXOTH for p in [path, *path.parents]):
        return path
    folder = make_public_folder("utrace-copy-")
    atexit.register(shutil.rmtree, folder)
    copy = Path(shutil.copy(path, folder))
    copy.chmod(0o755)
    return copy


def as_ordinary_user():
    """The options with which a utrace that is root runs its command as the ordinary user."""
    return ["-u", f"{USER_ID}:{GROUP_ID}"]
