#!/usr/bin/env python3
"""Checks that the includes of src/ point one way.

A folder may include those that come before it in Makefile.am. A subfolder may also include its
parent, and its siblings as long as they do not include it in turn. A parent includes no subfolder.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src"
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layers() -> list[str]:
    makefile = (ROOT / "Makefile.am").read_text()
    return re.findall(r"^include src/(\w+)/files\.am$", makefile, re.MULTILINE)


def includes(file: Path) -> Iterator[tuple[int, Path]]:
    """Each line that includes something, and the folder that it names."""
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if include := INCLUDE.match(line):
            yield number, Path(include[1]).parent


def problems(file: Path, order: list[str]) -> Iterator[str]:
    own = file.resolve().relative_to(SOURCE).parent
    if own.parts[0] not in order:
        yield f"{file}: src/{own} is not a folder that Makefile.am includes"
        return
    later = order[order.index(own.parts[0]) + 1 :]
    for number, folder in includes(file):
        if ".." in folder.parts:
            yield f"{file}:{number}: name a header by its path from src/"
        elif folder.parts and folder.parts[0] in later:
            yield f"{file}:{number}: {own}/ comes before {folder}/ and may not include it"
        elif own in folder.parents:
            yield f"{file}:{number}: {own}/ may not include its subfolder {folder}/"


def circles() -> Iterator[str]:
    graph: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
    for file in SOURCE.glob("*/*/*.[ch]"):
        own = file.relative_to(SOURCE).parent
        graph.add(own, *(f for _, f in includes(file) if f != own and f.parent == own.parent))
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        yield "these folders include each other: " + ", ".join(map(str, error.args[1][1:]))


def main() -> int:
    order = layers()
    found = [problem for name in sys.argv[1:] for problem in problems(Path(name), order)]
    found += circles()
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
