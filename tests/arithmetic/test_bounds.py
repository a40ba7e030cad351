"""The proof of the kernels and the bounds check of the C formulas, each with faults that it must catch."""

import re
import shutil
from dataclasses import replace

import pytest

from sikem4.catalog.targets import TARGETS
from sikem4.cli import main
from sikem4.errors import UserError
from sikem4.gen.compiler.ir import Place, Value
from sikem4.gen.compiler.proof import ProofError, prove
from sikem4.gen.field.layout import Layout
from sikem4.gen.field.two_digits import two_digits
from sikem4.gen.isa.armv7m import estimated_add
from sikem4.gen.isa.armv7m.kernels import kernel
from sikem4.gen.isa.armv7m.plans import Plan
from sikem4.harness import sources
from sikem4.model.field import Field
from sikem4.model.parameters import SETS
from sikem4.verify.backends import BACKENDS
from sikem4.verify.bounds import check_formulas

from ..kem.selection import sampled

SMALL = Layout(Field(3**45 * 2**100 - 1))  # as roomy as SIKE's primes; the proof never needs a prime


def built(name):
    chosen = kernel(SMALL, name)
    return chosen.contract, chosen.built(Plan(), fpu=True).code


@pytest.mark.parametrize("name", ["fp_add", "fp_sub", "fp_sqr", "fp2_sum_diff", "fp2_mul"])
def test_the_proof_notices_any_one_lost_addend_or_carry(name):
    contract, code = built(name)
    prove(contract, code)
    faults = 0
    for op in code.ops[:: 3 if name == "fp2_mul" else 1]:
        original = op.mnemonic, op.inputs
        if op.mnemonic in ("adc", "sbc"):
            assert op.inputs[-1].place is Place.CARRY
            op.mnemonic, op.inputs = {"adc": "add", "sbc": "sub"}[op.mnemonic], op.inputs[:-1]
        elif op.mnemonic == "umaal" and op.inputs[1].constant is None:
            op.inputs = (op.inputs[0], Value("", constant=0), *op.inputs[2:])
        else:
            continue
        with pytest.raises(ProofError):
            prove(contract, code)
        op.mnemonic, op.inputs = original
        faults += 1
    assert faults >= 10


