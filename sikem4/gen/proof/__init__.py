"""Proves, for every input, that a kernel's listing meets its contract. docs/security.md has the method.

It reads only the text that ships, through the processor's opcodes, and nothing that the compiler believed.
"""

from collections.abc import Collection, Iterable

from sikem4.gen.compiler.opcodes import Processor
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.contracts import Contract
from sikem4.gen.isa.aarch64 import opcodes as aarch64
from sikem4.gen.isa.armv7a import opcodes as armv7a
from sikem4.gen.isa.armv7m import opcodes as armv7m
from sikem4.gen.isa.x86_64 import opcodes as x86_64
from sikem4.gen.proof.kernel import prove_routine
from sikem4.gen.proof.listing import Listing
from sikem4.gen.proof.symbols import ProofError

__all__ = ["ProofError", "provable", "prove", "prove_backend", "prove_kernel"]

_PROCESSORS = (armv7m.PROCESSOR, armv7a.PROCESSOR, x86_64.PROCESSOR, aarch64.PROCESSOR)  # the last has no directive


def prove(contract: Contract, texts: Iterable[str], routine: str = "", changed: Collection[str] = ()) -> None:
    """Raise ProofError unless the routine of the contract's name, in one of these files, meets it for all operands.

    A `routine` with a private convention has another name, and may leave some of its caller's registers `changed`.
    """
    texts, routine = list(texts), routine or contract.name
    found = [text for text in texts if _defines(text, routine)]
    try:
        if len(found) != 1:
            raise ProofError(f"{len(found)} files define it")
        others = [text for text in texts if "const " in text]
        prove_routine(contract, Listing(_processor(found[0]), found[0], others), routine, changed)
    except ProofError as error:
        raise ProofError(f"{routine} is not proved: {error}") from None


def provable(backend: Backend) -> list[str]:
    """The kernels that are in assembly. The others are C."""
    return [name for name in backend.kernels if any(_defines(text, name) for text in _texts(backend))]


def prove_kernel(backend: Backend, name: str, contract: Contract | None = None) -> None:
    prove(contract or backend.contracts[name], _texts(backend))


def prove_backend(backend: Backend) -> list[str]:
    """Prove all kernels that are in assembly, and return their names."""
    for name in (names := provable(backend)):
        prove_kernel(backend, name)
    return names


def _texts(backend: Backend) -> list[str]:
    return [text for text in backend.files.values() if isinstance(text, str)]


def _defines(text: str, routine: str) -> bool:
    return f"\n{routine}:\n" in text


def _processor(text: str) -> Processor:
    directives = {line.split()[0] for line in text.splitlines() if line.lstrip().startswith(".")}
    return next(it for it in _PROCESSORS if it.directive in directives or not it.directive)
