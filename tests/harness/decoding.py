"""The one call that tests a decoder: against strace, through a recording, and as JSON."""

import dataclasses
import difflib
from pathlib import Path

import pytest

from .differential import Scenario
from .json_lines import parse_json_lines
from .probes import build_probe
from .table import NATIVE
from .tracers import ptrace_engine, strace, utrace, utrace_path
from .traces import MARKER_CALL, marked_region, split_lines
from .users import SUITE_IS_ROOT, as_ordinary_user
from .waiting import read_text

# Every decoder test runs under each of these. An option that changes how values print belongs here.
VARIANTS = [[], ["-v"], ["-y"], ["-s", "5"], ["-X", "raw"], ["-X", "verbose"], ["-xx", "-N"]]


def check_replay(scenario, options, selection=()):
    """Fails unless a run's recording replays as the text of that run. Returns the text.

    SELECTION holds the options that only the live run takes.
    """
    recording = Path("recording").resolve()
    recording.unlink(missing_ok=True)
    _, files = scenario.run(utrace_path(), [f"--record={recording}", *selection, *options])
    utrace(f"--replay={recording}", "-o", "replayed", *options, root=scenario.root)
    live, replayed = files[None], read_text("replayed")
    Path("replayed").unlink(missing_ok=True)
    if live != replayed:
        sides = split_lines(live), split_lines(replayed), "live", "replayed"
        diff = "\n".join(difflib.unified_diff(*sides, n=1, lineterm=""))
        pytest.fail(f"replay differs from the live run with {options}\n{diff}", pytrace=False)
    return live


def _check_json(scenario, options):
    _, files = scenario.run(utrace_path(), ["--json", *options])
    assert parse_json_lines(files[None])


def _check_fast_engine(scenario, options):
    """BPF cannot inject, so this is for the probes whose calls really run."""
    as_root = dataclasses.replace(scenario, root=True)
    options = [*([] if scenario.root else as_ordinary_user()), *options]
    as_root.compare(options, reference=ptrace_engine, only_ours=["--fast"])


def _check_expected(lines, expected):
    assert any(not line.startswith("+++") for line in lines), "the probe made no selected call"
    squeezed = "\n".join(" ".join(line.split()) for line in lines)
    for text in expected:
        if " ".join(text.split()) not in squeezed:
            pytest.fail(f"{text}\nis not in the trace:\n{squeezed}", pytrace=False)


def check_decoding(
    probe,
    *arguments,
    trace=None,
    inject=(),
    options=(),
    variants=VARIANTS,
    expect=(),
    abi=NATIVE,
    reference=strace,
    **scenario_options,
):
    """Checks what PROBE does between its markers, under each of VARIANTS.

    probe      a name in tests/probes, or the path of a program; ARGUMENTS are passed to it
    trace      the value of -e trace=
    inject     one or more values of -e inject=
    options    further options for every run, replay included
    expect     pieces of text that the first variant must show, with or without strace at hand
    reference  None where strace is wrong: EXPECT is then the only judge

    Further keywords are those of Scenario.
    """
    assert reference or expect, "nothing says what the right output is"
    program = probe if isinstance(probe, Path) else build_probe(probe, abi=abi, static=True)
    scenario = Scenario([program, *arguments], **scenario_options)
    selection = ["-e", f"trace={_with_markers(trace)}"] if trace else []
    for injection in [inject] if isinstance(inject, str) else inject:
        selection += ["-e", f"inject={injection}"]

    # These come first because they need no strace, whose absence skips the rest.
    for index, variant in enumerate(variants):
        text = check_replay(scenario, [*options, *variant], selection)
        _check_expected(marked_region(split_lines(text)), expect if index == 0 else ())
        _check_json(scenario, [*selection, *options, *variant])
    if SUITE_IS_ROOT and not inject:
        for variant in variants[:1] + [["-v", "-y"]] * (variants is VARIANTS):
            _check_fast_engine(scenario, [*selection, *options, *variant])
    for variant in variants if reference else ():
        # The older builds of strace have no -N.
        known = [option for option in variant if option != "-N" or reference is strace]
        scenario.compare([*selection, *options, *known], reference=reference)


def _with_markers(calls):
    return calls if calls.startswith("!") else f"{calls},{MARKER_CALL}"
