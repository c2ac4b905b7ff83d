"""What a program plants cannot hang root's utrace, use up its memory or lead it to other files."""

import ctypes
import os
import re
import shutil
import struct
import zlib
from pathlib import Path

import pytest

from harness import build_probe, give_to_user, read_text, run, start_utrace, utrace
from harness.stacks import parse_stacks, trace_stacks

AS_NOBODY = ["-u", "nobody", "-e", "getppid", "--stack-trace=inline"]
IN_OPEN = 0x20
MEGABYTE = 1 << 20
SHF_COMPRESSED = 0x800

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


class Watch:
    """Tells whether anybody has opened a file."""

    def __init__(self, path):
        libc = ctypes.CDLL(None)
        self.events = os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0)
        assert libc.inotify_add_watch(self.events.fileno(), os.fsencode(path), IN_OPEN) > 0

    def was_opened(self):
        with self.events:
            return bool(self.events.read(4096))


def tool(*command):
    run(*command, root=True).check()


def library(*flags, path="alpha.so"):
    built = build_probe("stack_library", "-shared", "-fPIC", *flags)
    copy = Path(shutil.copy(built, path)).resolve()
    give_to_user(copy)
    return copy


def stripped_library(*flags, path="alpha.so"):
    """Its debug link names alpha.debug, whose contents are in the file `target`."""
    stripped = library(*flags, path=path)
    tool("objcopy", "--only-keep-debug", stripped, "alpha.debug")
    tool("objcopy", "--strip-all", "--add-gnu-debuglink=alpha.debug", stripped)
    target = Path("alpha.debug").rename("target").resolve()
    target.chmod(0o644)
    return stripped, target


def innermost_name(*steps, options=AS_NOBODY, **keywords):
    """Only the full symbol table has it, and it is "hidden"."""
    loader = build_probe("stack_loader")
    (stack,) = trace_stacks(loader, *steps, "call", options=options, root=True, **keywords)
    return stack.frames[1].symbol


# Links


@pytest.mark.parametrize("has_openat2", [True, False])
@pytest.mark.parametrize("secrecy", ["file", "folder"])
def test_debug_link_reaches_only_what_the_program_could_read(secrecy, has_openat2):
    failing = [build_probe("with_failing_calls"), "openat2", "--"]
    under = [] if has_openat2 else failing
    alpha, target = stripped_library()
    os.mkdir("folder")
    target = target.rename("folder/target").resolve()
    os.symlink(target, "alpha.debug")
    assert innermost_name("load", alpha, under=under) == "hidden"

    (target if secrecy == "file" else target.parent).chmod(0o750)
    watch = Watch(target)
    assert innermost_name("load", alpha, under=under) is None
    assert not watch.was_opened()


def test_debug_file_that_one_of_the_programs_groups_may_read():
    alpha, target = stripped_library()
    os.chown(target, 0, 4242)
    target.rename("alpha.debug").chmod(0o640)
    loader = [build_probe("stack_loader"), "load", alpha, "call"]
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--groups=4242"]
    (stack,) = trace_stacks(*user, *loader, root=True)
    assert stack.frames[1].symbol == "hidden"


def test_symlink_in_a_chroot_stays_inside():
    os.mkdir("jail")
    _, target = stripped_library(path="jail/alpha.so")
    os.symlink("/inside", "jail/alpha.debug")
    # From our root, the library is /.../jail/alpha.so; in its own, that path is the program's.
    mirror = Path("jail", *Path("jail").resolve().parts[1:])
    mirror.mkdir(parents=True)
    (mirror / "alpha.debug").symlink_to(target)
    watch = Watch(target)
    assert innermost_name("chroot", "jail", "load", "/alpha.so", options=["-e", "getppid"]) is None
    assert not watch.was_opened()


def test_root_in_a_mount_namespace_cannot_name_files_outside():
    os.mkdir("outside")
    os.mkdir("inside")
    _, target = stripped_library(path="inside/alpha.so")
    watch = Watch(target.rename("outside/alpha.debug"))
    steps = ["bind", "inside", "outside", "load", "outside/alpha.so"]
    assert innermost_name(*steps, options=["-e", "getppid"]) is None
    assert not watch.was_opened()


def make_secret(path):
    shutil.copy(library(path="other.so"), path)
    os.chown(path, 0, 0)
    os.chmod(path, 0o600)


def make_device(path):
    os.mknod(path, 0o20666, os.stat("/dev/zero").st_rdev)


