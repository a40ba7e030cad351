"""A kernel's arguments, as its contract lays them out."""

from sikem4.gen.compiler.ir import Code
from sikem4.gen.field.contracts import Contract
from sikem4.gen.words.numbers import Destination, Number, in_memory


def read(code: Code, contract: Contract) -> tuple[list[Destination], list[list[Number]]]:
    """The parts of all results, and those of each variable of the operands."""
    pointers = {it.name: code.argument(it.name if it.by_value else f"&{it.name}") for it in contract.arguments}
    results = [
        Destination(code, part.name, pointers[result.name], start, part.words, part.bound)
        for result in contract.results
        for variable in result.variables.values()
        for part, start in variable
    ]
    operands = [
        [Number(code, operand.name, operand.parts[0].bound, [pointers[operand.name]].__getitem__)]
        if operand.by_value
        else [in_memory(code, part.name, pointers[operand.name], start, part.bound) for part, start in variable]
        for operand in contract.operands
        for variable in operand.variables.values()
    ]
    return results, operands
