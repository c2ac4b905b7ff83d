"""The tests that a guest leaves out. tests/guests/ lists them by pattern, under their reasons."""

from fnmatch import fnmatchcase

from .paths import SOURCE_DIR

_TESTS = SOURCE_DIR / "tests"


class Omissions:
    def __init__(self, guest):
        self.text = "\n".join((_TESTS / "guests" / name).read_text() for name in ("all", guest))
        lines = [line for line in self.text.splitlines() if not line.startswith("#")]
        self.patterns = " ".join(lines).split()

    def _covers(self, name):
        forms = name, name.split("[")[0]
        return any(fnmatchcase(form, pattern) for pattern in self.patterns for form in forms)

    def pytest_ignore_collect(self, collection_path):
        """Even collecting a file is slow there."""
        return self._covers(str(collection_path).removeprefix(f"{_TESTS}/")) or None

    def pytest_collection_modifyitems(self, config, items):
        config.hook.pytest_deselected(items=[item for item in items if self._covers(item.nodeid)])
        items[:] = [item for item in items if not self._covers(item.nodeid)]

    def pytest_terminal_summary(self, terminalreporter):
        terminalreporter.section("left out in this guest")
        terminalreporter.write_line(self.text)
