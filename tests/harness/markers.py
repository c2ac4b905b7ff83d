"""Building programs that have SDT markers."""

from .probes import build_probe
from .table import NATIVE

# Debian keeps <sys/sdt.h>, which suits both ABIs, where only the 64-bit one looks.
SDT_FLAGS = ["-idirafter", f"/usr/include/{NATIVE}-linux-gnu"]
BREAKPOINT = b"\xcc" if NATIVE == "x86_64" else b"\0\0\x20\xd4"


def marker_lives(**options):
    return build_probe("marker_lives", *SDT_FLAGS, **options)


def marker_library(**options):
    return build_probe("marker_library", *SDT_FLAGS, "-shared", "-fPIC", **options)
