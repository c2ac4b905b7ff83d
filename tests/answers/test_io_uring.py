"""--io-uring."""

import re
from pathlib import Path

import pytest

from harness import (
    build_probe,
    parse_json_lines,
    read_text,
    start,
    start_utrace,
    utrace,
    wait_until_blocked_in,
)
from harness.engines import WAYS, asked

SQPOLL, SQE128, CQE32 = 2, 1 << 10, 1 << 11


def scene(*arguments):
    return [build_probe("ring_user", "-luring"), *arguments]


def ask(way, options, *arguments):
    return asked(way, ["--io-uring", *options], scene(*arguments), recorded_with=["--io-uring"])


def operations(text):
    return [each for each in parse_json_lines(text) if "user_data" in each]


def check_files(text):
    missing, opened, *writes, read, closed = operations(text)
    assert (missing["name"], missing["args"]["pathname"], missing["errno"]) == (
        "io_uring:openat",
        "missing",
        "ENOENT",
    )
    assert [(each["args"]["buf"], each["args"]["offset"], each["ret"]) for each in writes] == [
        ("hello", 5 * i, 5) for i in range(20)
    ]
    assert (read["args"]["buf"], read["args"]["fd"]) == ("hellohello", opened["ret"])
    assert (closed["name"], closed["ret"]) == ("io_uring:close", 0)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "arguments", [["files"], ["registered"], ["files", SQE128 | CQE32]], ids=str
)
def test_operations_are_decoded_as_their_calls(way, arguments):
    check_files(ask(way, ["--json"], *arguments))


@pytest.mark.parametrize("way", WAYS)
def test_text_and_selection(way):
    text = ask(way, ["-qq", "-e", "openat", "-Z", "-P", "missing"], "files")
    assert (
        text == 'io_uring:openat[0x1](AT_FDCWD, "missing", O_RDONLY)'
        " = -1 ENOENT (No such file or directory)\n"
    )


@pytest.mark.parametrize("way", WAYS)
def test_counts(way):
    assert re.search(r" 20 +io_uring:write\n", ask(way, ["-c"], "files"))


@pytest.mark.parametrize("way", WAYS)
def test_bytes_by_file(way):
    assert re.search(r" 10 +100 /\S+/data\n", ask(way, ["--summary-by=file"], "files"))


@pytest.mark.parametrize("way", WAYS)
def test_overview(way):
    rows = parse_json_lines(ask(way, ["--overview", "--json"], "sockets"))
    remote, served = [row for row in rows if row["type"] == "overview_address"]
    assert (remote["connections"], remote["bytes_written"], served["connections"]) == (2, 4, 2)


@pytest.mark.parametrize("way", WAYS)
def test_a_slot_is_no_descriptor(way):
    opened, read = operations(ask(way, ["--json", "-y"], "slot"))
    assert opened["ret"] == read["args"]["fd"] == "fixed:1"


@pytest.mark.parametrize("way", WAYS)
def test_a_result_is_not_given_to_another_operation_with_its_tag(way):
    ends = {
        each["name"]: each.get("errno") or each["state"]
        for each in operations(ask(way, ["--json"], "one-tag"))
    }
    if way.startswith("--"):
        assert ends["io_uring:close"] == "EBADF"
        assert ends["io_uring:timeout"] in ("unfinished", "ECANCELED")
    else:
        assert set(ends.values()) == {"unavailable"}


@pytest.mark.parametrize("way", ["--fast", "--no-stop"])
def test_bpf_sees_what_a_kernel_thread_submits(way):
    check_files(ask(way, ["--json"], "files", SQPOLL))


def test_ptrace_says_what_it_has_missed():
    result = utrace("--io-uring", "-c", *scene("files", SQPOLL)).check()
    assert "SQPOLL" in result.stderr
    assert "24 io_uring operations were lost" in result.stderr


@pytest.mark.parametrize("engine", [[], ["--fast"], ["--no-stop"]])
def test_a_ring_from_before_the_attach(engine):
    target = start(*scene("later"))
    target.wait_for_stdout("ready")
    wait_until_blocked_in(target.pid, "read")
    tracer = start_utrace(
        *engine, "--io-uring", "--json", "-o", "trace", "-p", target.pid, root=True
    )
    tracer.wait_for_stderr("attached")
    target.send("\n")
    tracer.wait().check()
    check_files(read_text("trace"))


def test_a_count_of_bytes_says_that_it_lacks_the_operations():
    assert "--io-uring shows them" in utrace("--summary-by=file", *scene("files")).check().stderr


def test_each_thread_has_its_operations_in_its_own_file():
    result = utrace("-ff", "-o", "t", "--io-uring", *scene("files")).check()
    (path,) = Path().glob("t.*")
    assert result.stderr == ""
    assert re.search(
        r"^<\.\.\. io_uring:openat\[0x1\] resumed>\) += -1 ENOENT", path.read_text(), re.M
    )
