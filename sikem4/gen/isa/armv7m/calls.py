"""calls.h: the C side of the private convention that `frames` describes."""

from collections.abc import Sequence

from sikem4.gen import c_text
from sikem4.gen.field.contracts import Contract
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.armv7m.frames import CONSTANTS, PrivateUse
from sikem4.model.field import to_words, word_count

_GENERATOR = "gen/isa/armv7m/calls.py"
_ABOUT = """Calls of the kernels by their private convention: the caller keeps the reduction's constants in the FPU, and
gives up nearly all registers. A formula then saves registers and loads constants once, and not in each product.
It takes GCC's inline assembly and its optimiser. Other builds call the standard entries, which do the same."""
_POSSIBLE = "defined(__OPTIMIZE__) && defined(__ARM_FP) && !defined(__clang__) && !defined(__PIC__)"


def inner_name(name: str) -> str:
    return f"{name}_inner"


def files(layout: Layout, kernels: Sequence[tuple[Contract, PrivateUse]]) -> dict[str, str]:
    words = (word for value in layout.reduction_constants.values() for word in to_words(value, word_count(value)))
    constants = list(filter(None, words))
    return {"calls.h": _header(constants, kernels), "calls.c": _source(constants)}


def _header(constants: Sequence[int], kernels: Sequence[tuple[Contract, PrivateUse]]) -> str:
    pairs, odd = divmod(len(constants), 2)
    load = [f'register double constant{i} __asm__("d{i}") = {CONSTANTS}.pair[{i}]' for i in range(pairs)]
    operands = [f'"w"(constant{i})' for i in range(pairs)]
    if odd:  # the other half of its double register is the kernels' to change
        load.append(f'register uint32_t last_constant __asm__("s{2 * pairs}") = {CONSTANTS}.word[{2 * pairs}]')
        operands.append('"t"(last_constant)')
    return c_text.header(
        _GENERATOR,
        "SIKE_CALLS_H",
        _ABOUT,
        "typedef union {\n"
        f"    uint32_t word[{len(constants)}];\n"
        f"    double pair[{pairs}]; /* only moved, never computed with */\n"
        "} reduction_constants;",
        f"extern const reduction_constants {CONSTANTS};",
        f"#if {_POSSIBLE}",
        "#define IN_A_LOOP inline __attribute__((always_inline))",
        "#define LOAD_CONSTANTS \\\n    " + "; \\\n    ".join(load),
        "#define CONSTANTS \\\n" + c_text.rows(operands).replace("\n", " \\\n"),
        *(_call(contract, use) for contract, use in kernels),
        "#endif",
    )


def _source(constants: Sequence[int]) -> str:
    words = c_text.rows([f"{word:#010x}" for word in constants])
    about = "The nonzero words of what Montgomery reduction multiplies by."
    return c_text.c_file(
        _GENERATOR, about, '#include "fp2.h"', f"const reduction_constants {CONSTANTS} = {{{{\n{words}}}}};"
    )


def _call(contract: Contract, use: PrivateUse) -> str:
    name, arguments = contract.name, contract.arguments
    types = [parameter.removesuffix(it.name) for parameter, it in zip(contract.c_parameters, arguments, strict=True)]
    parameters = ", ".join(contract.c_parameters)
    body = [f'register {types[i]}r{i} __asm__("r{i}") = {it.name};' for i, it in enumerate(arguments)]
    body += ["LOAD_CONSTANTS;"] * bool(use.constants)
    changed = [*(f"r{i}" for i in range(len(arguments), 4)), "r12", "lr", *use.changed, "cc", "memory"]
    operands = ", ".join(f'"+r"(r{i})' for i in range(len(arguments)))
    return (
        f"static inline __attribute__((always_inline)) void {name}_call({parameters})\n{{\n"
        + "".join(f"    {line}\n" for line in body)
        + f'\n    __asm__ volatile("bl {inner_name(name)}" : {operands} : {"CONSTANTS " * bool(use.constants)}:\n'
        + c_text.rows([f'"{register}"' for register in changed], indent=8)
        + f");\n}}\n#define {name} {name}_call"
    )
