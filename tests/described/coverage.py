"""Prints what the descriptions cover, by family, as a Markdown table."""

import fnmatch
import re

from harness.paths import SOURCE_DIR

from .tables import tables

# A file belongs to the first family that matches. One that matches none is a family of its own.
FAMILIES = {
    "Files and descriptors": "files fcntl io stat statfs xattr poll notify aio",
    "Memory": "memory numa",
    "Processes and threads": "process thread namespace creds resource sched futex",
    "Signals and time": "sig* time",
    "Sockets": "sock* message protocols classic_bpf",
    "IPC": "ipc* mqueue multiplexed",
    "Netlink": "netlink*",
    "ioctl": "ioctl*",
    "Mounts and quotas": "mount quota",
    "prctl, ptrace and security": "prctl ptrace security keys",
    "bpf and perf": "bpf* perf",
    "io_uring": "io_uring*",
    "System": "system common",
    "Obsolete": "obsolete",
}
_HEADINGS = [
    "Family",
    "x86-64 calls",
    "i386 calls",
    "aarch64 calls",
    "In hex only",
    "Commands",
    "Structs",
    "Names",
]
_HEX = 2  # enum number_style


def _family_of(path):
    for family, patterns in FAMILIES.items():
        if any(fnmatch.fnmatch(path.stem, pattern) for pattern in patterns.split()):
            return family
    return path.stem


def _types_of(signature):
    return [tables().types[item.type] for item in tables().items_of(signature)]


def _is_hex_only(signature):
    rows = _types_of(signature)
    return rows and all(row.kind == "NUMBER" and row.style == _HEX for row in rows)


def _commands(signature):
    """How many cases of switches say what a call's arguments are."""
    count = 0
    for switch in (row for row in _types_of(signature) if row.kind == "SWITCH"):
        for case in tables().cases_of(switch):
            count += max(_commands(tables().signatures[case.signature]), 1)
        count += _commands(tables().signatures[switch.target]) if switch.target else 0
    return count


def _names(text):
    """Of the constants that enums and flags declare."""
    bodies = re.findall(r"^(?:enum|flags) [^{]*\{(.*?)\}", text, re.MULTILINE | re.DOTALL)
    entries = re.sub(r"\buse \w+|\w+\(.*?\)|=\S+|\bnonzero\b", " ", " ".join(bodies))
    return set(re.findall(r'"[^"]+"|\b[A-Za-z_]\w+', entries))


def _counts(text):
    text = re.sub(r"(?<!')#.*", "", text)
    declared = set(re.findall(r"^call (\w+)", text, re.MULTILINE))
    native, i386, aarch64 = (
        {name: signature for name, (_, signature) in calls.items() if name in declared}
        for calls in tables().calls.values()
    )
    return [
        len(native),
        len(i386),
        len(aarch64),
        sum(bool(_is_hex_only(signature)) for signature in (i386 | native).values()),
        sum(map(_commands, native.values())),
        len(set(re.findall(r"^struct (\w+)", text, re.MULTILINE))),
        len(_names(text)),
    ]


def coverage():
    """Maps each family to its counts."""
    texts = dict.fromkeys(FAMILIES, "")
    for path in sorted((SOURCE_DIR / "syscalls").glob("*.calls")):
        texts[_family_of(path)] = texts.get(_family_of(path), "") + path.read_text()
    return {family: _counts(text) for family, text in texts.items()}


def main():
    families = coverage()
    families["Total"] = [sum(column) for column in zip(*families.values())]
    print(f"| {' | '.join(_HEADINGS)} |\n|---|{'--:|' * (len(_HEADINGS) - 1)}")
    for family, counts in families.items():
        print(f"| {family} | {' | '.join(f'{count:,}' for count in counts)} |")


if __name__ == "__main__":
    main()
