"""What --slowest and the percentiles cost."""

from ..model import Case, Figure, program, utrace


def questions(scaled):
    calls = scaled(50_000)

    def asking(*options, count=calls):
        return utrace("-c", *options, program("getppid_loop"), count, lines=5)

    both = ["--slowest", "-U", "calls,p50,p99,p99.9"]
    return Case(
        f"{calls:,} getppid under -c, with --slowest and percentiles",
        {
            "-c": asking(),
            "asking": asking(*both),
            "ten times the calls": asking(*both, count=10 * calls),
        },
        [
            Figure("seconds", "asking", over="-c", target=("<=", 1.1)),
            Figure("megabytes", "ten times the calls", over="asking", target=("<=", 1.1)),
        ],
        max_runs=3,
    )


CASES = [questions]
