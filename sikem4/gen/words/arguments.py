"""A kernel's arguments, as its contract lays them out."""

from collections.abc import Iterator
from dataclasses import replace

from sikem4.gen.compiler.ir import Address, Code
from sikem4.gen.field.contracts import Contract, Operand, Part
from sikem4.gen.words.numbers import Destination, Number, in_memory
from sikem4.gen.words.polynomials import Polynomial

Variable = list[tuple[Part, Address]]


def located(code: Code, contract: Contract) -> Iterator[tuple[Operand, list[Variable]]]:
    """Each argument, with the parts of each of its variables. A word that is passed by value is its address's base."""
    shared = [it.name for result in contract.results for it in (result, *contract.may_overlap(result))]
    for it in contract.arguments:
        start = Address(code.argument(it.name if it.by_value else f"&{it.name}"), shared=it.name in shared)
        size = code.target.word_bits // 8
        yield it, [[(part, start + size * word) for part, word in variable] for variable in it.variables.values()]


def read(code: Code, contract: Contract) -> tuple[list[Destination], list[list[Number]]]:
    """The parts of all results, and those of each variable of the operands."""
    results, operands = [], []
    for argument, variables in located(code, contract):
        if argument in contract.results:
            results += [Destination(code, it.name, at, it.words, it.bound) for parts in variables for it, at in parts]
        elif argument.by_value:
            operands += [[Number(code, it.name, it.bound, at.values.__getitem__)] for ((it, at),) in variables]
        else:  # a prepared factor's parts have much in common
            values = iter(argument.forms([Polynomial.unknown(part.bound) for part in argument.free_parts]))
            operands += [
                [replace(in_memory(code, it.name, at, it.bound), equals=next(values)) for it, at in parts]
                for parts in variables
            ]
    return results, operands
