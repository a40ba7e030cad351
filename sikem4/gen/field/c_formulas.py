"""fp2_formulas.h: each formula of algebra/points.py as calls in C, for a back end that has no kernel for it."""

import re
from collections.abc import Collection, Iterator, Mapping

from sikem4.gen import c_text
from sikem4.gen.algebra.points import FORMULAS
from sikem4.gen.field import seam
from sikem4.gen.field.contracts import Contract
from sikem4.gen.field.layout import Layout

_SPENT = {"fp2_times_square": "b"}  # an operand that a stand-in overwrites, where a temporary would deepen the stack


def header(layout: Layout, kernels: Collection[str]) -> str:
    contracts = seam.contracts(layout)
    functions = (_function(contracts, name) for name in FORMULAS if name not in kernels)
    about = "The formulas on points that this back end has no kernel for. fp2.h says what each computes."
    return c_text.header("gen/field/c_formulas.py", "SIKE_FP2_FORMULAS_H", about, '#include "fp2.h"', *functions)


def _function(contracts: Mapping[str, Contract], name: str) -> str:
    body = "".join(f"    {line}\n" for line in _statements(contracts, name))
    parameters = (re.sub(rf"^const (.*\*{_SPENT.get(name)})$", r"\1", it) for it in contracts[name].c_parameters)
    signature = f"static inline void {name}_steps({', '.join(parameters)})"
    return f"{signature}\n{{\n{body}}}\n#define {name} {name}_steps"


def _statements(contracts: Mapping[str, Contract], name: str) -> Iterator[str]:
    """A step overwrites an operand that nothing needs any more, and r stands in for a. Others get a temporary."""
    formula = FORMULAS[name]
    places = {it: _pointer(it) for it in (*formula.results, *formula.operands)}
    for index, step in enumerate(formula.steps):
        needed = {operand for later in formula.steps[index + 1 :] for operand in later.operands}
        for result, operand, coordinate in zip(step.results, step.operands, "xz", strict=False):
            is_ours = operand not in formula.operands or operand.startswith("a.") or operand == _SPENT.get(name)
            if operand not in needed and is_ours:
                places.setdefault(result, places[operand].replace("a->", "r->"))
            elif result not in places:
                places[result] = f"&w.{coordinate}" if step.results[1:] else "&w"
                if coordinate == "x":
                    yield "fp2_pair w;\n" if step.results[1:] else "fp2 w;\n"
        variables, arguments = [*step.results, *step.operands], []
        for it in contracts[step.function].arguments:
            pointer = "FP_LIMIT" if it.by_value else places[variables[0]]
            arguments.append(re.sub(r"^&(\w)->x$|\.x$", r"\1", pointer) if it.c_type == "fp2_pair" else pointer)
            del variables[: len(it.variables)]
        yield f"{step.function}({', '.join(arguments)});"


def _pointer(variable: str) -> str:
    return re.sub(r"^c(\d)", r"&c[\1]", re.sub(r"^(\w)\.", r"&\1->", variable))
