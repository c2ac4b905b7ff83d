"""What it costs to record and to replay."""

from harness import utrace_path

from ..model import Case, Command, Figure, program, utrace


def record(*command):
    return Command([utrace_path(), "--record=trace", *command])


def replay_of_loop(calls):
    command = utrace("--replay=input", lines=calls)
    command.preparation = [utrace_path(), "--record=input", program("getppid_loop"), calls]
    return command


def recording(scaled):
    calls = scaled(200_000)
    loop = [program("getppid_loop"), calls]
    return Case(
        f"{calls:,} getppid, to text and to a recording, and that to text",
        {
            "text": utrace(*loop, lines=calls),
            "record": record(*loop),
            "replay": replay_of_loop(calls),
        },
        [
            Figure("seconds", "record", over="text", target=("<=", 1)),
            Figure("cpu_seconds", "record", over="text"),
            Figure("seconds", "text", over="replay", target=(">=", 30)),
        ],
    )


def recording_size(scaled):
    # Folders that an ordinary user cannot read would make find fail.
    find = ["find", "/usr" if scaled(10) >= 10 else "/usr/include"]
    tolerant = ["sh", "-c", '"$@" 2>/dev/null; test -s trace', "sh"]
    return Case(
        f"{' '.join(find)}, to text and to a recording",
        {
            "text": Command([*tolerant, *utrace(*find).words], lines=100),
            "record": Command([*tolerant, *record(*find).words]),
        },
        [
            Figure("trace_megabytes", "text", over="record", target=(">=", 3)),
            Figure("seconds", "record", over="text", target=("<=", 1)),
        ],
        max_runs=3,
    )


def recording_growth(scaled):
    few = scaled(100_000)
    many = 10 * few
    return Case(
        f"recording and replaying {few:,} and {many:,} getppid",
        {
            "record few": record(program("getppid_loop"), few),
            "record many": record(program("getppid_loop"), many),
            "replay few": replay_of_loop(few),
            "replay many": replay_of_loop(many),
        },
        [
            Figure(quantity, f"{step} many", over=f"{step} few", target=("<=", bound))
            for step in ("record", "replay")
            for quantity, bound in (("seconds", 11), ("megabytes", 1.1))
        ],
        max_runs=3,
    )


CASES = [recording, recording_size, recording_growth]
