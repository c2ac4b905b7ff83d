"""The file itself: released formats stay readable, and no file harms the reader."""

import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from harness import (
    BUILD_DIR,
    IS_SANITIZED,
    SOURCE_DIR,
    give_to_user,
    parse_json_lines,
    reachable,
    read_text,
    run,
    utrace,
    utrace_path,
)
from harness.fuzzers import built_fuzzer, check_fuzzer_finds_nothing

RECORDINGS = SOURCE_DIR / "tests" / "recordings"
MADE_UP = sorted(RECORDINGS.glob("format-?.utrace"))
SAMPLES = sorted(RECORDINGS.glob("format-*.utrace"))
# As in tests/recordings/files.am.
OPTIONS = ["-v", "-y", "-Y", "-ttt", "-T", "--stack-trace=inline"]
HEADER = b"\x89utrace\n\1\0\0\0"
TRAILER_SIZE = 12
MUTATIONS = 2500


def store(data):
    Path("changed").write_bytes(data)
    give_to_user(Path("changed"))


def replay_of(data, *options):
    store(data)
    # AddressSanitizer reserves terabytes.
    cap = [] if IS_SANITIZED else ["prlimit", f"--as={512 << 20}"]
    return run(*cap, utrace_path(), "--replay=changed", "-o", "trace", *options)


def blocks_of(data):
    blocks, rest = [], data[len(HEADER) :]
    while len(rest) > TRAILER_SIZE:
        size = 8 + struct.unpack_from("<I", rest)[0]
        blocks.append(rest[:size])
        rest = rest[size:]
    return blocks


@pytest.fixture
def sample():
    return MADE_UP[0].read_bytes()


@pytest.fixture
def newest():
    return MADE_UP[-1].read_bytes()


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_sample_replays_as_it_did(path):
    assert "not captured" not in replay_of(path.read_bytes(), *OPTIONS).check().stderr
    assert read_text("trace") == path.with_suffix(".txt").read_text()
    replay_of(path.read_bytes(), *OPTIONS, "--json").check()
    expected = path.with_suffix(".jsonl").read_text()
    assert parse_json_lines(read_text("trace")) == parse_json_lines(expected)


def test_made_up_events_are_recorded_as_in_the_newest_sample():
    maker = BUILD_DIR / "tests" / "recordings" / "make-sample"
    if not maker.exists():
        pytest.skip("no make-sample: run make check")
    run("sh", "-c", '"$0" >made', reachable(maker)).check()
    utrace("--replay=made", "-o", "trace", *OPTIONS).check()
    assert read_text("trace") == MADE_UP[-1].with_suffix(".txt").read_text()


def test_recorded_additions_show_without_their_options(sample):
    replay_of(sample).check()
    for text in "sample:request(", "page fault", "cpu sample", "mutex queue.lock", "runq":
        assert text in read_text("trace")


def test_foreign_and_newer_files_are_refused(sample):
    for foreign in b"execve(...)\n" * 9, b"", b"\x28\xb5\x2f\xfd":
        assert re.search("not a utrace recording.*offset 0", replay_of(foreign).check(1).stderr)
    newer = sample[:8] + b"\t" + sample[9:]
    assert "format version 9 at offset 8 is newer" in replay_of(newer).check(1).stderr


@pytest.mark.parametrize("path", MADE_UP, ids=lambda path: path.stem)
def test_damage_gets_its_cause_and_offset(path):
    sample = path.read_bytes()
    for offset in random.Random(1).sample(range(len(HEADER), len(sample)), 20):
        damaged = sample[:offset] + bytes([sample[offset] ^ 0x55]) + sample[offset + 1 :]
        assert re.search(r"offset \d+ is damaged: .", replay_of(damaged).check(1).stderr)


def test_lost_block_and_trailing_data_are_damage(sample):
    settings, _, last = blocks_of(sample)
    message = replay_of(HEADER + settings + last).check(1).stderr
    assert f"offset {len(HEADER + settings)} is damaged" in message
    assert f"at offset {len(sample)}" in replay_of(sample * 2).check(1).stderr


def test_cut_file_replays_its_whole_blocks(sample):
    settings, first, _ = blocks_of(sample)
    whole = len(HEADER + settings + first)
    for size in whole, whole + 3, len(sample) - 1:
        message = replay_of(sample[:size]).check().stderr
        assert f"incomplete: it breaks off at offset {whole}" in message
        assert "restart_syscall" in read_text("trace").splitlines()[-1]
    for size in 3, len(HEADER), len(HEADER) + 9:
        assert "incomplete" in replay_of(sample[:size]).check(1).stderr


def number(value):
    return bytes([value & 127 | 128]) + number(value >> 7) if value > 127 else bytes([value])


def frame(data, claimed=None):
    """A zstd frame that is not compressed."""
    step = 1 << 17
    packed = b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", claimed or len(data))
    for start in range(0, len(data) or 1, step):
        piece = data[start : start + step]
        packed += (len(piece) << 3 | (start + step >= len(data))).to_bytes(3, "little") + piece
    return packed


def frames(numbers, strings=b"", events=0):
    return frame(numbers) + frame(strings) + frame(bytes(events)) + frame(bytes(events))


def attached(tid, captures=b""):
    return b"\x10\1" + number(tid) + b"\3\1" + captures + b"\0"


def crafted(sample, packed):
    lengths = struct.pack("<II", len(packed), len(packed) ^ 0xFFFFFFFF ^ 1)
    return HEADER + blocks_of(sample)[0] + lengths + packed