@pytest.mark.parametrize("make", [make_secret, os.mkfifo, make_device])
@pytest.mark.parametrize("way", ["debug link", "alt link", "dwo", "deleted library"])
def test_what_a_file_names_is_not_opened(way, make):
    bait = Path("bait").resolve()
    steps = []
    if way == "debug link":
        alpha, _ = stripped_library()
        os.symlink(bait, "alpha.debug")
    elif way == "alt link":
        alpha = library()
        Path("link").write_bytes(bytes(bait) + b"\0" + bytes(range(20)))
        tool("objcopy", "--add-section", ".gnu_debugaltlink=link", alpha)
    elif way == "dwo":
        alpha = Path("alpha.so").resolve()
        source = Path(__file__).parents[1] / "probes" / "stack_library.c"
        tool("gcc", "-g", "-gsplit-dwarf", "-shared", "-fPIC", source, "-o", alpha)
        (bait,) = Path.cwd().glob("*.dwo")
        bait.unlink()
    else:
        alpha = library()
        os.symlink(bait, "alpha.so (deleted)")
        steps = ["delete", alpha]
    make(bait)
    watch = Watch(bait)
    innermost_name("load", alpha, *steps, options=[*AS_NOBODY, "--locks", "--usdt=*:*"])
    assert not watch.was_opened()


@pytest.mark.parametrize("kind", ["symlink", "fifo"])
def test_file_of_ff_that_is_swapped(kind):
    Path("precious").write_text("")
    plant = "ln -s precious" if kind == "symlink" else "mkfifo"
    script = f"rm log.$$; {plant} log.$$; cd /"
    result = utrace("-u", "nobody", "-ff", "-o", "log", "sh", "-c", script, root=True)
    assert re.search(r"log\.\d+: ", result.stderr) and not read_text("precious")


# Sizes


class Elf:
    """Changes the section headers of a 64-bit file, which the loader does not read."""

    FIELDS = {"flags": 8, "offset": 24, "size": 32, "info": 44}

    def __init__(self, path):
        self.path = path
        self.contents = bytearray(path.read_bytes())
        (self.table,) = struct.unpack_from("<Q", self.contents, 40)
        listing = run("readelf", "-SW", path).check().stdout
        self.indexes = {name: int(i) for i, name in re.findall(r"\[ *(\d+)\] (\S*)", listing)}

    def change(self, section, **fields):
        for field, value in fields.items():
            at = self.table + 64 * self.indexes[section] + self.FIELDS[field]
            struct.pack_into("<Q", self.contents, at, value)

    def save(self, size=None):
        self.path.write_bytes(self.contents)
        os.truncate(self.path, size or len(self.contents))


def claim_sections(elf):
    elf.contents[60:62] = bytes(2)
    elf.change("", size=2_000_000)
    elf.save(1 << 30)


def claim_table(section):
    def claim(elf):
        elf.change(section, size=24 * 20 * MEGABYTE)
        elf.save(1 << 30)

    claim.__name__ = f"claim{section}"
    return claim


def have_no_sections(elf):
    elf.contents[40:48], elf.contents[60:64] = bytes(8), bytes(4)
    elf.save(1 << 30)


def compress_zeros(elf):
    size = 200 * MEGABYTE
    packer = zlib.compressobj(1)
    packed = b"".join(packer.compress(bytes(MEGABYTE)) for _ in range(size // MEGABYTE))
    section = struct.pack("<QQQ", 1, size, 1) + packed + packer.flush()
    elf.contents += bytes(-len(elf.contents) % 8)
    elf.change(".debug_str", flags=SHF_COMPRESSED, offset=len(elf.contents), size=len(section))
    elf.contents += section
    elf.save()


def peak_megabytes(*arguments):
    """Of utrace itself, as its program sees it when ARGUMENTS have run."""
    script = '"$@" && grep VmHWM /proc/$PPID/status'
    options = [*AS_NOBODY, "-f", "--no-seccomp-bpf", "-o", "trace"]
    result = utrace(*options, "sh", "-c", script, "sh", *arguments, root=True).check()
    assert "getppid" in [stack.event for stack in parse_stacks(read_text("trace"))]
    return int(re.search(r"VmHWM:\s*(\d+)", result.stdout)[1]) >> 10


TABLES = [".shstrtab", ".symtab", ".strtab", ".eh_frame", ".eh_frame_hdr", ".debug_info"]


@pytest.mark.parametrize(
    "inflate", [claim_sections, have_no_sections, compress_zeros, *map(claim_table, TABLES)]
)
def test_small_library_cannot_claim_much_memory(inflate):
    alpha = library()
    command = [build_probe("stack_loader"), "load", alpha, "call"]
    usual = peak_megabytes(*command)
    inflate(Elf(alpha))
    assert peak_megabytes(*command) < usual + 50


def test_sparse_perf_map():
    command = [build_probe("stack_jit"), "name", "first\n"]
    usual = peak_megabytes(*command, "call")
    assert peak_megabytes(*command, "size", 1 << 40, "call") < usual + 50
    assert "(first+" in read_text("trace")


def test_sparse_debug_file_is_not_read_for_its_checksum():
    alpha, target = stripped_library("-Wl,--build-id=none")
    os.truncate(target.rename("alpha.debug"), 1 << 30)
    steps = ["load", alpha, "call", "await"]
    tracer = start_utrace(
        *AS_NOBODY, "--no-seccomp-bpf", build_probe("stack_loader"), *steps, root=True
    )
    tracer.wait_for_stdout("waiting")
    assert int(re.search(r"rchar: (\d+)", read_text(f"/proc/{tracer.pid}/io"))[1]) < 200 * MEGABYTE
