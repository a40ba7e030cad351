"""The kernels for any prime 2^x*m - 1: the same that SIKE uses, with the bounds that this prime has room for."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from sikem4.gen.field.any_prime import FILES, layout
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.layout import Layout
from sikem4.gen.field.sources import link_to
from sikem4.gen.isa.armv7m import estimated_add, top_word, top_word_kernels
from sikem4.gen.isa.armv7m.asm import Routine
from sikem4.gen.isa.armv7m.kernel import Kernel
from sikem4.gen.isa.armv7m.kernels import assembly_file, kernel
from sikem4.gen.isa.armv7m.plans import Method, Plan, Space
from sikem4.model.field import WORD, WORD_BITS, Field, to_words
from sikem4.model.prime import describe
from sikem4.processes import side_by_side

_THOROUGH_UP_TO = 1600  # operations: a full search of a larger kernel would take minutes

Kernels = Callable[[Field], dict[str, Kernel]]


def portable_backend(field: Field, word_bits: int = WORD_BITS) -> Backend:
    products = "fp2_portable.c"  # in place of the usual stand-ins, which need room for lazy sums
    return Backend(layout(field, word_bits), describe(field), ("fp2_mul", "fp2_sqr"), {products: link_to(products)})


def m4_layout(field: Field) -> Layout:
    return top_word.layout_for(field) or layout(field)


def m4_backend(field: Field, routines: Mapping[str, Routine]) -> Backend:
    chosen, prime = m4_layout(field), describe(field)
    files = {file: assembly_file(chosen, prime, [routines[name] for name in names]) for file, names in FILES.items()}
    cycles, contracts = {name: it.cycles for name, it in routines.items()}, kernels(field)
    return Backend(
        chosen, prime, tuple(routines), files, cycles, (), {name: contracts[name].contract for name in routines}
    )


def kernels(field: Field) -> dict[str, Kernel]:
    """The Cortex-M4's."""
    if special := top_word.layout_for(field):
        made = top_word_kernels.kernels(special)
        return {name: made[name] for names in FILES.values() for name in names}
    usual = {name: kernel(layout(field), name) for names in FILES.values() for name in names}
    return usual | {"fp_add": estimated_add.fp_add(layout(field))}


def _best_plan(field: Field, name: str, space: Space, make: Kernels = kernels) -> Plan:
    chosen = make(field)[name]
    is_large = len(chosen.built(Plan(), space.fpu).code.ops) > _THOROUGH_UP_TO
    return chosen.best_plan(replace(space, quick=space.quick or is_large))


def best_plans(field: Field, space: Space, make: Kernels = kernels) -> dict[str, Plan]:
    names = list(reversed(make(field)))  # the slowest first
    return dict(zip(names, side_by_side(lambda name: _best_plan(field, name, space, make), names), strict=True))


def product_cycles(field: Field, space: Space) -> int:
    """Return the modelled cycles of the fastest `fp_mul` in `space`."""
    return kernels(field)["fp_mul"].routine(_best_plan(field, "fp_mul", space), space.fpu).cycles


def price(p: int) -> dict[str, int]:
    """Return the modelled cycles of the products modulo `p`, from a quick search."""
    field = Field(p)
    plan = _best_plan(field, "fp_mul", Space(fpu=True, quick=True))
    return {name: kernels(field)[name].routine(plan, fpu=True).cycles for name in ("fp_mul", "fp_sqr", "fp2_mul")}


def _without_zero_words(field: Field) -> Field:
    """A modulus of the same size whose m has no zero word. Cycles do not depend on its being prime."""
    words = to_words(field.p + 1, field.words)
    filler = 0x9E3779B9  # like most words, no instruction's immediate
    return Field(field.p + sum(filler * WORD**i for i in range(field.zero_words, field.words) if not words[i]))


def reduction_costs(field: Field, space: Space) -> dict[Method, tuple[int, int | None]]:
    """For each method, the cycles of `fp_mul`, and those without the zero words of m if it has any."""
    dense = _without_zero_words(field)
    spaces = {method: replace(space, methods=[method]) for method in Method}
    return {
        method: (product_cycles(field, only), product_cycles(dense, only) if dense != field else None)
        for method, only in spaces.items()
    }
