"""The tables of core/comb.h."""

from sikem4.catalog import CombShape
from sikem4.gen import c_text
from sikem4.gen.strategy import first_column
from sikem4.model.comb import Comb
from sikem4.model.field import WORD, word_count
from sikem4.model.parameters import ParameterSet, Party


def row_entries(party: Party, shape: CombShape) -> int:
    """Return the largest value that a window of signed digits takes."""
    values: int = party.prime**shape.window
    return values // 2


def comb_source(parameters: ParameterSet, party: Party, shape: CombShape, strategy: list[int]) -> str:
    field, comb = parameters.field, Comb.of(parameters.field, party)
    entries = row_entries(party, shape)
    rows = []
    for low, points in comb.rows(shape.window * shape.stride, entries):
        rows.append(f"/* 1 to {entries} times [{party.prime}^{low}]G */")
        rows += [c_text.fp2(field, field(y.re, x.re), indent=4) for x, y in points]
    shifts = [steps * party.digits_a_step for steps in first_column(strategy)]
    offsets = [
        "{" + ", ".join(c_text.fp2(field, part, indent=4) for part in offset) + "}" for offset in comb.offsets(shifts)
    ]
    members = {"digits": comb.digits, **shape._asdict(), "entries": entries, "rows": "rows", "offsets": "offsets"}
    size = word_count(2**party.exponent)
    scalars = {"comb_minus_u": -comb.u % WORD**size, "comb_v": comb.v} if party.prime == 2 else {}
    return c_text.c_file(
        "gen/comb_tables.py",
        f"Multiples of G and B for party {party.name.upper()} of {parameters.name}. comb.h describes the layout.",
        '#include "comb.h"',
        *(f"const uint32_t {name}[] = {{\n{c_text.words(value, size)}}};" for name, value in scalars.items()),
        f"static const fp2 rows[] = {c_text.initializer(rows)};",
        f"/* [{party.prime}^n]B for n = {', '.join(map(str, shifts))} */\n"
        f"static const comb_offset offsets[] = {c_text.initializer(offsets)};",
        f"const comb comb_{party.name} = {c_text.initializer(f'.{key} = {value}' for key, value in members.items())};",
    )
