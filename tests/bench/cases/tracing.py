"""What a traced call costs."""

from ..model import Case, Command, Figure, program, strace, utrace


def filtered(scaled):
    calls = scaled(2_000_000)
    loop = [program("getppid_loop"), calls]
    return Case(
        f"{calls:,} getppid under -e futex",
        {
            "untraced": Command(loop),
            "allow-all filter": Command([program("allow_all", static=True), *loop]),
            "utrace": utrace("-e", "futex", *loop, lines=1),
        },
        [
            Figure("seconds", "utrace", over="allow-all filter", target=("<=", 1.1)),
            Figure("seconds", "allow-all filter", over="untraced"),
        ],
    )


def shown(scaled):
    calls = scaled(50_000)
    loop = [program("getppid_loop"), calls]
    return Case(
        f"{calls:,} getppid, all shown",
        {
            "strace": strace(*loop, lines=calls),
            "bare ptrace loop": Command([program("ptrace_loop", static=True), *loop]),
            "utrace": utrace(*loop, lines=calls),
        },
        [
            Figure("seconds", "strace", over="utrace", target=(">=", 1.5)),
            Figure("seconds", "strace", over="bare ptrace loop"),
        ],
    )


def memory(scaled):
    few, many = scaled(2_000), scaled(200_000)
    return Case(
        f"peak memory with {few:,} and with {many:,} getppid, all shown",
        {
            "few calls": utrace(program("getppid_loop"), few, lines=few),
            "many calls": utrace(program("getppid_loop"), many, lines=many),
        },
        [
            Figure("megabytes", "many calls", target=("<", 8)),
            Figure("megabytes", "many calls", over="few calls", target=("<=", 1.1)),
        ],
        max_runs=3,
    )


CASES = [filtered, shown, memory]
