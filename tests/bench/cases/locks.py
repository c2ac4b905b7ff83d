"""What --locks costs."""

from ..model import Case, Figure, program, strace, utrace


def locks(scaled):
    items = scaled(10_000)
    queue = [program("contended"), items]
    return Case(
        f"{items:,} items through a short queue, between eight threads",
        {
            "strace -f -e futex": strace("-f", "-e", "futex", *queue, lines=items),
            "utrace -f -e futex": utrace("-f", "-e", "futex", *queue, lines=items),
            "utrace --locks": utrace("--locks", *queue, lines=items),
        },
        [
            Figure("seconds", "utrace --locks", over="strace -f -e futex", target=("<=", 1)),
            Figure("seconds", "utrace --locks", over="utrace -f -e futex"),
        ],
    )


CASES = [locks]
