"""Debian's tools that run strace and read its output, unmodified, through a symlink."""

import os
import shutil
from pathlib import Path

import pytest

from harness import run, strace, utrace_path


def run_with(tracer, tool, *arguments):
    if not shutil.which(tool, path="/usr/bin"):
        pytest.skip(f"{tool} is missing: run 'build-aux/setup test'")
    folder = Path(f"bin-{tracer.name}").resolve()
    folder.mkdir()
    os.symlink(tracer, folder / "strace")
    return run(tool, *arguments, env={"PATH": f"{folder}:/usr/bin:/bin"}).check().stdout


def test_dpkg_depcheck_finds_the_packages_that_a_command_uses():
    arguments = ["dpkg-depcheck", "-a", "sh", "-c", "/usr/bin/perl -MPOSIX -e 1; /usr/bin/awk 1"]
    ours = run_with(utrace_path(), *arguments)
    assert "perl-base" in ours.split()
    assert sorted(ours.split()) == sorted(run_with(strace.path(), *arguments).split())


def test_doit_finds_the_files_that_a_task_uses():
    Path("input").write_text("text")
    Path("dodo.py").write_text("def task_copy(): return {'actions': ['cp input output']}")
    ours = run_with(utrace_path(), "doit", "strace", "copy")
    assert f"R {Path('input').resolve()}" in ours.splitlines()
    assert f"W {Path('output').resolve()}" in ours.splitlines()
    os.remove("output")
    assert ours == run_with(strace.path(), "doit", "strace", "copy")
