"""What a benchmark consists of."""

import operator
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import harness
from harness import build_probe

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def program(name, **options):
    """The program built from NAME.c in this folder."""
    return build_probe(Path(__file__).with_name(f"{name}.c"), "-O2", **options)


@dataclass
class Command:
    # None if the program is not installed.
    words: list | None
    # The least number of lines in the file "trace". A tracer that shows nothing would be fast.
    lines: int = 0
    # Its figure is what it writes to the file "seconds", and not how long it takes.
    reports_seconds: bool = False
    # Run once, before any is measured, to make the file "input" that each run finds.
    preparation: list | None = None


def utrace(*arguments, lines=0):
    return Command([harness.utrace_path(), "-o", "trace", *arguments], lines)


def strace(*arguments, lines=0):
    try:
        return Command([harness.strace.path(), "-o", "trace", *arguments], lines)
    except pytest.skip.Exception:
        return Command(None)


@dataclass
class Figure:
    """A quantity of a command, perhaps divided by another's, and its target.

    The quantities are "seconds", "cpu_seconds" and "megabytes" of its whole process tree, and
    "trace_megabytes", the size of its file "trace".
    """

    quantity: str
    of: str
    over: str | None = None
    target: tuple | None = None  # Such as ("<=", 1.1).

    def is_met(self, value):
        relation, bound = self.target
        return _RELATIONS[relation](value, bound)


@dataclass
class Case:
    title: str
    commands: dict
    figures: list = field(default_factory=list)
    max_runs: int | None = None
