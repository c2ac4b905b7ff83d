"""--leaks, --summary-by=peer, and what else is known of sockets."""

import os
import re
import signal
import socket
from pathlib import Path

import pytest

from harness import (
    build_probe,
    parse_json_lines,
    read_text,
    run,
    start,
    start_utrace,
    utrace,
    wait_until_blocked_in,
    wait_until_traced,
)
from harness.engines import WAYS, asked


@pytest.mark.parametrize("way", WAYS)
def test_leaks(way):
    probe = build_probe("leaky", "-pthread")
    leaks = parse_json_lines(asked(way, ["--leaks", "--json"], [probe], recorded_with=["-k"]))
    found = {}
    for leak in leaks:
        (name,) = {Path(each["path"]).name for each in leak["descriptors"]}
        assert name in [frame.get("symbol") for frame in leak["stack"]]
        found[name] = leak["count"], leak["inherited"], leak["descriptors"][0]["comm"]
    assert found == {
        "thrice": (3, 0, "leaky"),
        "duplicated": (2, 0, "leaky"),
        "inherited": (1, 1, "true"),
        "sent": (1, 0, "true"),
    }


def test_leaks_at_a_detach():
    script = "input(); kept = open('/etc/passwd'); print('opened', flush=True); input()"
    target = start("python3", "-c", script)
    wait_until_blocked_in(target.pid, "read")
    tracer = start_utrace("--leaks", "-p", target.pid)
    wait_until_traced(target.pid)
    target.send("\n")
    target.wait_for_stdout("opened")
    tracer.send_signal(signal.SIGINT)
    text = tracer.wait().stderr
    assert f"open: 1\n\n1 descriptor from openat\n  {target.pid} (python3): 3 /etc/passwd\n" in text
    assert "(python)" in text


def test_no_leak():
    assert asked("ptrace", ["--leaks"], ["sh", "-c", "ls | cat >out"]).startswith("No descriptor")


UPSTREAMS = """
import asyncio, socket

async def main():
    async def serve(delay):
        async def answer(reader, writer):
            while await reader.read(9):
                await asyncio.sleep(delay)
                writer.write(b"answer")
        server = await asyncio.start_server(answer, "127.0.0.1", 0)
        return server.sockets[0].getsockname()

    async def ask(address, times):
        reader, writer = await asyncio.open_connection(*address)
        for _ in range(times):
            writer.write(b"ask")
            await reader.read(9)

    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    await ask(await serve(0), 5)
    await ask(await serve(0.3), 2)
    await asyncio.gather(ask(closed.getsockname(), 1), return_exceptions=True)

asyncio.run(main())
"""


@pytest.mark.parametrize("way", WAYS)
def test_a_slow_upstream_shows_behind_epoll(way):
    rows = parse_json_lines(
        asked(way, ["--summary-by=peer", "--json"], ["python3", "-c", UPSTREAMS])
    )
    slow = next(row for row in rows if row["replies"] == 2)
    quick = next(row for row in rows if row["replies"] == 5)
    clients = next(row for row in rows if row["peer"] == "127.0.0.1 (client)")
    (refused,) = [row for row in rows if row["errors"] and row["peer"].startswith("127")]
    assert (
        slow["reply_p50_ns"] > 0.29e9 and slow["reply_total_ns"] > 0.6e9 and slow["connect_p50_ns"]
    )
    assert (quick["connections"], quick["bytes_written"], quick["bytes_read"]) == (1, 15, 30)
    assert (clients["connections"], clients["bytes_read"], clients["replies"]) == (2, 21, 0)
    assert refused["connections"] == 1 and "connect_p50_ns" not in refused


@pytest.mark.parametrize("engine", [[], ["--no-stop"]])
def test_a_connection_from_before_the_attach(engine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = (
            f"import socket; s = socket.create_connection({server.getsockname()});"
            "print('connected', flush=True); input(); s.send(b'ask'); s.recv(9)"
        )
        target = start("python3", "-c", script)
        target.wait_for_stdout("connected")
        wait_until_blocked_in(target.pid, "read")
        options = ["--summary-by=peer", "--json", "-o", "trace"]
        tracer = start_utrace(*engine, *options, "-p", target.pid, root=True)
        tracer.wait_for_stderr("attached")
        target.send("\n")
        with server.accept()[0] as accepted:
            accepted.send(accepted.recv(9))
            tracer.wait().check()
        (row,) = parse_json_lines(read_text("trace"))
        assert (row["peer"], row["replies"]) == (f"127.0.0.1:{server.getsockname()[1]}", 1)


REFUSED = """
import socket
closed = socket.socket(); closed.bind(("127.0.0.1", 0))
try: socket.create_connection(closed.getsockname(), timeout=9)
except OSError: pass
"""


@pytest.mark.parametrize("way", WAYS)
def test_errno_selects_what_so_error_gives(way):
    text = asked(way, ["-qq", "--errno=ECONNREFUSED"], ["python3", "-c", REFUSED])
    assert re.fullmatch(
        r"getsockopt\(\d, SOL_SOCKET, SO_ERROR, \[ECONNREFUSED\], \[4\]\) = 0\n", text
    )


@pytest.mark.parametrize("way", WAYS)
def test_summary_by_file_with_yy(way):
    script = (
        "import socket; s = socket.create_server(('127.0.0.1', 0)); "
        "socket.create_connection(s.getsockname()).send(b'abc')"
    )
    options = ["--summary-by=file", "-yy", "--json"]
    rows = parse_json_lines(asked(way, options, ["python3", "-c", script], recorded_with=["-yy"]))
    (row,) = [row for row in rows if row["bytes_written"]]
    assert re.fullmatch(r"TCP:\[127\.0\.0\.1:\d+->127\.0\.0\.1:\d+\]", row["path"])


@pytest.mark.parametrize("way", WAYS)
def test_path_glob_matches_a_unix_socket(way):
    script = (
        "import socket as s; a = s.socket(s.AF_UNIX); a.bind('x.sock'); a.listen();"
        "b = s.socket(s.AF_UNIX); b.connect('x.sock'); b.send(b'hi'); a.accept()[0].recv(9);"
        "s.socketpair()[0].fileno()"
    )
    options = ["-qq", "-e", "%net", f"--path-glob={os.getcwd()}/*.sock", "--json"]
    names = [
        row["name"] for row in parse_json_lines(asked(way, options, ["python3", "-c", script]))
    ]
    assert [name for name in names if not name.startswith("get")] == [
        "bind",
        "listen",
        "connect",
        "sendto",
        "accept4",
        "recvfrom",
    ]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("pattern", ["data/*", "links/*"])
def test_path_glob_follows_an_open_through_a_link(way, pattern):
    run(
        "sh", "-c", "mkdir data links; echo hi >data/f; echo no >other; ln -s ../data/f links/l"
    ).check()
    options = ["-qq", "-e", "openat,read", f"--path-glob={os.getcwd()}/{pattern}"]
    lines = asked(way, options, ["head", "links/l", "other"]).splitlines()
    assert [line.split("(")[0] for line in lines] == ["openat", "read", "read"]
    assert '"links/l"' in lines[0] and '"hi\\n"' in lines[1]


def test_options_that_do_not_shape_the_table_of_peers_are_refused():
    assert "cannot be used" in utrace("--summary-by=peer", "-S", "calls", "true").check(1).stderr
