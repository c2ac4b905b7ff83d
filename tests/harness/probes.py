"""Compiling the small C programs that tests trace."""

import contextlib
import functools
import hashlib
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from .paths import BUILD_DIR, PROBE_DIR
from .table import ABIS, NATIVE
from .users import reachable

_CACHE_DIR = BUILD_DIR / "probe-cache"
_COMPILER = shlex.split(os.environ.get("PROBE_CC", "gcc"))
_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O1", "-g", "-Wall", "-pthread", f"-I{PROBE_DIR}"]
_ABI_FLAGS = {NATIVE: [], "i386": ["-m32"]}


@functools.cache
def _can_compile_for(abi):
    command = [*_COMPILER, *_ABI_FLAGS[abi], "-xc", "-", "-o", os.devnull]
    source = b"#include <errno.h>\nint main(void) { return errno; }"
    return subprocess.run(command, input=source, capture_output=True, check=False).returncode == 0


def _fingerprint(source, command):
    headers = {*PROBE_DIR.rglob("*.h"), *source.parent.glob("*.h")}
    # Flags can name further sources and libraries.
    linked = (Path(word) for word in command if os.path.isfile(word))
    digest = hashlib.sha256(repr(command).encode())
    for path in [*sorted(headers), *linked]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def build_probe(name, *flags, abi=NATIVE, static=False):
    """Returns the path of the program built from tests/probes/NAME.c, or from the C file NAME.

    FLAGS come last, so they can override the defaults and name libraries.
    """
    if abi not in ABIS:
        pytest.skip(f"this machine does not run {abi}")
    source = name.resolve() if isinstance(name, Path) else PROBE_DIR / f"{name}.c"
    command = [*_COMPILER, *_FLAGS, *_ABI_FLAGS[abi], *(["-static"] if static else [])]
    command += [str(source), *map(str, flags)]
    program = _CACHE_DIR / _fingerprint(source, command) / source.stem
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        # Parallel workers may build the same probe, and the first one's must stay in place.
        unfinished = program.with_name(f"unfinished-{os.getpid()}")
        compiler = subprocess.run(
            [*command, "-o", unfinished], capture_output=True, text=True, check=False
        )
        if compiler.returncode != 0:
            if abi == "i386" and not _can_compile_for(abi):
                pytest.skip("cannot compile for i386: install gcc-multilib")
            pytest.fail(f"{shlex.join(command)}\n{compiler.stderr}", pytrace=False)
        with contextlib.suppress(FileExistsError):
            os.link(unfinished, program)
        unfinished.unlink()
    return reachable(program)
