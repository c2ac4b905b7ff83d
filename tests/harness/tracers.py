"""Finding and running utrace and the builds of strace that it is compared with."""

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from .paths import BUILD_DIR, SOURCE_DIR
from .processes import ENVIRONMENT, run, start
from .table import NATIVE
from .users import reachable


def utrace_path():
    path = BUILD_DIR / "utrace"
    if not path.is_file():
        pytest.fail(f"{path} is missing: run make, or set UTRACE_BUILD_DIR", pytrace=False)
    return reachable(path)


def utrace(*arguments, **options):
    return run(utrace_path(), *arguments, **options)


def start_utrace(*arguments, **options):
    return start(utrace_path(), *arguments, **options)


@functools.cache
def _installed_straces():
    """Maps the path of each strace to what its -V prints, the preferred ones first."""
    # The tree may be shared with another machine.
    folders = [BUILD_DIR / "reference/bin"]
    folders += [SOURCE_DIR / "build/reference/bin"] * (NATIVE == "x86_64")
    folders += [*os.get_exec_path(), *os.get_exec_path(ENVIRONMENT)]
    paths = [Path(folder, "strace") for folder in folders]
    if os.environ.get("STRACE_REFERENCE"):
        paths.insert(0, Path(os.environ["STRACE_REFERENCE"]))
    banners = {
        path: subprocess.run([path, "-V"], capture_output=True, text=True, check=False).stdout
        for path in dict.fromkeys(path.resolve() for path in paths if path.is_file())
    }
    # utrace may be installed under strace's name.
    return {path: banner for path, banner in banners.items() if "utrace" not in banner}


@dataclass(frozen=True)
class Reference:
    """An strace that is recognised by what its -V prints."""

    banner: str
    remedy: str

    def path(self):
        """Skips the test if there is no such strace."""
        for path, banner in _installed_straces().items():
            if self.banner in banner:
                return reachable(path)
        pytest.skip(self.remedy)

    def __call__(self, *arguments, **options):
        return run(self.path(), *arguments, **options)


strace = Reference(
    "strace -- version 7.2\n",
    "strace 7.2 is missing: run 'build-aux/setup test', or set STRACE_REFERENCE to its path",
)
# conda-forge's 7.2 has neither of these features. Debian's older strace has both.
strace_with_stacks = Reference(" stack-trace=", "no strace with -k: install Debian's strace")
strace_with_i386 = Reference(" m32-mpers", "no strace with i386 structs: install Debian's strace")
# What the BPF engine is compared with.
ptrace_engine = SimpleNamespace(path=utrace_path)
