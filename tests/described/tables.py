"""The generated tables of src/abi/types.h, read back from the build."""

import functools
import re
from types import SimpleNamespace

from harness.paths import BUILD_DIR, SOURCE_DIR

WORD_SIZES = {"x86_64": 8, "i386": 4, "aarch64": 8}
ALL_BITS = 2**64 - 1


def _enumerators(header, name):
    text = re.sub(r"/\*.*?\*/", "", (SOURCE_DIR / "src/abi" / header).read_text(), flags=re.DOTALL)
    body = text.partition(f"enum {name} {{")[2].partition("}")[0]
    return [word.partition("_")[2] for word in re.findall(r"\w+", body)]


def _generated(name):
    return (BUILD_DIR / "generated" / name).read_text()


def _array(file, name):
    return _generated(file).partition(f" {name}[] = {{\n")[2].partition("\n};")[0]


def _rows(file, name):
    """Row 0, which means none, has no fields."""
    rows = []
    for line in _array(file, f"described_{name}").splitlines():
        fields = {key: int(value, 0) for key, value in re.findall(r"\.(\w+) = (\d\w*)", line)}
        if listed := re.search(r"\.(\w+) = \{(.*?)\}", line):
            rows.append(
                SimpleNamespace(**fields, **{listed[1]: list(map(int, listed[2].split(",")))})
            )
        else:
            rows.append(SimpleNamespace(**fields))
    return rows


class Tables:
    """Kinds and operations are names here: "POINTER", "BIT_AND"."""

    def __init__(self):
        self.types = _rows("types.c", "types")
        self.expressions = _rows("types.c", "expressions")
        self.items = _rows("items.c", "items")
        self.signatures = _rows("items.c", "signatures")
        self.cases = _rows("items.c", "cases")
        self.constants = _rows("constants.c", "constants")
        self.tables = _rows("constants.c", "tables")
        names = "".join(re.findall(r'^\t"(.*)"$', _generated("names.c"), re.MULTILINE))
        self._names = re.sub(r"\\(.)", lambda match: match[1].replace("0", "\0"), names)
        self.hooks = ["", *re.findall(r"= decode_(\w+)", _array("hooks.c", "described_hooks"))]
        self.inner_rows = {
            name: int(row)
            for row, name in re.findall(r'\[(9\d\d)\] = \{"(\w+)"', _generated("syscalls.c"))
        }
        # For each ABI, each call's number and signature by its name.
        self.calls = {abi: self._calls(abi) for abi in WORD_SIZES}

        kinds = _enumerators("types.h", "type_kind")
        for row in self.types[1:]:
            row.is_scalar = row.kind <= kinds.index("POINTER")
            row.is_run = kinds.index("ARRAY") <= row.kind <= kinds.index("BYTES_HOOK")
            row.kind = kinds[row.kind]
        operations = _enumerators("expression.h", "operation")
        for row in self.expressions[1:]:
            row.operation = operations[row.operation]

    def name(self, offset):
        return self._names[offset : self._names.index("\0", offset)]

    def items_of(self, row):
        """Of a struct or a signature."""
        return self.items[row.first : row.first + row.count]

    def cases_of(self, switch):
        return self.cases[switch.first : switch.first + switch.count]

    def constants_of(self, table):
        return self.constants[table.first : table.first + table.count]

    def _calls(self, abi):
        # An inner call's row is not its number.
        pattern = r'\[(\d+)\] = \{"(\w+)", &described_signatures\[(\d+)\].*\.number = \1,'
        rows = re.findall(pattern, _array("syscalls.c", f"{abi}_syscalls"))
        return {name: (int(number), self.signatures[int(index)]) for number, name, index in rows}


@functools.cache
def structs_near_hooks(abi):
    """Maps each hook's name to the structs that its source file uses: what it may well read."""
    pattern = r"type_rows_(\w+)\[ABI_COUNT\] = \{(.*?)\}"
    rows = {
        name: tables().types[int(indexes.split(",")[list(WORD_SIZES).index(abi)])]
        for name, indexes in re.findall(pattern, _generated("syscalls.c"))
    }
    near = {}
    for path in sorted((SOURCE_DIR / "src/decode").rglob("*.c")):
        source = path.read_text()
        used = (
            rows.get(name) for name in sorted({*re.findall(r"(?:TYPE|SIZE)\(d, (\w+)", source)})
        )
        structs = [row for row in used if getattr(row, "kind", None) == "STRUCT"]
        near |= dict.fromkeys(re.findall(r"^\w+ decode_(\w+)", source, re.MULTILINE), structs)
    return near


@functools.cache
def tables():
    return Tables()


def calls_by_file():
    """Maps the name of each file of descriptions to the calls that it declares."""
    return {
        path.name: set(re.findall(r"^call (\w+)", path.read_text(), re.MULTILINE))
        for path in sorted((SOURCE_DIR / "syscalls").glob("*.calls"))
    }


@functools.cache
def named_requests(abi):
    """Maps the name of each ioctl request to its number."""
    by_abi = (SOURCE_DIR / "syscalls/ioctl_names_by_abi.calls").read_text()
    text = (SOURCE_DIR / "syscalls/ioctl_names.calls").read_text()
    for which in abi, str(8 * WORD_SIZES[abi]), "x86" * (abi != "aarch64"):
        text += by_abi.partition(f"@{which} {{")[2].partition("}")[0]
    return {name: int(number, 0) for name, number in re.findall(r"(\w+)=(0x[0-9a-f]+|0)\b", text)}
