"""Makes up calls, and the memory that they point to, from their descriptions."""

import random
import struct
from dataclasses import dataclass, field

from .tables import ALL_BITS, WORD_SIZES, structs_near_hooks, tables

# tests/probes/call_script.h describes the format and the memory.
_ARENA, _SLOT_SIZE, _SLOT_STRIDE, _SLOT_COUNT = 0x20000000, 0x3000, 0x4000, 32
_HEADER = struct.Struct("<BBHI q 6Q")
_UNMAPPED = _ARENA - 0x1000

_EINVAL = 22
# Enough for a few elements of an array that the result counts.
_USUAL_RESULT = 3
RESULTS = [-_EINVAL, 0, _USUAL_RESULT, 72]

_SIZE_MASK, _SIGNED, _BIG_ENDIAN = 0x0F, 0x10, 0x20
_PLAIN_CONSTANT = 0
_HOOK_SAMPLES = 4
_CUTS = 2
_ANY_LABEL = object()
_TEXTS = [b"", b"a", b"/dev/null", b'a "b"\\\n\x01\xff1', b"x" * 31, b"y" * 32, b"z" * 33]


@dataclass
class Sample:
    call: str
    abi: str
    number: int
    result: int
    args: list = field(default_factory=list)
    pieces: list = field(default_factory=list)

    def place(self, data):
        """The address of DATA, whose end is the end of readable memory."""
        self.pieces.append(data)
        return _ARENA + (len(self.pieces) - 1) * _SLOT_STRIDE + _SLOT_SIZE - len(data)

    def pack(self, options=0):
        abi = list(WORD_SIZES).index(self.abi)
        header = _HEADER.pack(abi, len(self.pieces), self.number, options, self.result, *self.args)
        return header + b"".join(struct.pack("<H", len(piece)) + piece for piece in self.pieces)


def _byte_order(storage):
    return "big" if storage & _BIG_ENDIAN else "little"


def _load(data, offset, storage):
    raw = data[offset : offset + (storage & _SIZE_MASK)]
    return int.from_bytes(raw, _byte_order(storage), signed=bool(storage & _SIGNED)) & ALL_BITS


def _store(data, offset, storage, value):
    size = storage & _SIZE_MASK
    if offset + size <= len(data):
        data[offset : offset + size] = (value % 256**size).to_bytes(size, _byte_order(storage))


