"""What --sched costs."""

from ..model import Case, Figure, program, utrace


def with_and_without(title, *arguments, lines):
    return Case(
        title,
        {
            "utrace": utrace(*arguments, lines=lines),
            "utrace --sched": utrace("--sched", *arguments, lines=lines),
        },
        [Figure("seconds", "utrace --sched", over="utrace", target=("<=", 1.5))],
    )


def sched_contended(scaled):
    rounds = scaled(3_000)
    title = f"-f -e futex on four threads that pass a mutex around {rounds:,} times"
    return with_and_without(
        title, "-f", "-e", "futex", program("passed_turn"), rounds, lines=rounds
    )


def sched_short_calls(scaled):
    calls = scaled(50_000)
    title = f"{calls:,} getppid, all shown"
    return with_and_without(title, program("getppid_loop"), calls, lines=calls)


CASES = [sched_contended, sched_short_calls]
