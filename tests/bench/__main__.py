"""Runs the benchmarks and prints their medians and ratios."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.processes import ENVIRONMENT

from .cases import CASES
from .model import program


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float
    megabytes: float
    trace_megabytes: float


def run_in(folder, words):
    words = list(map(str, words))
    result = subprocess.run(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    if result.returncode != 0:
        sys.exit(f"bench: status {result.returncode} from: {' '.join(words)}")


def prepare(command, folder):
    """Returns the command's input, or None."""
    if not command.preparation:
        return None
    folder.mkdir()
    run_in(folder, command.preparation)
    return folder / "input"


def measure(command, prepared):
    with tempfile.TemporaryDirectory(prefix="utrace-bench-") as name:
        folder = Path(name)
        trace = folder / "trace"
        if prepared:
            (folder / "input").symlink_to(prepared)
        run_in(folder, [program("measure", static=True), "report", *command.words])
        if command.lines and trace.read_bytes().count(b"\n") < command.lines:
            words = " ".join(map(str, command.words))
            sys.exit(f"bench: fewer than {command.lines} lines from: {words}")
        size = trace.stat().st_size if trace.exists() else 0
        seconds, cpu_seconds, kibibytes = (folder / "report").read_text().split()
        if command.reports_seconds:
            seconds = (folder / "seconds").read_text()
    return Sample(float(seconds), float(cpu_seconds), int(kibibytes) * 1024 / 1e6, size / 1e6)


def collect(case, runs):
    """Interleaves the commands, each leading in turn, so that drift hits all alike."""
    names = [name for name, command in case.commands.items() if command.words]
    samples = {name: [] for name in names}
    with tempfile.TemporaryDirectory(prefix="utrace-bench-") as folder:
        inputs = {
            name: prepare(case.commands[name], Path(folder, str(index)))
            for index, name in enumerate(names)
        }
        for run in range(min(runs, case.max_runs or runs)):
            first = run % len(names)
            for name in names[first:] + names[:first]:
                samples[name].append(measure(case.commands[name], inputs[name]))
    return samples


def median(samples, quantity):
    return statistics.median(getattr(sample, quantity) for sample in samples)


def median_ratio(samples, others, quantity):
    """Divides within each round, since the machine's speed drifts between rounds."""
    return statistics.median(
        getattr(sample, quantity) / getattr(other, quantity)
        for sample, other in zip(samples, others, strict=True)
    )


def describe_command(samples):
    if not samples:
        return "not installed"
    times = [sample.seconds for sample in samples]
    return (
        f"{median(samples, 'seconds'):7.3f} s ({min(times):.3f} to {max(times):.3f})"
        f"  {median(samples, 'cpu_seconds'):7.3f} s of CPU"
        f"  {median(samples, 'megabytes'):5.1f} MB"
    )


def describe_figure(figure, samples):
    names = [figure.of, figure.over] if figure.over else [figure.of]
    label = f"{figure.quantity}, {' / '.join(names)}"
    if not all(name in samples for name in names):
        return f"{label}: not measured"
    if figure.over:
        value = median_ratio(samples[figure.of], samples[figure.over], figure.quantity)
    else:
        value = median(samples[figure.of], figure.quantity)
    if not figure.target:
        return f"{label}: {value:.2f}"
    relation, bound = figure.target
    verdict = "met" if figure.is_met(value) else "MISSED"
    return f"{label}: {value:.2f} (target {relation} {bound}: {verdict})"


def parse_arguments():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of: {', '.join(CASES)}")
    parser.add_argument("--runs", type=int, default=7, help="runs of each command (7)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of calls")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be positive")
    return arguments


def main():
    arguments = parse_arguments()
    for name in arguments.cases or CASES:
        case = CASES[name](lambda count: max(1, round(count * arguments.scale)))
        print(f"{name}: {case.title}", flush=True)
        samples = collect(case, arguments.runs)
        for command in case.commands:
            print(f"  {command:<20} {describe_command(samples.get(command))}")
        for figure in case.figures:
            print(f"  => {describe_figure(figure, samples)}")
        print(flush=True)


try:
    main()
except pytest.fail.Exception as failure:
    sys.exit(f"bench: {failure}")
