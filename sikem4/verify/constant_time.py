"""Runs a scheme's Cortex-M4 code with different secrets, and compares every branch, data address and division."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sikem4.catalog.primitives import KEM, SIGNATURE, Primitive
from sikem4.cores.m4.instructions import Kind
from sikem4.emu import Routines
from sikem4.emu.decode import Decoded
from sikem4.emu.source import locate, source_place
from sikem4.emu.trace import first_difference
from sikem4.errors import UserError
from sikem4.harness import BuildOptions
from sikem4.harness.direct import Kem, Scheme, Signer, stream

_WHAT_DIFFERS = {
    "branch": "a branch goes another way",
    "address": "a data address differs",
    "division": "a division has other operands",
    "condition": "a conditional access or division runs only once",
}

Experiment = tuple[str, Callable[[], tuple[Any, ...]]]  # what it changes, and an operation with its inputs


@dataclass
class Finding:
    """The verdict on one operation."""

    operation: str
    runs: int
    instructions: int  # of the first run
    leak: str | None = None
    callers: list[str] = field(default_factory=list)  # of the function that leaks, which may be libc's
    divisions: list[str] = field(default_factory=list)


def with_declassification(options: BuildOptions) -> BuildOptions:
    """Options under which crypto_declassify is a call that the checks can see, where a benchmark has nothing."""
    variables = dict(options.variables)
    variables["EXTRA_CFLAGS"] = f"{variables.get('EXTRA_CFLAGS', '')} -DCHECK_CONSTANT_TIME".strip()
    return replace(options, variables=tuple(variables.items()))


def check_constant_time(scheme: Scheme, secrets: int = 2, public: Sequence[str] = ()) -> list[Finding]:
    """Try each operation that has a secret with `secrets` different ones, leaving out the `public` functions."""
    for name in (*public, *{"crypto_declassify"} & scheme.routines.program.addresses.keys()):
        scheme.routines.set_public(name)
    scheme.trace = True
    return _CHECKS[scheme.primitive](scheme, secrets)


def _check_keypair(scheme: Scheme, secrets: int) -> tuple[Finding, bytes, list[bytes]]:
    """Return the verdict, a public key, and secret keys of which the first belongs to it."""
    keypair, [(pk, sk), *others] = _compare(scheme, "keypair", _with_randomness("keypair", scheme.keypair, secrets))
    # Secret keys often embed the public key, on which code may branch; that part must stay the same.
    return keypair, pk, [sk, *(other_sk.replace(other_pk, pk) for other_pk, other_sk in others)]


def _check_kem(kem: Kem, secrets: int) -> list[Finding]:
    keypair, pk, keys = _check_keypair(kem, secrets)
    encaps, [(ct, sent), *_] = _compare(kem, "encaps", _with_randomness("encaps", partial(kem.encaps, pk), secrets))
    experiments: list[Experiment] = [
        ("a valid ciphertext", partial(kem.decaps, ct, keys[0])),
        ("one bit of the ciphertext flipped", partial(kem.decaps, ct[:-1] + bytes([ct[-1] ^ 1]), keys[0])),
    ]
    for n, sk in enumerate(keys[1:]):
        run = partial(kem.decaps, stream(f"ciphertext {n}", len(ct)), sk)
        experiments.append(("another secret key and a random ciphertext", run))
    decaps, [(received,), *_] = _compare(kem, "decaps", experiments)
    kem.require(sent == received)
    return [keypair, encaps, decaps]


def _check_signer(signer: Signer, secrets: int) -> list[Finding]:
    keypair, pk, keys = _check_keypair(signer, secrets)
    experiments = _with_randomness("sign", partial(signer.sign, keys[0]), secrets)
    experiments += [("another secret key", partial(signer.sign, sk, stream("sign 0"))) for sk in keys[1:]]
    sign, [(sm,), *_] = _compare(signer, "sign", experiments)
    signer.trace = signer.replays = False
    signer.require(signer.verify(sm, pk)[1])
    return [keypair, sign]


_CHECKS: dict[Primitive, Callable[[Any, int], list[Finding]]] = {KEM: _check_kem, SIGNATURE: _check_signer}


def _with_randomness(operation: str, run: Callable[[bytes], tuple[Any, ...]], count: int) -> list[Experiment]:
    def draw_and_run(n: int) -> tuple[Any, ...]:
        return run(stream(f"{operation} {n}"))

    return [("other randomness", partial(draw_and_run, n)) for n in range(count)]


def _compare(
    scheme: Scheme, operation: str, experiments: Sequence[Experiment]
) -> tuple[Finding, list[tuple[bytes, ...]]]:
    """Compare each experiment with the first, whose RAM the next operation starts from. Returns their outputs too."""
    routines = scheme.routines
    where = partial(locate, routines.elf, routines.program)
    place = partial(source_place, routines.elf, routines.program)

    def run(index: int) -> tuple[Any, ...]:
        scheme.replays = index > 0
        return experiments[index][1]()

    def executed_divisions() -> set[Decoded]:
        return {each for _, code in routines.cpu.blocks.executed() for each in code if each.record.kind is Kind.DIVIDE}

    first, *output = run(0)
    finding, outputs = Finding(operation, len(experiments), first.instructions), [tuple(output)]
    left_by_first, divisions = routines.save(), executed_divisions()
    for index, (change, _) in enumerate(experiments[1:], start=1):
        call, *output = run(index)
        outputs.append(tuple(output))
        divisions |= executed_divisions()
        if call.trace != first.trace and not finding.leak:
            difference = first_difference(routines, partial(run, 0), partial(run, index))
            if not difference:
                raise UserError(f"the traces of {operation} differ, but too far in to say where")
            finding.leak = f"with {change}, {_WHAT_DIFFERS[difference.kind]}: {where(difference.instruction)}"
            finding.callers = [place(call) for call in _calls_of(routines, difference.instruction)]
    finding.divisions = [where(instruction) for instruction in sorted(divisions, key=lambda each: each.address)]
    scheme.start = left_by_first
    return finding, outputs


def _calls_of(routines: Routines, leak: Decoded) -> list[Decoded]:
    """The calls and tail calls of the last run that entered the function which holds `leak`."""
    function_at = routines.program.function_at
    function = function_at(leak.address)
    calls = {
        last
        for _, (*_, last) in routines.cpu.blocks.executed()
        if function and last.target == function.address and function_at(last.address) not in (None, function)
    }
    return sorted(calls, key=lambda call: call.address)
