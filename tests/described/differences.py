"""Where two lines about the same call differ."""

import re
from dataclasses import dataclass

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\'[][{}()"]\'|/\*|\*/|[][{}()]|, ')
_NESTING = dict.fromkeys(["/*", *"[{("], 1) | dict.fromkeys(["*/", *"]})"], -1)
_LINE = re.compile(r"(\w+)\((.*)\) += (.*)")
_GROUP = re.compile(r"(\w+=)?([\[{])(.*)[\]}]")
_FIELD_NAME = re.compile(r"\w+(?==)")


@dataclass
class Difference:
    place: tuple  # Like ("arg2", "st_mode"). Elements of an array share its place.
    theirs: str
    ours: str

    def overlaps(self, other):
        return all(a == b for a, b in zip(self.place, other.place))


def _members(text):
    members, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += _NESTING.get(token[0], 0)
        if depth < 0:
            return [text]
        if token[0] == ", " and not depth:
            members.append(text[start : token.start()])
            start = token.end()
    return [*members, text[start:]]


def _compare_members(place, theirs, ours, name_of):
    for index in range(max(len(theirs), len(ours))):
        a, b = ("".join(side[index : index + 1]) or "(nothing)" for side in (theirs, ours))
        if a != b:
            yield from _compare((*place, *name_of(index, a, b)), a, b)
            if len(theirs) != len(ours):
                return  # The rest is out of step.


def _field_name(_, theirs, ours):
    return _FIELD_NAME.findall(theirs)[:1] or _FIELD_NAME.findall(ours)[:1]


def _compare(place, theirs, ours):
    a, b = _GROUP.fullmatch(theirs), _GROUP.fullmatch(ours)
    if a and b and a.group(1, 2) == b.group(1, 2) and a[3] != b[3]:
        name_of = _field_name if a[2] == "{" else lambda *_: []
        yield from _compare_members(place, _members(a[3]), _members(b[3]), name_of)
    else:
        yield Difference(place, theirs, ours)


def line_differences(theirs, ours):
    if theirs == ours:
        return []
    a, b = _LINE.fullmatch(theirs), _LINE.fullmatch(ours)
    if not a or not b or a[1] != b[1]:
        return [Difference((), theirs, ours)]
    found = list(
        _compare_members((), _members(a[2]), _members(b[2]), lambda i, *_: [f"arg{i + 1}"])
    )
    if a[3] != b[3]:
        found.append(Difference(("result",), a[3], b[3]))
    return found or [Difference((), theirs, ours)]
