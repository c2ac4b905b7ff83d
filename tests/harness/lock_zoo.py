"""Building and watching the programs of probes/lock_zoo/, whose waits are known by construction."""

import contextlib
import hashlib
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from .paths import BUILD_DIR, PROBE_DIR
from .probes import build_probe
from .processes import ENVIRONMENT
from .table import NATIVE
from .tasks import state_of
from .users import reachable
from .waiting import read_text, wait_until

ZOO_DIR = PROBE_DIR / "lock_zoo"
_FUTEX_NUMBERS = ("98 ",) if NATIVE == "aarch64" else ("202 ", "240 ", "422 ")


def installed(program, package):
    path = shutil.which(program, path=ENVIRONMENT["PATH"])
    if not path:
        pytest.skip(f"{program} is missing: install {package}")
    return path


def compiled(source, product, compiler, package, *flags):
    """The file PRODUCT that a compiler makes of SOURCE in the current folder. It is cached."""
    command = [installed(compiler, package), *flags, ZOO_DIR / source]
    inputs = b"".join((ZOO_DIR / name).read_bytes() for name in (source, "zoo.h"))
    cache = BUILD_DIR / "probe-cache"
    folder = cache / hashlib.sha256(repr(command).encode() + inputs).hexdigest()[:16]
    if not folder.exists():
        cache.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            made = Path(scratch, "made")
            made.mkdir()
            go = {"GOCACHE": f"{scratch}/go", "GOPROXY": "off"}
            subprocess.run(command, cwd=made, env=ENVIRONMENT | go, check=True)
            # Another worker may have been quicker.
            with contextlib.suppress(OSError):
                made.rename(folder)
    return folder / product


def pthreads(*flags, **options):
    return [build_probe(ZOO_DIR / "pthreads.c", "-O2", *flags, **options)]


def java():
    flags = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-d", "."]
    main = compiled("Monitors.java", "Monitors.class", "javac", "default-jdk-headless", *flags)
    shutil.copytree(main.parent, "classes")
    options = ["-Xint", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", "classes"]
    return [installed("java", "default-jdk-headless"), *options, "Monitors"]


def python():
    return [installed("python3", "python3"), reachable(ZOO_DIR / "interpreter.py")]


def without_debug_symbols(command):
    """COMMAND with a copy of glibc whose build id leads to no debug file."""
    libc = Path(f"/lib/{NATIVE}-linux-gnu/libc.so.6")
    note = b"\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0"
    before, after = libc.read_bytes().split(note, 1)
    Path("bare").mkdir(exist_ok=True)
    Path("bare", libc.name).write_bytes(before + note + bytes(20) + after[20:])
    return ["env", f"LD_LIBRARY_PATH={Path('bare').resolve()}", *command]


@dataclass
class Exhibit:
    tid: int
    kind: str
    holder: int
    address: int
    label: str


def _sleeps_on_futex(tid):
    return read_text(f"/proc/{tid}/syscall").startswith(_FUTEX_NUMBERS) and state_of(tid) == "S"


def await_exhibits(process):
    """What a program of the zoo says of its threads, once they all wait."""
    text = process.wait_for_stdout(r"(?s)\A.*ready\n")[0]
    rows = re.findall(r"(?m)^(\d+) (\w+) (\d+) (\d+) (\S+)$", text)
    exhibits = [Exhibit(int(t), k, int(h), int(a), label) for t, k, h, a, label in rows]
    assert len(exhibits) == text.count("\n") - 1
    wait_until(lambda: all(_sleeps_on_futex(each.tid) for each in exhibits), "all to wait")
    return exhibits
