"""How well --locks names waits whose truth is known. With -s, this prints the score."""

from collections import Counter

import pytest

from harness import build_probe, parse_json_lines, reachable, read_text, run, start_utrace, utrace
from harness import lock_zoo as zoo


def cxx(*flags):
    options = ["-std=c++20", "-pthread", "-o", "standard", *flags]
    return [reachable(zoo.compiled("standard.cc", "standard", "g++", "g++", *options))]


def rust(*flags):
    options = ["--edition=2021", *flags]
    return [reachable(zoo.compiled("standard.rs", "standard", "rustc", "rustc", *options))]


def musl():
    flags = ["-D_GNU_SOURCE", "-O2", "-static", "-o", "musl"]
    return [reachable(zoo.compiled("pthreads.c", "musl", "musl-gcc", "musl-tools", *flags))]


def go():
    return [reachable(zoo.compiled("goroutines.go", "goroutines", "go", "golang-go", "build"))]


def stripped(command):
    run("strip", "-o", "stripped", *command).check()
    return ["./stripped"]


SPECIMENS = {
    "C": zoo.pthreads,
    "C, no symbols at all": lambda: zoo.without_debug_symbols(stripped(zoo.pthreads())),
    "C, static": lambda: zoo.pthreads(static=True),
    "C, static and stripped": lambda: stripped(zoo.pthreads(static=True)),
    "C, i386": lambda: zoo.pthreads(abi="i386"),
    "C++ -O2 -g": lambda: cxx("-O2", "-g"),
    "C++ -O0, bare glibc": lambda: zoo.without_debug_symbols(cxx()),
    "Rust -O": lambda: rust("-O"),
    "CPython": zoo.python,
    "CPython, bare glibc": lambda: zoo.without_debug_symbols(zoo.python()),
    "Java": zoo.java,
    "Go": go,
}
# Nothing is promised here but the truth.
UNSCORED = {"C, musl": musl}


def judge(exhibit, lock):
    if lock.get("holder", exhibit.holder) != exhibit.holder:
        return "wrong"
    if lock["kind"] == "unknown":
        return "unknowable" if exhibit.kind == "unknown" else "unnamed"
    return "named" if lock["kind"] == exhibit.kind else "wrong"


def visit(command):
    """Each exhibit, with the lock of its thread's last wait."""
    tracer = start_utrace("--locks", "--json", "-o", "trace", *command)
    exhibits = zoo.await_exhibits(tracer)
    tracer.close_stdin()
    tracer.wait().check()
    calls = parse_json_lines(read_text("trace"))
    last = {call["pid"]: call["lock"] for call in calls if "lock" in call}
    return [(exhibit, last[exhibit.tid]) for exhibit in exhibits]


def test_score():
    score, wrong = Counter(), []
    print(f"\n{'':24}named  wrong  rightly unknown  not named")
    for title, specimen in (SPECIMENS | UNSCORED).items():
        verdicts = [(judge(*pair), *pair) for pair in visit(specimen())]
        counts = Counter(verdict for verdict, _, _ in verdicts)
        missed = [exhibit.label for verdict, exhibit, _ in verdicts if verdict == "unnamed"]
        wrong += [(title, *pair) for verdict, *pair in verdicts if verdict == "wrong"]
        numbers = f"{counts['named']:5}{counts['wrong']:7}{counts['unknowable']:17}"
        print(f"{title:24}{numbers}  {' '.join(missed) if len(missed) < 5 else len(missed)}")
        if title in SPECIMENS:
            score += counts
            assert len(missed) <= len(verdicts) // 20, title

    named, nameable = score["named"], score.total() - score["unknowable"]
    print(f"{named} of {nameable} named ({named / nameable:.1%}), {len(wrong)} wrongly")
    assert not wrong
    assert named >= 0.95 * nameable


@pytest.mark.parametrize("title", ["C", "C, no symbols at all", "C, static", "C, i386"])
def test_objects_and_holders(title):
    for exhibit, lock in visit(SPECIMENS[title]()):
        assert exhibit.address in (0, int(lock["address"], 16)), exhibit
        # These two do not store their holders.
        if exhibit.kind not in ("once", "malloc"):
            assert lock.get("holder", 0) == exhibit.holder, exhibit


def busy(**options):
    return [build_probe(zoo.ZOO_DIR / "busy.c", "-O2", **options)]


@pytest.mark.parametrize(
    ("program", "least_named"),
    [
        pytest.param(busy, 1, id="whole"),
        pytest.param(lambda: zoo.without_debug_symbols(stripped(busy())), 0.95, id="stripped"),
        pytest.param(lambda: busy(abi="i386"), 0.95, id="i386"),
        # With no names at all, a mutex is told by its holder, who may have left.
        pytest.param(lambda: stripped(busy(static=True)), 0.3, id="static and stripped"),
    ],
)
def test_locks_that_change_meanwhile(program, least_named):
    result = utrace("--locks", "--json", "-o", "trace", *program()).check()
    locks = [line.split() for line in result.stdout.splitlines()]
    truth = {int(start) + i: kind for start, size, kind in locks for i in range(int(size))}
    calls = [call for call in parse_json_lines(read_text("trace")) if "lock" in call]
    pairs = [(truth.get(int(call["args"]["uaddr"], 16)), call["lock"]["kind"]) for call in calls]
    score = Counter((true, told) for true, told in pairs if true)
    assert all(told in (true, "unknown") for true, told in score), score
    assert sum(score[kind, kind] for _, _, kind in locks) >= least_named * score.total() > 0, score
