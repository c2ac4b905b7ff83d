"""The versions of Python, Java, Node and Go that tests run."""

import os
import shutil
from pathlib import Path

import pytest

from .paths import BUILD_DIR, PROBE_DIR, SOURCE_DIR
from .processes import run
from .users import SUITE_IS_ROOT, give_to_user

ALL_VERSIONS = os.environ.get("ALL_VERSIONS") == "true"


def _versions(newest, *older):
    return pytest.mark.parametrize("version", ["debian", newest, *(older if ALL_VERSIONS else [])])


each_python = _versions(
    "python-3.14", "python-3.10", "python-3.12", "python-3.13", "python-freethreading-3.14"
)
each_java = _versions("openjdk-25", "openjdk-21")
each_node = _versions("nodejs-26", "nodejs-22", "nodejs-24")
each_go = _versions("go-nocgo-1.26", "go-nocgo-1.18", "go-nocgo-1.22")


def tool(version, name):
    if version == "debian":
        return Path("/usr/bin", name)
    path = SOURCE_DIR / "build/runtimes" / version / "bin" / name
    if not path.exists():
        pytest.skip(f"{version} is missing: run build-aux/install-runtimes")
    return path


def user_for(version):
    """The options for run. The ordinary user may be unable to reach the source tree."""
    is_open = all(folder.stat().st_mode & 1 for folder in [SOURCE_DIR, *SOURCE_DIR.parents])
    return {"root": SUITE_IS_ROOT and version != "debian" and not is_open}


def source(name):
    """A copy, in the current folder, of a program in tests/probes/languages."""
    copy = Path(shutil.copy(PROBE_DIR / "languages" / name, name)).resolve()
    give_to_user(copy)
    return copy


def java_command(version, name, *options):
    run(tool(version, "javac"), source(f"{name}.java"), timeout=120, **user_for(version)).check()
    return [tool(version, "java"), "-XX:-UsePerfData", *options, "-cp", ".", name]


def go_program(version, name, *flags):
    settings = {"GOCACHE": str(BUILD_DIR / "probe-cache/go"), "HOME": os.getcwd()}
    settings["CGO_ENABLED"] = str(int(name == "foreign"))
    command = [tool(version, "go"), "build", *flags, source(f"{name}.go")]
    run(*command, env=settings, root=SUITE_IS_ROOT, timeout=240).check()
    return Path(name).resolve()
