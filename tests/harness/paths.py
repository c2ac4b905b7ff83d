"""Where the sources and the build are."""

import os
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
PROBE_DIR = SOURCE_DIR / "tests" / "probes"


def _find_build_dir():
    if "UTRACE_BUILD_DIR" in os.environ:
        return Path(os.environ["UTRACE_BUILD_DIR"]).resolve()
    if (SOURCE_DIR / "config.status").exists():
        return SOURCE_DIR
    return SOURCE_DIR / "build"


BUILD_DIR = _find_build_dir()
_utrace = BUILD_DIR / "utrace"
IS_SANITIZED = _utrace.is_file() and b"__asan_init" in _utrace.read_bytes()
