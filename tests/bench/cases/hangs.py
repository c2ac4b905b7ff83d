"""What --hang costs on a service of many processes."""

from ..model import Case, Command, Figure, program, utrace


def hang_tree(scaled):
    processes, threads = scaled(200), 10
    snapshot = utrace("--hang", "--tree", "-p", "PID").words
    words = [program("many_sleepers"), processes, threads, *snapshot]
    return Case(
        f"--hang --tree on {processes} processes of {threads} threads",
        {
            "the whole": Command(words, lines=processes * 5, reports_seconds=True),
            "a thread's stop": Command(["env", "HOLD=1", *words], reports_seconds=True),
        },
        [
            Figure("seconds", "the whole", target=("<", 1)),
            Figure("seconds", "a thread's stop", target=("<", 0.02)),
        ],
    )


CASES = [hang_tree]