@pytest.mark.parametrize("name", ["fp_mul", "fp2_prepare", "fp2_sqr"])
def test_the_proof_notices_a_lost_addend_in_two_digits(name):
    chosen = kernel(two_digits(SETS["sikep434"].field, prepares=True), name)
    code = chosen.built(Plan(), fpu=True).code
    prove(chosen.contract, code)
    adding = [op for op in code.ops if op.mnemonic == "umaal" and op.inputs[1].constant is None]
    for op in adding[:: len(adding) // 6]:
        original, op.inputs = op.inputs, (op.inputs[0], Value("", constant=0), *op.inputs[2:])
        with pytest.raises(ProofError):
            prove(chosen.contract, code)
        op.inputs = original


@pytest.mark.parametrize("name", ["fp2_times_square", "fp2_cross"])
def test_the_proof_notices_another_formula_of_several_steps(name):
    chosen = kernel(two_digits(SETS["sikep434"].field, prepares=True), name)
    contract, code = chosen.contract, chosen.built(Plan(), fpu=True).code
    prove(contract, code)
    with pytest.raises(ProofError, match="not what the contract says"):
        prove(replace(contract, value=lambda *x: contract.value(*x[:3], -x[3], *x[4:])), code)


def test_the_proof_notices_a_quotient_too_short_for_the_spare_bits():
    layout = replace(two_digits(SETS["sikep434"].field, prepares=True), longer_quotient=False)
    chosen = kernel(layout, "fp_mul")
    with pytest.raises(ProofError, match=r"exceed its bound|can overflow"):
        prove(chosen.contract, chosen.built(Plan(), fpu=True).code)


def with_bound(operands, bound):
    return [replace(it, parts=[replace(part, bound=bound) for part in it.parts]) for it in operands]


def test_the_proof_notices_operands_that_are_too_large():
    contract, code = built("fp2_add_lazy")
    with pytest.raises(ProofError, match="can overflow"):
        prove(replace(contract, operands=with_bound(contract.operands, SMALL.radix)), code)


def test_the_proof_notices_a_difference_that_can_be_negative():
    contract, code = built("fp_sub_lazy")
    with pytest.raises(ProofError, match="can overflow"):
        prove(replace(contract, given=None), code)


def test_the_proof_notices_a_result_above_its_bound():
    contract, code = built("fp_mul")
    with pytest.raises(ProofError, match="exceed its bound"):
        prove(replace(contract, results=with_bound(contract.results, SMALL.field.p)), code)


def test_the_proof_notices_another_formula():
    contract, code = built("fp2_sqr")
    with pytest.raises(ProofError, match="not what the contract says"):
        prove(replace(contract, value=lambda re, im: contract.value(re, -im)), code)


def test_the_generator_refuses_a_bound_that_it_cannot_keep():
    with pytest.raises(OverflowError, match="can exceed its bound"):
        kernel(Layout(Field(2**127 - 1)), "fp_add_lazy").built(Plan(), fpu=False)


def folder(scheme, name):
    return sources() / ("native" if name in TARGETS else "crypto_kem") / scheme / name


EVERY_FOLDER = [f"{scheme}/{name}" for scheme in SETS for name in BACKENDS]
# SIKEp610 has every formula, the step of degree 2 included. These two back ends leave it the least room.
QUICK = [*(f"sikep434/{name}" for name in BACKENDS), "sikep610/x86_64-mulx", "sikep610/armv7-neon"]


@pytest.mark.parametrize("label", sampled(EVERY_FOLDER, QUICK))
def test_formulas_keep_their_bounds(label):
    scheme, name = label.split("/")
    check_formulas(folder(scheme, name), backend(name, scheme))


def test_the_command_takes_each_back_end_from_its_name_and_says_what_it_assumed(capsys):
    assert main(["check-bounds", "sikep434/m4", "sikep434/portable64"]) == 0
    m4, portable, assumed = capsys.readouterr().out.splitlines()
    assert re.match(r"sikep434/m4: 9 kernels proved.*every formula keeps its bounds", m4)
    assert portable == "sikep434/portable64: every formula keeps its bounds, for all inputs"
    assert re.search(r"only tested.*fp2_mul", assumed)


def backend(name, scheme="sikep434"):
    return BACKENDS[name](SETS[scheme])


@pytest.mark.parametrize("name", sampled(["m4fspeed", "ref", "x86_64-ifma", "aarch64"], ["x86_64-ifma"]))
def test_a_contract_that_allows_less_than_the_c_passes_is_caught(name):
    right = backend(name)
    with pytest.raises(UserError, match=r"breaks a bound.*fp2_\w+: Assertion .*<= 2"):
        check_formulas(folder("sikep434", name), replace(right, layout=replace(right.layout, fp2_operand=2)))


@pytest.mark.full
def test_a_stand_in_that_gives_more_than_its_contract_is_caught(tmp_path):
    copy = shutil.copytree(folder("sikep434", "m4fstack"), tmp_path / "sikep434" / "m4fstack")
    source = (copy / "fp2_norm.c").read_text()
    (copy / "fp2_norm.c").write_text(source.replace("fp_add(", "fp_add_lazy("))
    with pytest.raises(UserError, match=r"breaks a bound.*fp2_norm"):
        check_formulas(copy, backend("m4fstack"))


@pytest.mark.full
def test_too_small_an_offset_in_the_comb_is_caught(tmp_path):
    copy = shutil.copytree(folder("sikep434", "m4fspeed"), tmp_path / "sikep434" / "m4fspeed")
    source = (copy / "edwards.c").read_text()
    (copy / "edwards.c").write_text(source.replace("fp_sub_lazy(&g, &g, &c, 2)", "fp_sub_lazy(&g, &g, &c, 1)"))
    with pytest.raises(UserError, match=r"breaks a bound.*fp_sub_lazy"):
        check_formulas(copy, backend("m4fspeed"))


@pytest.mark.parametrize("scale", [0.5, 1.1])
def test_the_proof_notices_an_estimate_that_is_off(scale):
    chosen = estimated_add.fp_add(Layout(Field(5 * 2**248 - 1), lazy=2, fp2_operand=2))
    code = chosen.built(Plan(), fpu=True).code
    prove(chosen.contract, code)
    (reciprocal,) = (value for op in code.ops for value in op.inputs if value.name == "1/p")
    reciprocal.constant = int(reciprocal.constant * scale)
    with pytest.raises(ProofError, match=r"can overflow|exceed its bound"):
        prove(chosen.contract, code)
