"""What --sample costs."""

from ..model import Case, Command, Figure, program, utrace


def sampled(scaled):
    rounds = scaled(10_000)
    work = [program("cpu_bound"), rounds]
    traced = {
        "utrace --sample": utrace("--sample=999", *work, lines=rounds // 50),
        "utrace --sample --flamegraph": utrace(
            "--sample=999", "--flamegraph=graph.svg", *work, lines=rounds // 50
        ),
    }
    return Case(
        "samples at 999 Hz of a program that only computes, 25 frames deep",
        {"untraced": Command(work), **traced},
        [Figure("seconds", name, over="untraced", target=("<=", 1.05)) for name in traced],
    )


CASES = [sampled]
