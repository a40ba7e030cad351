"""A proof, for every input, that a kernel's instructions lose no carry and meet its contract.

Each instruction is an equation between words, such as low + 2^32 high = xy + a + b. For each number that the kernel
claims to form, the equations of its words must add up to a polynomial in earlier numbers, with nothing left over but
carries out of the top word. Interval arithmetic on that polynomial then shows that those carries are zero.

Claims only say where to look, and the generator's own bounds are not used. The proof covers the instructions before
registers are assigned; running the assembled routine covers the rest.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, product

import sympy

from sikem4.gen.compiler.congruences import Congruences
from sikem4.gen.compiler.ir import Claim, Code, Form, Op, Value
from sikem4.gen.field.contracts import Contract

Atom = tuple[sympy.Symbol, int] | Value  # a word of a known number, or a carry or high word
Terms = Counter[tuple[Atom, ...]]

_FEW_NUMBERS = 6


class ProofError(Exception):
    """The kernel may overflow, or computes something else than its contract says."""


@dataclass(frozen=True)
class _Fact:
    """A number lies in [low, high] and equals `value`, a polynomial in the operands: modulo p, unless `exact`."""

    value: sympy.Expr
    low: int
    high: int
    exact: bool = True


def prove(contract: Contract, code: Code) -> None:
    """Raise ProofError unless `code` meets `contract` for all operands."""
    proof = _Proof(contract, code)
    for claim in sorted(code.claims, key=proof.completion):
        proof.check(claim)
    proof.check_results()


class _Proof:
    def __init__(self, contract: Contract, code: Code) -> None:
        self.contract, self.code, self.word = contract, code, code.target.word
        self.maker = {value: op for op in code.ops for value in op.outputs}
        self.facts: dict[sympy.Symbol, _Fact] = {}
        self.sizes: dict[sympy.Symbol, int] = {}
        self.known: dict[Value, Atom | int] = dict(code.resident)
        self.cases: dict[sympy.Symbol, list[dict[sympy.Symbol, _Fact]]] = {}  # for each borrow
        self.estimates: set[sympy.Symbol] = set()  # their multiples may be subtracted, in two's complement
        self.residues: dict[sympy.Symbol, tuple[sympy.Symbol, sympy.Expr]] = {}  # by quotient: a result, modulo p
        self.operands: list[sympy.Symbol] = []
        self.given: list[sympy.Expr] = []
        self.position: dict[Op | None, int] = {op: index for index, op in enumerate(code.ops)}
        self.quotients: dict[Value, tuple[sympy.Symbol, int]] = {}  # each stands for itself where it is a factor
        for claim in code.claims:
            if claim.form is Form.MONTGOMERY:
                q = self._new_number("q", claim.quotient_words)
                self.facts[q] = _Fact(q, 0, self.word**claim.quotient_words - 1)
                self.quotients |= {claim.word(i): (q, i) for i in range(claim.quotient_words)}
        self._read_operands()
        self.given = [sympy.expand(inequality) for inequality in contract.slacks(self.operands)]

    def _read_operands(self) -> None:
        memory: dict[Value, Sequence[Atom | int]] = {}
        for part in self.contract.free_parts:
            self.operands.append(symbol := sympy.Dummy(part.name))
            self.facts[symbol] = _Fact(symbol, 0, part.bound - 1)
        pointers = self.code.arguments[len(self.contract.results) :]
        stored = self.contract.by_operand(self.operands)
        for operand, pointer, values in zip(self.contract.operands, pointers, stored, strict=True):
            atoms: list[Atom | int] = []
            for part, value in zip(operand.parts, values, strict=True):
                symbol = value
                if value not in self.facts:  # a prepared factor's part
                    symbol = sympy.Dummy(part.name)
                    self.facts[symbol] = self._fact(value, self.facts)
                size = self.sizes[symbol] = self.code.words_below(part.bound)
                atoms += [(symbol, index) if index < size else 0 for index in range(part.words)]
            memory[pointer] = atoms
            if operand.by_value:
                self.known[pointer] = atoms[0]
        for op in self.code.ops:
            if op.mnemonic == "address":
                memory[op.outputs[0]] = self.code.table[op.immediate :]
            elif op.mnemonic == "addw":
                memory[op.outputs[0]] = memory[op.inputs[0]][(op.immediate or 0) // 4 :]
            elif op.mnemonic in ("load", "vldm"):
                self.known.update(zip(op.outputs, memory[op.inputs[0]][op.immediate or 0 :], strict=False))

    def _new_number(self, name: str, size: int) -> sympy.Symbol:
        symbol = sympy.Dummy(name)
        self.sizes[symbol] = size
        return symbol

    def _register(self, name: str, words: Sequence[Value], fact: _Fact) -> sympy.Symbol:
        symbol = self._new_number(name, len(words))
        self.facts[symbol] = fact
        self.known.update({word: (symbol, index) for index, word in enumerate(words)})
        return symbol

    # From instructions to a polynomial in words

    def _expand(self, value: Value, weight: int, terms: Terms) -> None:
        """Add weight * value to `terms`."""
        atom = value.constant if value.constant is not None else self.known.get(value)
        op = self.maker.get(value)
        if isinstance(atom, int):
            terms[()] += weight * atom
        elif atom or not op or value is not op.outputs[0]:
            terms[(atom or value,)] += weight
        elif op.mnemonic in ("umull", "umaal"):
            x, y = (self._as_factor(factor) for factor in op.inputs[-2:])
            for (left, a), (right, b) in product(x.items(), y.items()):
                terms[_monomial(*left, *right)] += weight * a * b
            for addend in op.inputs[:-2]:
                self._expand(addend, weight, terms)
            self._expand(op.outputs[1], -weight * self.word, terms)
        elif op.mnemonic in ("add", "adc", "sub", "sbc"):  # a subtraction's flag stands for the borrow
            sign = 1 if op.mnemonic.startswith("a") else -1
            if op.mnemonic.endswith("c") and self.maker[op.inputs[-1]].mnemonic[0] != op.mnemonic[0]:
                raise ProofError(f"{value.name} mixes a carry with a borrow")
            terms[()] += sign * weight * (op.immediate or 0)
            for index, term in enumerate(op.inputs):
                self._expand(term, weight * (sign if index else 1), terms)
            if op.mnemonic != "add" or op.immediate or sum(map(self._largest, op.inputs)) >= self.word:
                self._expand(op.outputs[1], -sign * weight * self.word, terms)
        elif op.mnemonic == "mvn":
            terms[()] += weight * (self.word - 1)
            self._expand(op.inputs[0], -weight, terms)
        else:
            for term, sign in self._bit_operation(value):
                self._expand(term, sign * weight, terms)

    def _bit_operation(self, value: Value) -> list[tuple[Value, int]]:
        op = self.maker[value]
        source = self.maker[op.inputs[0]]
        if op.immediate == 1 and (op.mnemonic, source.mnemonic) == ("and", "save_carry"):
            return [(source.inputs[0], 1)]
        if op.immediate == 1 and (op.mnemonic, source.mnemonic) == ("bic", "adc"):
            x, y, carry = source.inputs
            if x is y:  # x + x is even, so the lowest bit is the carry
                return [(op.inputs[0], 1), (carry, -1)]
        raise ProofError(f"no rule for {op.mnemonic} of {source.mnemonic}")

    def _as_factor(self, value: Value) -> Terms:
        terms: Terms = Counter()
        if value in self.quotients:
            terms[(self.quotients[value],)] = 1
        else:
            self._expand(value, 1, terms)
        return terms

    # From words to numbers

    def _sum(self, name: str, words: Sequence[Value]) -> tuple[sympy.Expr, Terms]:
        """Return the polynomial in known numbers that `words` equal, and the terms beyond the top word."""
        terms: Terms = Counter()
        for index, word in enumerate(words):
            self._expand(word, self.word**index, terms)
        polynomial = sympy.Integer(0)
        for atoms, coefficient in list(terms.items()):
            symbols = [atom[0] for atom in atoms if isinstance(atom, tuple) and atom[1] == 0]
            if coefficient and len(symbols) == len(atoms):
                span = self.word ** len(words)
                wrap = span if self.estimates.intersection(symbols) and 2 * coefficient > span else 0
                polynomial += (coefficient - wrap) * math.prod(symbols)
                for indices in product(*(range(self.sizes[symbol]) for symbol in symbols)):
                    terms[_monomial(*zip(symbols, indices, strict=True))] -= coefficient * self.word ** sum(indices)
        if any(coefficient % self.word ** len(words) for coefficient in terms.values()):
            raise ProofError(f"{name} loses a word or a carry")
        return polynomial, Counter({atoms: coefficient for atoms, coefficient in terms.items() if coefficient})

    def _fact(self, polynomial: sympy.Expr, facts: dict[sympy.Symbol, _Fact]) -> _Fact:
        value = sympy.expand(polynomial.xreplace({s: facts[s].value for s in polynomial.free_symbols}))
        exact = all(facts[s].exact for s in polynomial.free_symbols)
        # Written out in the operands, a polynomial shows what its terms have in common.
        forms = [polynomial, value] if exact else [polynomial]
        slacks = [sympy.Integer(0), *self.given]
        low = max(_extreme(form - slack, facts, min) for form in forms for slack in slacks)
        high = min(_extreme(form + slack, facts, max) for form in forms for slack in slacks)
        return _Fact(value, low, high, exact)

    def _in_words(self, name: str, polynomial: sympy.Expr, size: int) -> _Fact:
        """What `size` words hold, given that they equal `polynomial` modulo their range."""
        borrows = [self.cases[symbol] for symbol in polynomial.free_symbols if symbol in self.cases]
        outcomes, span = [], self.word**size
        for case in borrows[0] if borrows else [{}]:
            fact = self._fact(polynomial, self.facts | case)
            wrap = fact.low // span * span  # what two's complement drops, whatever the operands are
            if fact.high - wrap >= span:
                raise ProofError(f"{name} can overflow")
            outcomes.append(_Fact(fact.value - wrap, fact.low - wrap, fact.high - wrap))
        if not all(self._congruent(outcome.value, outcomes[0].value) for outcome in outcomes):
            raise ProofError(f"{name} depends on a borrow")
        low, high = min(fact.low for fact in outcomes), max(fact.high for fact in outcomes)
        return _Fact(outcomes[0].value, low, high, fact.exact and not borrows)

    def _congruent(self, a: sympy.Expr, b: sympy.Expr) -> bool:
        return all(c % self.contract.layout.p == 0 for c in sympy.expand(a - b).as_coefficients_dict().values())

    # The claims

    def completion(self, claim: Claim) -> int:
        """A claim can be checked once all its words exist."""
        return max(self.position.get(self.maker.get(claim.word(index)), 0) for index in range(claim.size))

    def check(self, claim: Claim) -> None:
        words = [claim.word(index) for index in range(claim.size)]
        if claim.form is Form.MONTGOMERY:
            self._check_montgomery(claim, words)
        elif claim.form is Form.ESTIMATE:
            self._check_estimate(claim.name, words[0])
        elif claim.form is Form.DIFFERENCE:
            self._check_difference(claim.name, words, claim.word(claim.size))
        else:
            polynomial, beyond = self._sum(claim.name, words)
            fact = self._in_words(claim.name, polynomial, len(words))
            if claim.form is Form.SUM:
                self._register(claim.name, words, fact)
            elif len(beyond) == 1 and isinstance(carry := next(iter(beyond))[0], Value):
                self.known[carry] = 0

    def _check_montgomery(self, claim: Claim, words: Sequence[Value]) -> None:
        """The low half q is a factor as well. Any q will do for the bound, and it drops out modulo p."""
        radix, (q, _) = self.word**claim.quotient_words, self.quotients[words[0]]
        polynomial, _ = self._sum(claim.name, words)
        whole = self._in_words(claim.name, polynomial, len(words))
        high = min(whole.high, self._fact(polynomial - q, self.facts).high)
        result = self._register(claim.name, words[claim.quotient_words :], _Fact(sympy.nan, 0, 0))
        self.facts[result] = _Fact(result, 0, high // radix)
        self.residues[q] = result, (whole.value - q) * pow(radix, -1, self.contract.layout.p)

    def _check_estimate(self, name: str, estimate: Value) -> None:
        """It is a fraction of `tops`, which is close to a sum of numbers. Learn between which multiples that lies."""
        last = self.maker[estimate]
        high, shift = (last.inputs[0], last.immediate or 0) if last.mnemonic == "lsr" else (estimate, 0)
        tops, fraction = self._scaled(name, high)
        terms: Terms = Counter()
        self._expand(tops, 1, terms)
        least = most = terms.pop((), 0)  # of tops
        below = above = sympy.Integer(least)  # and the same in terms of whole numbers
        scale = 1
        for (atom, *others), sign in ((atoms, c) for atoms, c in terms.items() if c % self.word):  # but for carries
            word, part = self._scaled(name, atom) if isinstance(atom, Value) else (None, sympy.Integer(1))
            top = self.quotients.get(word) if word else atom
            if others or abs(sign) != 1 or not isinstance(top, tuple) or top[1] != self.sizes[top[0]] - 1:
                raise ProofError(f"{name} is no estimate from top words")
            number, weight = top[0], self.word ** top[1]
            largest = int(self.facts[number].high // weight * part)
            ends = [sign * (part * (number - weight + 1) / weight - int(bool(word))), sign * part * number / weight][
                ::sign
            ]
            below, above, scale = below + ends[0], above + ends[1], max(scale, weight)
            least, most = least + min(sign * largest, 0), most + max(sign * largest, 0)
        if least < 0 or most >= self.word:
            raise ProofError(f"the top words of {name} can overflow")
        step = 2**shift / fraction
        k = self._register(name, [estimate], _Fact(sympy.Dummy(name), 0, int(most / step), exact=False))
        self.given += [
            sympy.expand(scale * above - sympy.floor(scale * step) * k),
            sympy.expand(sympy.ceiling(scale * step) * (k + 1) - scale * below),
        ]
        self.estimates.add(k)

    def _scaled(self, name: str, high: Value) -> tuple[Value, sympy.Rational]:
        """The word and the constant fraction whose product, rounded down, `high` is."""
        op = self.maker[high]
        if op.mnemonic != "umull" or high is not op.outputs[1] or not op.inputs[1].constant:
            raise ProofError(f"{name} is no estimate")
        return op.inputs[0], sympy.Rational(op.inputs[1].constant, self.word)

    def _largest(self, value: Value) -> int:
        """Less than a whole word for an estimate, and for the high word of a product with a small constant."""
        atom, op = self.known.get(value), self.maker.get(value)
        if isinstance(atom, tuple) and atom[0] in self.estimates:
            return self.facts[atom[0]].high
        if op and op.mnemonic == "umaal" and value is op.outputs[1] and (factor := op.inputs[-1].constant):
            return factor + 1
        return self.word - 1

    def _check_difference(self, name: str, words: Sequence[Value], borrow: Value) -> None:
        polynomial, beyond = self._sum(name, words)
        top = self.word ** len(words)
        self._expand(borrow, -top, beyond)
        if any(beyond.values()):
            raise ProofError(f"{name} has another borrow than it claims")
        signed = self._fact(polynomial, self.facts)
        symbol, flag = (
            self._register(name, part, _Fact(sympy.nan, 0, top - 1, exact=False)) for part in (words, [borrow])
        )
        self.cases[flag] = [
            {
                symbol: _Fact(signed.value + bit * top, low, high, signed.exact),
                flag: _Fact(sympy.Integer(bit), bit, bit),
            }
            for bit in (0, 1)
            if (low := max(signed.low + bit * top, 0)) <= (high := min(signed.high + bit * top, top - 1))
        ]

    def check_results(self) -> None:
        contract = self.contract
        stored = {(op.inputs[1], op.immediate): op.inputs[0] for op in self.code.ops if op.mnemonic == "store"}
        facts = []
        for result, pointer in zip(contract.results, self.code.arguments, strict=False):
            for part, end in zip(result.parts, accumulate(part.words for part in result.parts), strict=True):
                words = [stored[pointer, index] for index in range(end - part.words, end)]
                fact = self._in_words(part.name, self._sum(part.name, words)[0], part.words)
                if fact.high >= part.bound:
                    raise ProofError(f"{part.name} can exceed its bound")
                facts.append(fact)
        modular, exact = self._modulo_p(), all(fact.exact for fact in facts)
        for name, error in contract.errors(self.operands, [fact.value for fact in facts]):
            holds = exact and sympy.expand(error) == 0 if contract.exact else modular.is_zero(error)
            if not holds:
                raise ProofError(f"{name} is not what the contract says")

    def _modulo_p(self) -> Congruences:
        """What the operands' digits and the Montgomery results stand for. An element's digits are claimed in a row."""
        layout = self.contract.layout
        modular = Congruences(layout.p, [digit.weight for digit in layout.digits])
        element_of = dict(zip(self.operands, (part.element for part in self.contract.free_parts), strict=True))
        for element in set(element_of.values()):
            modular.free([digit for digit in self.operands if element_of[digit] == element])
        claimed = [self.residues[q] for q in dict.fromkeys(atom[0] for atom in self.quotients.values())]
        for start in range(0, len(claimed), len(layout.digits)):
            modular.define(dict(claimed[start : start + len(layout.digits)]))
        return modular


def _extreme(polynomial: sympy.Expr, facts: Mapping[sympy.Symbol, _Fact], pick: Callable[[Iterable[int]], int]) -> int:
    """A bound on `polynomial`, from below or from above as `pick` is min or max. No number is negative."""
    terms = [
        (int(coefficient), {symbol: int(power) for symbol, power in term.as_powers_dict().items() if symbol != 1})
        for term, coefficient in polynomial.as_coefficients_dict().items()
    ]
    ends = {symbol: (facts[symbol].low, facts[symbol].high) for _, powers in terms for symbol in powers}
    if len(ends) <= _FEW_NUMBERS and all(power == 1 for _, powers in terms for power in powers.values()):
        # What is linear in each number has its extremes at corners, which also sees where terms cancel.
        corners = (dict(zip(ends, corner, strict=True)) for corner in product(*ends.values()))
        return pick(sum(c * math.prod(at[symbol] for symbol in powers) for c, powers in terms) for at in corners)
    return sum(
        pick(c * math.prod(ends[symbol][end] ** power for symbol, power in powers.items()) for end in (0, 1))
        for c, powers in terms
    )


def _monomial(*atoms: Atom) -> tuple[Atom, ...]:
    """The product of `atoms`, the same in any order."""
    return tuple(sorted(atoms, key=lambda atom: (id(atom[0]), atom[1]) if isinstance(atom, tuple) else (id(atom), 0)))
