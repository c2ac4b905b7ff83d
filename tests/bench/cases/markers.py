"""What SDT markers cost."""

from ..model import Case, Command, Figure, program, utrace


def marker_hits(scaled):
    count = scaled(50_000)
    return Case(
        f"{count:,} marker hits, or as many getppid, all shown",
        {
            "hits": utrace("--usdt=bench:hit", program("marker_loop"), count, lines=count),
            "calls": utrace(program("getppid_loop"), count, lines=count),
        },
        [Figure("seconds", "hits", over="calls", target=("<=", 1.0))],
    )


def other_markers(scaled):
    count = scaled(1_000_000_000)
    loop = [program("marker_loop"), count]
    return Case(
        f"{count:,} passes over one marker, while another is traced",
        {
            "untraced": Command(loop),
            "utrace": utrace("-e", "none", "--usdt=bench:never", *loop, lines=1),
        },
        [Figure("seconds", "utrace", over="untraced", target=("<=", 1.05))],
    )


CASES = [marker_hits, other_markers]