BEYOND_LIMITS = {
    "unpacked size is over the limit": lambda: frame(b"", claimed=1 << 40),
    "more threads than": lambda: frames(b"".join(map(attached, range(1, 65538))), events=65537),
    "more captures than": lambda: frames(attached(1, b"\2\0\0\0" * 65537), events=1),
    "more frames than": lambda: frames(b"\3\0\0\0\0\0\0\0" * (2**20 + 1)),
    "more texts than": lambda: frames(b"\2" * (2**20 + 1), bytes(2**20 + 1)),
    "text is longer than": lambda: frames(b"\2", number(16385) + b"x" * 16385),
    "string runs past": lambda: frames(b"\2", number(1 << 60)),
    "never described": lambda: frames(attached(1, b"\3\0\1\7"), events=1),
    "out of order": lambda: frames(attached(1) * 2, events=2),
    "unknown type": lambda: frames(b"\x7f"),
}


@pytest.mark.parametrize("cause", BEYOND_LIMITS)
def test_file_beyond_a_limit_is_refused(sample, cause):
    assert cause in replay_of(crafted(sample, BEYOND_LIMITS[cause]())).check(1).stderr


@pytest.mark.parametrize("option", ["--json", "-Z", "--slowest"])
def test_many_threads_in_large_calls_do_not_exhaust_memory(sample, option):
    text_and_frame = b"\2" + b"\3\1\0\1\0\0\0\0"
    entry = b"\x11\0\0\0\0" + b"\3\0\x7f" + bytes(127) + b"\0"
    threads = b"".join(attached(tid) + entry for tid in range(1, 1001))
    data = crafted(sample, frames(text_and_frame + threads, number(16384) + b"x" * 16384, 2000))
    result = replay_of(data, "-k", option, "-o", "/dev/null")
    assert re.search(r"offset \d+, .* more than the limit", result.check(1).stderr)
    replay_of(data, option).check()


def with_records(newest, *records):
    """The settings of NEWEST, and a block of RECORDS, each given as its four columns."""
    lengths = b"".join(number(len(column)) for record in records for column in record)
    packed = b"".join(frame(b"".join(column)) for column in zip(*records)) + frame(lengths)
    start = newest[: len(HEADER)] + blocks_of(newest)[0]
    head = struct.pack("<II", len(packed), len(packed) ^ 0xFFFFFFFF ^ 1)
    return start + head + packed + struct.pack("<QI", len(start), 1)


def test_records_of_a_newer_utrace_are_skipped(newest):
    no_parent = b"\0"
    data = with_records(
        newest,
        (attached(7, no_parent), b"", b"\0", b"\0"),
        (b"\x0c\xff\xff", b"junk", b"\xff", b"x"),
        (attached(8, no_parent + b"\x63\xff"), b"junk", b"\0", b"\0"),
        (b"\x70\1\7\xff", b"", b"\0", b"\0"),
        (b"\x15\0\5\0", b"", b"\0", b"\0"),
        (b"\4", b"", b"", b""),
    )
    assert "3 records or details from a newer" in replay_of(data).check().stderr
    assert read_text("trace").split() == "7 +++ exited with 5 +++".split()


def test_record_may_not_reach_into_the_next(newest):
    data = with_records(newest, (b"\2", b"\5ab", b"", b""), (b"\2", b"\3cde", b"", b""))
    assert "runs past" in replay_of(data).check(1).stderr


def test_file_without_its_trailer_is_incomplete(newest):
    assert "incomplete" in replay_of(newest[:-5]).check().stderr
    assert "other data follows" in replay_of(newest + b"x").check(1).stderr


BUSY_WHILE_BLOCKED = """
import os, threading
reader, writer = os.pipe()
blocked = threading.Thread(target=os.read, args=(reader, 9))
blocked.start()
for count in range(60000):
    os.access(f"/missing/{count:0100}", 0)
os.write(writer, b"late")
"""


def test_replay_starts_in_the_middle_and_shows_the_same():
    utrace("-f", "-k", "--record=run", "/usr/bin/python3", "-c", BUSY_WHILE_BLOCKED).check()
    whole = utrace("--replay=run", "--json", "-e", "execve,write").check().stdout
    first, last = (json["time_us"] for json in parse_json_lines(whole)[:2])
    options = [f"--since={(last - first) * 0.98:.0f}us", "-k", "-Y", "-y", "-s200"]
    data = Path("run").read_bytes()
    replay_of(data, *options).check()
    shown = read_text("trace")
    assert re.search(r'read\(3<pipe:.*"late", 9\) += 4\n > \S+libc', shown)
    assert 100 < shown.count("access(") < 30000

    replay_of(data[:-TRAILER_SIZE], *options).check()
    assert read_text("trace") == shown
    # It has not read the blocks in between.
    middle = len(data) // 3
    replay_of(data[:middle] + bytes(20) + data[middle + 20 :], *options).check()
    assert read_text("trace") == shown


def test_a_short_seeded_fuzzing_finds_nothing():
    fuzzer = built_fuzzer("replay-fuzzer")
    Path("corpus").mkdir()
    for path in SAMPLES:
        shutil.copy(path, "corpus")
    limits = ["-timeout=30", "-rss_limit_mb=1024", "-malloc_limit_mb=128"]
    check_fuzzer_finds_nothing(fuzzer, "corpus", MUTATIONS, limits)
