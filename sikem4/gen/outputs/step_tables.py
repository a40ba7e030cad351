"""The tables of first_steps.h."""

from collections.abc import Iterable, Iterator

from sikem4.gen import c_text
from sikem4.gen.field.layout import Layout
from sikem4.model.field import Fp2
from sikem4.model.first_steps import first_steps
from sikem4.model.parameters import ParameterSet, Party

_MOST_ENTRIES = 256  # first_steps.c keeps the scalar's residue in a byte

Table = tuple[str, Iterable[Fp2]]


def _constants(party: Party, kernels: list[list[Fp2]]) -> Iterator[Table]:
    for step, xs in enumerate(kernels, 1):
        yield f"step {step}: u/v", [(x + 1) / (x - 1) for x in xs]
        if party.prime == 2:
            yield f"step {step}: (e + f)/(e - f)", [(x.square() + 1) / (x.square() - 1) for x in xs]


def _array(layout: Layout, name: str, tables: Iterable[Table]) -> str:
    rows = [row for title, xs in tables for row in (f"/* {title} */", *(c_text.fp2(layout, x, indent=4) for x in xs))]
    return f"static const fp2 {name}[] = {c_text.initializer(rows)};"


def source(parameters: ParameterSet, layout: Layout, party: Party, count: int) -> str:
    if party.prime ** (party.digits_a_step * count) > _MOST_ENTRIES or (count and party.exponent % party.digits_a_step):
        raise ValueError(f"first_steps.c cannot take {count} steps for party {party.name} of {parameters.name}")
    kernels, riders = first_steps(parameters, party, count)
    arrays = [_array(layout, "riders", zip(("x(P)", "x(Q)", "x(P - Q)"), riders, strict=True))]
    arrays += [_array(layout, "constants", _constants(party, kernels))] if count else []
    members = [f".count = {count}", ".riders = riders", *[".constants = constants"] * bool(count)]
    return c_text.c_file(
        "gen/outputs/step_tables.py",
        f"The first steps of party {party.name.upper()} of {parameters.name}. first_steps.h describes the tables.",
        '#include "first_steps.h"',
        *arrays,
        f"const first_steps first_steps_{party.name} = {c_text.initializer(members)};",
    )
