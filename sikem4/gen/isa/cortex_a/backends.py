"""The three back ends: each one's layout, its kernels, and how they spend the registers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from sikem4.cores.cortex_a.cores import A15, A53
from sikem4.gen.field import seam
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.contracts import Contract
from sikem4.gen.field.layout import Layout
from sikem4.gen.field.loose import with_loose_c
from sikem4.gen.field.two_digits import TwoDigits, two_digits
from sikem4.gen.isa.aarch64.rows import MulUmulh
from sikem4.gen.isa.armv7a import neon
from sikem4.gen.isa.armv7a.mixed import UmaalAndNeon
from sikem4.gen.isa.armv7a.neon_layout import NeonLayout
from sikem4.gen.isa.cortex_a import elements
from sikem4.gen.isa.cortex_a.code import Code
from sikem4.gen.isa.cortex_a.isa import A32, A64, Bank, Isa
from sikem4.gen.isa.cortex_a.routine import Budget, Routine, routine, source_file
from sikem4.gen.outputs import any_prime
from sikem4.model.field import Field
from sikem4.model.parameters import ParameterSet
from sikem4.model.prime import describe

Files = Mapping[str, Sequence[str]]  # the kernels in each

_LAZY_SUMS = ("fp_add_lazy", "fp_sub_lazy", "fp2_add_lazy", "fp2_sub_lazy", "fp2_sum_diff")
_SUMS = ("fp_add", "fp_sub", *_LAZY_SUMS)
_INSTRUCTION_CACHE = 32 << 10  # bytes, on all of these cores but the A72
_NEON_LIMBS = {"sikep434": (9, 26), "sikep503": (10, 25), "sikep610": (12, 26), "sikep751": (15, 25)}  # and their bits


class Generator(ABC):
    summary: str
    isa: Isa
    products: Budget
    sums: Budget

    @abstractmethod
    def build(self, contract: Contract, code: Code) -> None: ...

    @abstractmethod
    def backend(self, parameters: ParameterSet) -> Backend: ...

    def field_backend(self, field: Field) -> Backend:
        """For any prime, if the kernels work on full words."""
        return self._assembled(any_prime.layout(field, self.isa.word_bits), describe(field), any_prime.FILES)

    def _assembled(self, layout: Layout, prime: str, files: Files) -> Backend:
        about = (
            f"{self.summary}, modulo p = {prime}, with R = 2^{layout.radix.bit_length() - 1}.\n"
            "Registers change roles, so each line names its result. "
            "x[i] is word or limb i of x, and W is their radix.\n"
            "Steps overlap, to keep the multipliers busy. A heading marks where a step begins."
        )
        routines = {name: kernel(self, layout, name) for names in files.values() for name in names}
        texts = {file: source_file(self.isa, about, map(routines.__getitem__, names)) for file, names in files.items()}
        cycles = {name: it.cycles[self.isa.cores[-1].name] for name, it in routines.items()}
        return Backend(layout, prime, tuple(routines), texts, cycles)

    def _products_in_fp2(self, layout: Layout) -> Files:
        """fp2_mul_sum is about as long as the other two together, and pays only if it fits the cache with them."""
        names = ["fp2_mul", "fp2_sqr"]
        if 2.5 * sum(kernel(self, layout, name).code_bytes for name in names) < _INSTRUCTION_CACHE:
            names.append("fp2_mul_sum")
        return {f"{name}.S": [name] for name in names}


@cache
def kernel(generator: Generator, layout: Layout, name: str) -> Routine:
    contract = seam.contracts(layout)[name]
    code = Code(generator.isa, [argument.name for argument in contract.arguments])
    generator.build(contract, code)
    return routine(contract, code, generator.sums if name in _SUMS else generator.products)


class _Aarch64(Generator):
    summary = "AArch64 with MUL and UMULH"
    isa = A64
    products = Budget(A53, {Bank.WORD: 10})
    sums = Budget(A53, {Bank.WORD: 1}, saves=False)

    def build(self, contract: Contract, code: Code) -> None:
        elements.build(contract, MulUmulh(code))

    def backend(self, parameters: ParameterSet) -> Backend:
        layout = TwoDigits(parameters.field, 64, lazy=8, fp2_operand=6)
        layout = replace(layout, longer_quotient=layout.headroom < 6 * layout.fp2_operand**2)  # what fp2_mul needs
        files = {"fp_add.S": _LAZY_SUMS, "fp_mul.S": ["fp_mul"], **self._products_in_fp2(layout)}
        return self._assembled(layout, parameters.prime, files)


class _Mixed(Generator):
    summary = "ARMv7-A with UMAAL and NEON at once"
    isa = A32
    products = Budget(A15, {Bank.WORD: 1, Bank.NARROW: 1, Bank.WIDE: 1})
    sums = Budget(A15, {Bank.WORD: 1})

    def build(self, contract: Contract, code: Code) -> None:
        elements.build(contract, UmaalAndNeon(code))

    def backend(self, parameters: ParameterSet) -> Backend:
        """Whole products in GF(p^2) would overflow the instruction cache, so C composes them."""
        files = {"fp_add.S": _LAZY_SUMS, "fp_mul.S": ["fp_mul"], "wide.S": ["wide_mul", "wide_mul_add_reduce"]}
        return self._assembled(two_digits(parameters.field, prepares=False), parameters.prime, files)


class _Neon(Generator):
    summary = "ARMv7-A with NEON in a redundant radix"
    isa = A32
    products = Budget(A15, {Bank.NARROW: 4})
    sums = Budget(A15, {Bank.NARROW: 2}, saves=False)

    def build(self, contract: Contract, code: Code) -> None:
        neon.build(contract, code)

    def backend(self, parameters: ParameterSet) -> Backend:
        limbs, bits = _NEON_LIMBS[parameters.name]
        layout = NeonLayout(parameters.field, limb_bits=bits, limbs=limbs)
        files = {"fp_add.S": _LAZY_SUMS, "fp_mul.S": ["fp_mul"], "fp2_real.S": ["fp2_scale", "fp2_norm"]}
        return with_loose_c(self._assembled(layout, parameters.prime, {**files, **self._products_in_fp2(layout)}))


AARCH64, MIXED, NEON = _Aarch64(), _Mixed(), _Neon()
