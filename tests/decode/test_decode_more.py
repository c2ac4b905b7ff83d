"""--decode-more and --secontext."""

import os
import re
from pathlib import Path

import pytest

from described.tables import named_requests, tables
from harness import (
    ABIS,
    build_probe,
    check_decoding,
    parse_json_lines,
    utrace,
)

MORE = {"options": ["--decode-more"], "reference": None, "variants": [[], ["-v", "-y"]]}


def test_requests_of_more_devices():
    expect = [
        'version_major=1, version_minor=6, version_patchlevel=0, name_len=4, name="i915"',
        "{capability=DRM_CAP_PRIME} => {value=0x3}",
        "{height=480, width=640, bpp=32, flags=0} => {handle=7, pitch=0, size=9}",
        'vdisplay=480, vrefresh=0, flags=0, type=0, name="vga", ...}',
        "connector_type=DRM_MODE_CONNECTOR_HDMIA, connector_type_id=0, "
        "connection=DRM_MODE_CONNECTED",
        "access=[SNDRV_PCM_ACCESS_RW_INTERLEAVED], format=[SNDRV_PCM_FORMAT_S16_LE]",
        "rate={min=44100, max=48000}",
        "info=0x77",
        "{buf=NULL, frames=1024} => {result=256}",
        'name="Master", index=0}, type=SNDRV_CTL_ELEM_TYPE_INTEGER, access=0, count=0, '
        "min=0, max=87",
        r'wLength=18, timeout=1000} => {data="\x12\x01"}',
        r'endpoint=0x2, flags=0, buffer="\x6f\x75\x74", buffer_length=3',
        "USBDEVFS_REAPURB, [{type=USBDEVFS_URB_TYPE_BULK, endpoint=0x2, status=-32,",
        "{opcode=nvme_admin_identify, flags=0, nsid=0, addr=NULL, data_len=4096, cdw10=0x1,",
        "timeout_ms=0} => {result=0x100000000}",
    ]
    check_decoding("more_decoded", trace="ioctl", inject="ioctl:retval=2", expect=expect, **MORE)


def test_without_the_option_they_stay_addresses():
    check_decoding("more_decoded", trace="ioctl", inject="ioctl:retval=2", variants=[[]])


def switches_in(signature):
    for item in tables().items_of(signature):
        if (row := tables().types[item.type]).kind == "SWITCH":
            yield row
            yield from switches_in(tables().signatures[row.target]) if row.target else []


@pytest.mark.parametrize("abi", ABIS)
def test_each_struct_has_the_size_that_its_request_states(abi):
    *_, innermost = switches_in(tables().calls[abi]["ioctl"][1])
    assert innermost.count > 40
    for case in tables().cases_of(innermost):
        row = tables().types[tables().items_of(tables().signatures[case.signature])[0].type]
        assert case.label in named_requests(abi).values()
        if row.kind == "POINTER":
            assert tables().types[row.target].size == case.label >> 16 & 0x3FFF, hex(case.label)


def test_events_are_decoded():
    expect = [
        '[{wd=1, mask=IN_CREATE, cookie=0, len=16, name="new"}, {wd=1, mask=IN_DELETE,',
        "[{ssi_signo=SIGUSR1, ssi_code=SI_TKILL, ssi_pid=",
        '"' + r"\0" * 20 + '"',
    ]
    check_decoding("more_decoded", "events", trace="read", expect=expect, **MORE)


def test_events_of_fanotify_name_their_file():
    command = [build_probe("more_decoded"), "events"]
    trace = utrace("--decode-more", "-y", "-e", "read", *command, root=True).check().stderr
    if "read(-1, " in trace:
        pytest.skip("this kernel has no fanotify")
    assert re.search(r"\[{event_len=24, vers=3, mask=FAN_CLOSE_WRITE, fd=\d+<\S+/new>", trace)


@pytest.fixture
def labelled():
    Path("folder").mkdir()
    Path("folder/file").touch()
    try:
        os.setxattr("folder/file", "security.selinux", b"system_u:object_r:etc_t:s0\0")
    except OSError:
        pytest.skip("files cannot be labelled here")


@pytest.mark.usefixtures("labelled")
@pytest.mark.parametrize(
    ("option", "shown"),
    [("--secontext", "etc_t"), ("-esecontext=full", "system_u:object_r:etc_t:s0")],
)
def test_contexts_of_paths_and_descriptors(option, shown):
    script = "import os; os.open('file', 0, dir_fd=os.open('folder', 0)); os.open('file', 0)"
    trace = utrace(option, "-a0", "-e", "openat", "python3", "-c", script).stderr
    assert re.search(rf'"file" \[{shown}\], O_RDONLY\|O_CLOEXEC\) = 4 \[{shown}\]\n', trace)
    assert '"file", O_RDONLY|O_CLOEXEC) = -1 ENOENT' in trace


@pytest.mark.usefixtures("labelled")
def test_contexts_in_json():
    trace = utrace(
        "--secontext", "-q", "--json", "-P", Path("folder/file").resolve(), "cat", "folder/file"
    )
    calls = [call for call in parse_json_lines(trace.stderr) if call["type"] == "syscall"]
    assert calls[-1]["args"]["fd_context"] == "etc_t"


@pytest.mark.parametrize("option", ["--secontext", "--kvm=vcpu"])
@pytest.mark.parametrize("other", ["--record=run", "--no-stop"])
def test_what_only_a_stopped_thread_tells_is_refused(option, other):
    assert "cannot be used with" in utrace(option, other, "true", root=True).check(1).stderr
