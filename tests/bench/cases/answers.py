"""What --overview, --leaks, --summary-by=peer, and their limits cost."""

from harness import build_probe

from ..model import Case, Figure, utrace

FIND = ["find", "/usr/include", "-type", "f", "-size", "+1"]
CLIENT = """
import socket, sys
server = socket.create_server(("127.0.0.1", 0))
for _ in range(int(sys.argv[1])):
    with socket.create_connection(server.getsockname()) as client, server.accept()[0] as served:
        for _ in range(4):
            client.send(b"ask"); served.recv(9); served.send(b"answer"); client.recv(9)
"""
CHEAP = ("<=", 1.15)


def answers_files(_):
    return Case(
        "find, which does little but use files",
        {
            "-c": utrace("-f", "-c", *FIND, lines=5),
            "--overview": utrace("--overview", *FIND, lines=5),
            "-k": utrace("-f", "-k", *FIND, lines=5),
            "--leaks": utrace("--leaks", *FIND, lines=1),
        },
        [
            Figure("seconds", "--overview", over="-c", target=CHEAP),
            Figure("seconds", "--leaks", over="-k", target=CHEAP),
        ],
        max_runs=3,
    )


def answers_sockets(scaled):
    count = scaled(200)

    def asking(option, times=1):
        return utrace("-f", option, "python3", "-c", CLIENT, count * times, lines=3)

    return Case(
        f"{count:,} connections on loopback, with four requests each",
        {
            "-c": asking("-c"),
            "--overview": asking("--overview"),
            "by peer": asking("--summary-by=peer"),
            "ten times as many": asking("--overview", 10),
        },
        [
            Figure("seconds", "--overview", over="-c", target=CHEAP),
            Figure("seconds", "by peer", over="-c", target=CHEAP),
            Figure("megabytes", "ten times as many", over="--overview", target=("<=", 1.1)),
        ],
        max_runs=3,
    )


def answers_names(_):
    def looking(count):
        return utrace("--fast", "--overview", build_probe("many_names"), count, lines=5)

    return Case(
        "--overview on more names than its limit",
        {"100,000": looking(100_000), "1,000,000": looking(1_000_000)},
        [Figure("megabytes", "1,000,000", over="100,000", target=("<=", 1.1))],
        max_runs=1,
    )


CASES = [answers_files, answers_sockets, answers_names]
