"""Sound requests whose shape only C decoders know, and all that lies near them.

A message is a list of parts. A part is bytes, or a message that a 64-bit pointer leads to.
"""

import struct

from harness import NATIVE

from .samples import RESULTS, Sample
from .tables import named_requests, tables

_STEP = 4


def words(*values):
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


def quads(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def _text(text, room):
    return text.ljust(room, b"\0")


def _mapper(data, targets=0, flags=0):
    header = words(4, 48, 0, 312 + len(data), 312, targets, 1, flags, 5, 0) + quads(0x801)
    return [header + _text(b"name", 128) + _text(b"uuid", 136) + data]


def _target(step):
    return quads(1, 2) + words(3, step) + _text(b"linear", 16) + b"8:1 100\0"


def _device(step):
    return quads(0x801) + words(step) + b"vol\0" + words(7, 1) + b"uuid-x\0\0"


def _tee(head):
    message = head + words(2) + quads(1, 2, 3, 4, 0x105, 6, 7, 8)
    return [[message], quads(len(message))]


def _scsi(direction, data, count=0):
    head = words(ord("S"), direction) + struct.pack("<BBHI", 3, 4, count, 5)
    reply = words(9, 1, 0, 0, 0, 0) + bytes([1, 2, 3, 2]) + words(0, 1, 7, 1, 0)
    return [head, data, [b"cmd"], [b"sense"], reply]


def _scsi_v4(data, count):
    head = [words(ord("Q"), 0, 0, 3), [b"cmd"], quads(1) + words(1, 2, 3, 4), [b"sense"]]
    reply = words(9, 0x10, 0, 0, 0, 1, 2, 3, 4, 1, 5, 2, 1, 1, 6, 0, 0, 0)
    return [*head, words(count, 5, count, 6), data, data, reply]


def _search(room):
    key = quads(5, 256, 300, 0, 9, 0, 9) + words(1, 84, 2, 0) + bytes(32)
    return [key + room + (quads(1, 256, 0) + words(1, 8) + bytes(8)) * 2]


def _controls():
    number, text = words(0x980900, 0, 0) + quads(5), [words(0x9B0905, 6, 0), [b"radio\0"]]
    return [words(0x980000, 2, 1, 0, 0, 0), [number, *text]]


def _sized(direction, number, size):
    return direction << 30 | size << 16 | ord("E") << 8 | number


_VECTOR = [[b"abc"], quads(3), [b"defg"], quads(4)]
_BIT_SETS = [9, 0x18, 0x19, 0x1A, 0x1B, *range(0x20, 0x27), 0x31, 0x32, *range(0x34, 0x38)]

DEVICE_REQUESTS = [
    ("DM_TABLE_LOAD", _mapper(_target(48) * 2, targets=2)),
    ("DM_TABLE_STATUS", _mapper(_target(48) + _target(96), targets=2)),
    ("DM_TABLE_DEPS", _mapper(words(2, 0) + quads(0x801, 0x802))),
    ("DM_LIST_DEVICES", _mapper(_device(32) + _device(0))),
    ("DM_LIST_VERSIONS", _mapper(words(24, 1, 2, 3) + b"linear\0\0" + words(0, 1, 0, 0, 0x61))),
    ("DM_TARGET_MSG", _mapper(quads(1) + b"message\0", flags=0x10000)),
    ("DM_DEV_RENAME", _mapper(b"new-name\0\0\0\0")),
    ("DM_DEV_SUSPEND", _mapper(b"", flags=2)),
    ("TEE_IOC_OPEN_SESSION", _tee(bytes(range(32)) + words(2, 1, 2, 3, 4))),
    ("TEE_IOC_INVOKE", _tee(words(1, 2, 3, 4, 1))),
    ("TEE_IOC_SUPPL_RECV", _tee(words(1))),
    ("TEE_IOC_SUPPL_SEND", _tee(words(1))),
    ("SG_IO", _scsi(-3, [b"ABCDE"])),
    ("SG_IO", _scsi(-4, _VECTOR, count=2)),
    ("SG_IO", _scsi_v4([b"ABCDEF"], 0)),
    ("SG_IO", _scsi_v4(_VECTOR, 2)),
    ("BTRFS_IOC_TREE_SEARCH", _search(b"")),
    ("BTRFS_IOC_TREE_SEARCH_V2", _search(quads(80))),
    (
        "BTRFS_IOC_INO_PATHS",
        [quads(5, 64, 0, 0, 0, 0), [words(1, 0, 2, 0) + quads(16, 19) + b"ab\0cdef\0"]],
    ),
    ("VIDIOC_G_EXT_CTRLS", _controls()),
    ("VIDIOC_S_EXT_CTRLS", _controls()),
    ("HDIO_DRIVE_CMD", [b"\xec\0\0\1" + b"identity" * 64]),
    *((_sized(2, number, 16), [words(0x61620185, 0, 0x80, 1)]) for number in (6, 10, *_BIT_SETS)),
    *((_sized(2, 0x41, size), [words(*range(6))]) for size in (16, 20, 22, 24, 28)),
    (_sized(1, 0xC1, 24), [words(*range(6))]),
]


def _place(sample, message, change):
    data = b"".join(
        quads(_place(sample, part, change)) if isinstance(part, list) else part for part in message
    )
    return sample.place(change(len(sample.pieces), data))


def _changes(piece):
    """Ends it early, or moves one of its numbers a little or a lot. Padding is left alone."""
    for offset in range(0, len(piece), _STEP):
        if not any(piece[max(offset - 8, 0) : offset + _STEP]) or len(piece) - offset < _STEP:
            continue
        (value,) = struct.unpack_from("<I", piece, offset)
        yield piece[:offset]
        for other in {0, value - 1, value + 1, value + 8, -1} - {value}:
            yield piece[:offset] + words(other) + piece[offset + _STEP :]
    yield piece[:-1]


def request_number(request):
    return request if isinstance(request, int) else named_requests(NATIVE)[request]


def _ioctl(request, message, result, change=lambda _, data: data):
    sample = Sample("ioctl", NATIVE, tables().calls[NATIVE]["ioctl"][0], result)
    sample.args = [2**32 - 1, request_number(request), _place(sample, message, change), 0, 0, 0]
    return sample


def samples_near(request, message):
    yield from (_ioctl(request, message, result) for result in RESULTS)
    for index, piece in enumerate(_ioctl(request, message, 0).pieces):
        for changed in _changes(piece):

            def change(at, data, index=index, changed=changed):
                return changed if at == index else data

            yield _ioctl(request, message, RESULTS[-1], change)


def filled_request(request, byte, result):
    size = max(request_number(request) >> 16 & 0x3FFF, 600)
    return _ioctl(request, [bytes([byte]) * min(size, 0x3000)], result)


def bare_request(request, argument, result):
    sample = _ioctl(request, [], result)
    sample.args[2] = argument
    return sample