class _Sampler:
    """Samples of one call.

    A sample is valid or hostile. Valid ones succeed and have readable memory, so that everything
    in them gets printed. They draw cases and constants from decks, until every deck is empty.
    """

    def __init__(self, call, abi, seed, rounds):
        self.tables = tables()
        self.call, self.abi, self.word, self.rounds = call, abi, WORD_SIZES[abi], rounds
        self.number, self.signature = self.tables.calls[abi][call]
        self.random = random.Random(f"{seed} {call} {abi}")
        self.decks = {}
        self.cards_drawn = 0
        self.is_hostile = self.is_guessing = False
        self.sample = None
        self.pointees = {}

    def samples(self):
        for is_hostile, least in (False, self.rounds), (True, 4 * self.rounds):
            self.is_hostile, self.decks, made = is_hostile, {}, 0
            while made < least or self.cards_drawn:
                self.cards_drawn = 0
                yield self._sample()
                made += 1

    def _sample(self):
        result = self.random.choice(RESULTS) if self.is_hostile else _USUAL_RESULT
        self.sample, self.pointees = Sample(self.call, self.abi, self.number, result), {}
        registers = self._plausible_words(6)
        self._fill_items(registers, self.tables.items_of(self.signature), is_call=True)
        self.sample.args = [_load(registers, i * self.word, self.word) for i in range(6)]
        return self.sample

    def _chance(self, probability):
        return self.random.random() < probability

    def _mishap(self, probability):
        return self.is_hostile and self._chance(probability)

    def _draw(self, row, make_deck):
        """None once ROW's deck is empty."""
        if id(row) not in self.decks:
            self.decks[id(row)] = make_deck()
        if not self.decks[id(row)]:
            return None
        self.cards_drawn += 1
        return self.decks[id(row)].pop()

    # Memory

    def _place(self, data):
        if self._mishap(0.15):
            return self.random.choice([0, 0, _UNMAPPED, ALL_BITS])
        if self._mishap(0.15):
            data = data[: self.random.choice([max(len(data), 1) - 1, len(data) // 2])]
        return self._place_as_it_is(data)

    def _place_as_it_is(self, data):
        if len(self.sample.pieces) == _SLOT_COUNT:
            return 0
        data = data[:_SLOT_SIZE] if len(data) > _SLOT_SIZE else data
        address = self.sample.place(data)
        self.pointees[address] = data
        return address

    def _plausible_words(self, count, depth=2):
        """For what only a hook knows the shape of: small numbers, and pointers to more of them."""
        data = bytearray(count * self.word)
        for offset in range(0, len(data), self.word):
            kind = self.random.random()
            if kind < 0.15 and depth and len(self.sample.pieces) < _SLOT_COUNT // 4:
                value = self._place(self._plausible_words(16, depth - 1))
            elif kind < 0.6:
                value = self.random.choice([1, 2, 3, 8, 10, 16, 24, 32])
            else:
                value = self._number(self.word) if self._mishap(0.3) else 0
            _store(data, offset, self.word, value)
        return data

    # Values

    def _number(self, size):
        bits = 8 * size
        if not self.is_hostile:
            return self.random.choice([0, 1, 2, self.random.randrange(3, 256), 256])
        edges = [0, 1, -1, -2, 2 ** (bits - 1), 2 ** (bits - 1) - 1, 2**32 - 1, 2**32 + 1]
        return self.random.choice([*edges, *(self.random.getrandbits(bits) for _ in range(4))])

    def _values_of(self, table):
        values = []
        for constant in self.tables.constants_of(table):
            if constant.table:
                values += self._values_of(self.tables.tables[constant.table])
            else:
                values.append(constant.value)
        return values

    def _deck_of(self, table):
        """Every constant, and its neighbours, where a missing one would most likely be."""
        values = self._values_of(table)
        if table.is_flags:
            return list({*values, 0, ALL_BITS})
        return list({0, *((value + step) & ALL_BITS for value in values for step in (-1, 0, 1))})

    def _constant(self, table, size):
        if not self.is_hostile:
            card = self._draw(table, lambda: self._deck_of(table))
            if card is not None:
                return card
        if not table.count or self._mishap(0.4):
            return self._number(size)
        constants = self.tables.constants_of(table)
        value = 0
        for constant in self.random.choices(constants, k=3 if table.is_flags else 1):
            value |= constant.value if constant.kind == _PLAIN_CONSTANT else 0
        return value

    def _scalar(self, scope, row):
        if row.kind == "POINTER":
            return self._pointer(scope, row)
        if row.kind == "CONSTANT":
            return self._constant(self.tables.tables[row.target], row.storage & _SIZE_MASK)
        if row.kind == "DIRFD" and self._chance(0.3):
            return -100
        return self._number(row.storage & _SIZE_MASK)

    # Expressions

    def _evaluate(self, scope, index):
        """Good enough to size memory: what it does not know counts as 1."""
        node = self.tables.expressions[index]
        if node.operation == "NUMBER":
            return node.value
        if node.operation == "SIBLING":
            return _load(scope, node.value, node.storage)
        if node.operation == "RESULT":
            return self.sample.result & ALL_BITS
        a, b, c = (self._evaluate(scope, operand) if operand else 0 for operand in node.operands)
        if node.operation in ("POINTEE", "INOUT_LENGTH"):
            return _load(self.pointees.get(a, b""), 0, node.storage)
        results = {
            "CHOOSE": b if a else c,
            "ADD": a + b,
            "SUBTRACT": a - b,
            "MULTIPLY": a * b,
            "DIVIDE": b and a // b,
            "SHIFT_LEFT": a << min(b, 64),
            "SHIFT_RIGHT": a >> min(b, 64),
            "BIT_AND": a & b,
            "BIT_OR": a | b,
            "EQUAL": a == b,
            "NOT_EQUAL": a != b,
            "MIN": min(a, b),
        }
        return results.get(node.operation, 1) & ALL_BITS

    def _solve(self, scope, index, wanted):
        """Changes the sibling that an expression begins with, so that it gives WANTED."""
        node = self.tables.expressions[index]
        left, right, _ = node.operands
        if node.operation == "SIBLING":
            _store(scope, node.value, node.storage, wanted)
        elif node.operation in ("POINTEE", "INOUT_LENGTH"):
            pointee = self.pointees.get(self._evaluate(scope, left), bytearray())
            _store(pointee, 0, node.storage, wanted)
        elif node.operation in ("MIN", "CHOOSE"):
            for operand in node.operands[1:] if node.operation == "CHOOSE" else (left, right):
                self._solve(scope, operand, wanted)
        elif right:
            a, b = self._evaluate(scope, left), self._evaluate(scope, right)
            inverses = {
                "BIT_AND": a & ~b | wanted,
                "SHIFT_RIGHT": wanted << min(b, 64),
                "DIVIDE": wanted * b,
                "ADD": wanted - b,
                "SUBTRACT": wanted + b,
                "EQUAL": b if wanted else a,
            }
            if node.operation in inverses:
                self._solve(scope, left, inverses[node.operation])

    # Types

    def _text_near(self, row, bound):
        """Below, at and past a bound; with a NUL, or ending where the memory does."""
        deck = [b"b" * (bound + step) + end for step in (-2, -1, 0, 1) for end in (b"\0", b"")]
        return bytearray(self._draw(row, lambda: deck) or b"")

    def _run(self, scope, row, is_pointee):
        """The bytes of an array or string, whose length is also stored where it belongs."""
        if row.length and not self._mishap(0.2):
            self._solve(scope, row.length, self.random.choice([0, 1, 2, 3, 3, 4, 8, 32, 33]))
        count = self._evaluate(scope, row.length) if row.length else row.count or 2
        count = min(count, row.count or 40)
        if row.kind == "ARRAY":
            element = self.tables.types[row.target]
            distinct = [self._value(scope, element) for _ in range(min(count, 3))]
            return bytearray().join(distinct[i % 3] for i in range(count))
        if row.kind == "BYTES_HOOK":
            return self._plausible_words(count // self.word + 1, depth=0)[:count]
        if row.kind in ("BYTES", "HEX_BYTES"):
            return bytearray(self.random.randbytes(count))
        if row.count and not row.length and (bounded := self._text_near(row, row.count)):
            return bounded if is_pointee else bounded.ljust(count, b"\0")[:count]
        text = bytearray(self.random.choice(_TEXTS) + b"\0")
        if not row.length and not row.count:
            return text
        return text.ljust(count, b"\0")[:count] if self._chance(0.7) else bytearray(b"w" * count)

    def _for_hook(self, scope, row):
        """What a hook may read at an address. Its first argument is often a length or a count."""
        if self.tables.hooks[row.target] == "bounded_string":
            return self._text_near(row, self._evaluate(scope, row.arguments[0])) or bytearray(1)
        near = structs_near_hooks(self.abi).get(self.tables.hooks[row.target], [])
        card = None if self.is_guessing else self._draw(row, lambda: [*near])
        data, lengths = self._plausible_words(32), [1, 2, 8, 8, 16, 24]
        if card:
            drawn_before, self.is_guessing = self.cards_drawn, True
            guess = self._value(scope, card)
            self.is_guessing = False
            if self.cards_drawn > drawn_before:
                self.decks[id(row)].append(card)
            data, lengths = guess + data[:64], [1, 1, len(guess), len(guess), len(guess) + 64]
        if row.arguments[0] and not self._mishap(0.2):
            self._solve(scope, row.arguments[0], self.random.choice(lengths))
        return data

    def _value(self, scope, row, is_pointee=False):
        if row.is_run:
            return self._run(scope, row, is_pointee)
        if row.kind == "ADDRESS_HOOK":
            return self._for_hook(scope, row)
        data = bytearray(self.random.randbytes(row.size) if self._mishap(0.3) else row.size)
        if row.is_scalar:
            _store(data, 0, row.storage, self._scalar(scope, row))
        else:
            self._fill_items(data, self.tables.items_of(row))
        return data

    def _cuts_of(self, row):
        """Where a struct may end too soon: at a member, inside one, or in its last byte."""
        if row.kind != "STRUCT":
            return []
        starts = sorted({item.offset for item in self.tables.items_of(row)})
        cuts = sorted({start + step for start in starts for step in (0, 1)} - {0, row.size})
        return [*self.random.sample(cuts, min(len(cuts), _CUTS * self.rounds)), row.size - 1]

    def _pointer(self, scope, row):
        target = self.tables.types[row.target]
        data = self._value(scope, target, is_pointee=True)
        if self.is_hostile and (cut := self._draw(row, lambda: self._cuts_of(target))):
            if row.length and self._chance(0.5):
                self._solve(scope, row.length, cut)
                return self._place_as_it_is(data + bytes(8))
            if row.length:
                self._solve(scope, row.length, target.size)
            return self._place_as_it_is(data[:cut])
        if row.length:
            sizes = [row.count, max(row.count, 1) - 1, target.size + 8]
            sizes.append(self.random.randint(row.count, max(row.count, target.size)))
            size = self.random.choice(sizes) if self.is_hostile else target.size
            self._solve(scope, row.length, size)
            data = (data + self.random.choice([bytes(8), b"newfield"]))[:size]
        return self._place(data)

    def _fill_switch(self, scope, switch, is_call):
        cases = self.tables.cases_of(switch)
        copies = self.rounds if is_call else 1
        card = self._draw(switch, lambda: [*cases, _ANY_LABEL] * copies)
        case = card or self.random.choice([*cases, _ANY_LABEL])
        if case is not _ANY_LABEL:
            self._solve(scope, switch.when, case.label)
        label = self._evaluate(scope, switch.when)
        index = next((case.signature for case in cases if case.label == label), switch.target)
        if not index:
            return
        drawn_before = self.cards_drawn
        self._fill_items(scope, self.tables.items_of(self.tables.signatures[index]), is_call)
        if card and self.cards_drawn > drawn_before:
            self.decks[id(switch)].append(card)

    def _fill_item(self, scope, item, is_call):
        row = self.tables.types[item.type]
        if row.kind == "SWITCH":
            self._fill_switch(scope, row, is_call)
        elif row.kind == "ITEMS_HOOK":
            # As an argument, it most likely takes a pointer from the register where it stands.
            if is_call and self._draw(item, lambda: [True] * _HOOK_SAMPLES * self.rounds):
                _store(scope, item.offset, self.word, self._place(self._for_hook(scope, row)))
        elif item.value:
            self._solve(scope, item.value, self._scalar(scope, row))
        elif row.is_scalar:
            if is_call and item.offset % self.word == 0:
                _store(scope, item.offset, self.word, self.is_hostile * self._number(8))
            _store(scope, item.offset, row.storage, self._scalar(scope, row))
        else:
            data = self._value(scope, row)
            scope.extend(bytes(max(item.offset - len(scope), 0)))
            scope[item.offset : item.offset + len(data)] = data

    def _stage(self, item):
        """Lengths and selectors are siblings, which must be there before what changes them."""
        row = self.tables.types[item.type]
        if row.kind == "POINTER":
            return 1 if self.tables.types[row.target].is_scalar else 3
        return 0 if row.is_scalar else 2

    def _fill_items(self, scope, items, is_call=False):
        for item in sorted(items, key=self._stage):
            self._fill_item(scope, item, is_call)


def samples_of(call, abi, seed, rounds):
    """The same for the same arguments and description, whatever else is sampled."""
    return list(_Sampler(call, abi, seed, rounds).samples())


def samples_in(corpus, calls, abi):
    """Those of the fuzzer's inputs that are one of CALLS, read as the fuzzer reads them."""
    names = {tables().calls[abi][call][0]: call for call in calls}
    for path in sorted(corpus.iterdir()):
        data = path.read_bytes()
        if path.name.startswith("seed-") or len(data) < _HEADER.size:
            continue
        abi_index, piece_count, number, _, result, *args = _HEADER.unpack_from(data)
        if list(WORD_SIZES)[abi_index % len(WORD_SIZES)] != abi or number not in names:
            continue
        nearest = min(RESULTS, key=lambda each: abs(each - result))
        sample, rest = Sample(names[number], abi, number, nearest, args), data[_HEADER.size :]
        while len(rest) >= 2 and len(sample.pieces) < min(piece_count, _SLOT_COUNT):
            end = 2 + int.from_bytes(rest[:2], "little")
            sample.place(rest[2:end][:_SLOT_SIZE])
            rest = rest[end:]
        yield sample
