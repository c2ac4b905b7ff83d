#!/usr/bin/env python3
"""Checks that each given file of src/ includes only its own folder and those before it.

The order of the folders is the one in which Makefile.am includes them.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layers() -> list[str]:
    makefile = (ROOT / "Makefile.am").read_text()
    return re.findall(r"^include src/(\w+)/files\.am$", makefile, re.MULTILINE)


def problems(file: Path, order: list[str]) -> Iterator[str]:
    own = file.resolve().relative_to(ROOT / "src").parts[0]
    if own not in order:
        yield f"{file}: src/{own} is not a folder that Makefile.am includes"
        return
    later = order[order.index(own) + 1 :]
    for number, line in enumerate(file.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        parts = Path(include[1]).parts if include else ()
        if ".." in parts:
            yield f"{file}:{number}: name a header by its path from src/"
        elif len(parts) > 1 and parts[0] in later:
            yield f"{file}:{number}: {own}/ comes before {parts[0]}/ and may not include it"


def main() -> int:
    order = layers()
    found = [problem for name in sys.argv[1:] for problem in problems(Path(name), order)]
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
