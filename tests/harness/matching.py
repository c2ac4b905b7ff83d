"""Deciding whether utrace's trace equals strace's, given that no two runs are the same.

Nothing is masked in advance. A value is excused only if it is a pid that plays the same role, or
if runs of strace disagree about that very value; it must then still be written in the same way.
"""

import difflib
import re

from .traces import call_name

_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*")
      | (?P<path></[^<>]*)
      | (?P<hex>0x[0-9a-f]+\b)
      | (?P<number>\d+)
      | (?P<space>\ +)
      | (?P<word>[A-Za-z_]\w*|.)""",
    re.VERBOSE,
)
# A line's shape is what is left of it without its values.
_PLACEHOLDERS = {"string": '""', "path": "</", "hex": "0", "number": "0"}
_DIGITS = re.compile(r"0x[0-9a-f]+|\d+")
_MAX_DIFF_LINES = 120


class _Line:
    def __init__(self, text, roles):
        self._roles = roles
        matches = list(_TOKEN.finditer(text))
        # The width of the gap before each token, and at the end.
        self.gaps = [0]
        for match in matches:
            if match.lastgroup == "space":
                self.gaps[-1] = len(match[0])
            else:
                self.gaps.append(0)
        tokens = [m for m in matches if m.lastgroup != "space"]
        self.tokens = [m[0] for m in tokens]
        self.kinds = [m.lastgroup for m in tokens]
        self.shape = tuple(_PLACEHOLDERS.get(m.lastgroup, m[0]) for m in tokens)

    def meanings(self, index):
        """A number that equals a pid may be that pid, or may be a constant."""
        token = self.tokens[index]
        return {token, _DIGITS.sub(self._role_or_itself, token)}

    def _role_or_itself(self, match):
        base = 16 if match[0].startswith("0x") else 10
        role = len(match[0]) < 10 and self._roles.get(int(match[0], base))
        return f"<{role} in base {base}>" if role else match[0]


def _value_agrees(index, ours, theirs):
    stable = set.intersection(*(line.meanings(index) for line in theirs))
    if stable:
        return bool(stable & ours.meanings(index))
    # Zero has no 0x even where other values do.
    return ours.tokens[index] == "0" or any(t.kinds[index] == ours.kinds[index] for t in theirs)


def _spacing_agrees(ours, theirs):
    if list(map(len, ours.tokens)) == list(map(len, theirs.tokens)):
        return ours.gaps == theirs.gaps
    # Values of other widths change the padding, and a right-aligned one may lose it all.
    resized = {i for i, token in enumerate(ours.tokens) if len(token) != len(theirs.tokens[i])}
    return all(
        bool(gap) == bool(theirs.gaps[i]) or (i in resized and ours.kinds[i] == "number")
        for i, gap in enumerate(ours.gaps)
    )


def _line_agrees(text, roles, counterparts):
    """COUNTERPARTS holds the same line, as (text, roles), from each run of strace."""
    if any(text == other for other, _ in counterparts):
        return True
    ours = _Line(text, roles)
    theirs = [line for line in (_Line(*c) for c in counterparts) if line.shape == ours.shape]
    return any(_spacing_agrees(ours, line) for line in theirs) and all(
        _value_agrees(index, ours, theirs) for index in range(len(ours.tokens))
    )


def _align(ours, theirs):
    """Maps indexes of our lines to indexes of theirs."""
    our_names, their_names = list(map(call_name, ours)), list(map(call_name, theirs))
    if our_names == their_names:
        return {index: index for index in range(len(ours))}
    matcher = difflib.SequenceMatcher(None, our_names, their_names, autojunk=False)
    return {a + n: b + n for a, b, size in matcher.get_matching_blocks() for n in range(size)}


def _ordered_diff(name, lines, roles, runs):
    """RUNS holds (lines, roles) from each run of strace."""
    alignments = [_align(lines, their_lines) for their_lines, _ in runs]
    agrees = [
        _line_agrees(
            text,
            roles,
            [(run[0][to[index]], run[1]) for run, to in zip(runs, alignments) if index in to],
        )
        for index, text in enumerate(lines)
    ]
    # The diff is against the closest run, and shows no line that is excused.
    alignment, (expected, _) = min(
        zip(alignments, runs), key=lambda pair: len(pair[1][0]) - 2 * len(pair[0])
    )
    actual = [
        expected[alignment[index]] if agrees[index] and index in alignment else text
        for index, text in enumerate(lines)
    ]
    labels = f"strace: {name}", f"utrace: {name}"
    return list(difflib.unified_diff(expected, actual, *labels, n=1, lineterm=""))


def _racy_diff(ours, references, racy):
    def shapes(trace):
        return {_Line(line, {}).shape: line for line in trace.lines if re.search(racy, line)}

    seen, known = shapes(ours), [shapes(reference) for reference in references]
    always = set.intersection(*map(set, known))
    return [
        *(f"-(in any order) {line}" for s, line in known[0].items() if s in always - set(seen)),
        *(f"+(in any order) {line}" for s, line in seen.items() if not any(s in k for k in known)),
    ]


def differences(ours, references, racy=None):
    """A diff between utrace's Trace and those of one or more runs of strace; empty if they agree.

    Lines that match RACY may come in any order and number: only their shapes are compared.
    """

    def ordered(trace, name):
        lines = trace.streams.get(name, [])
        return [line for line in lines if not (racy and re.search(racy, line))]

    diff = _racy_diff(ours, references, racy) if racy else []
    for name in references[-1].streams | ours.streams:
        runs = [(ordered(reference, name), reference.roles) for reference in references]
        diff += _ordered_diff(name, ordered(ours, name), ours.roles, runs)
    if len(diff) > _MAX_DIFF_LINES:
        diff[_MAX_DIFF_LINES:] = [f"... and {len(diff) - _MAX_DIFF_LINES} more lines"]
    return "\n".join(diff)
