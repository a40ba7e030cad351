"""Follows a scheme's secrets through its Cortex-M4 code, to every branch, address and division that they decide."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sikem4.catalog.primitives import KEM, SIGNATURE, Primitive
from sikem4.emu.shadow.engine import UNLIMITED, Place, Shadow
from sikem4.emu.source import Line, Sources
from sikem4.errors import UserError
from sikem4.harness import BuildOptions, Implementation
from sikem4.harness.direct import Kem, Scheme, Signer, stream

FOLLOWED = 200_000_000
"""A limit on the instructions of each run that keeps the slowest schemes to seconds."""

_DECIDED = {
    "BRANCH": "a branch",
    "ADDRESS": "an address",
    "DIVISION": "the time of a division",
    "CONDITIONAL": "whether a load, store or division happens",
}
_SECRETS, _SLOW = 3, 30_000_000  # by default, no new key is tried after so many instructions
_OTHER_KEYS = 16
_MAX_CALLERS = 3
_PQM4_GUARD = "PQCLEAN_CRYPTO_DECLASSIFY"
_LINES = re.compile(r"(.+):(\d+)")


@dataclass
class Leak:
    """One line at which a secret decides something."""

    text: str
    callers: dict[str, None] = field(default_factory=dict)  # each chain once, in order
    origins: dict[str, None] = field(default_factory=dict)


@dataclass
class Finding:
    """The verdict on one operation."""

    operation: str
    runs: int = 0
    instructions: int = 0  # in all of them
    leaks: dict[tuple[str, Line | int], Leak] = field(default_factory=dict)
    accepted: set[str] = field(default_factory=set)  # the public places at which a secret did decide
    cut_at: int | None = None  # the instructions that were followed, if a run had more
    is_blind: bool = False  # no randomness was seen to reach the key

    def lines(self) -> Iterator[str]:
        if self.is_blind:
            yield f"{self.operation}: warning: the key owes nothing to our randombytes, so its making went unchecked"
        elif not self.leaks:
            runs = f"{self.runs} run{'s' * (self.runs > 1)}, {self.instructions:,} instructions"
            but = f", but for {', '.join(sorted(self.accepted))}" if self.accepted else ""
            yield f"{self.operation}: no secret decides a branch, an address or a division{but} ({runs})"
        if self.cut_at:
            yield f"{self.operation}: warning: only the first {self.cut_at:,} instructions were checked; see --whole"
        for leak in self.leaks.values():
            yield f"{self.operation}: {leak.text}"
            yield from (f"  called from {chain}" for chain in list(leak.callers)[:_MAX_CALLERS])
            if len(leak.callers) > _MAX_CALLERS:
                yield f"  and in {len(leak.callers) - _MAX_CALLERS} more ways"
            yield from (f"  the secret comes from {origin}" for origin in list(leak.origins)[:_MAX_CALLERS])


def with_declassification(implementation: Implementation, options: BuildOptions) -> BuildOptions:
    """Options under which crypto_declassify is a call that the checks can see, where a benchmark has nothing."""
    flags = "-DCHECK_CONSTANT_TIME"
    if guard := _guard_of_empty_macro(implementation.folder):
        flags += f" -D{guard} -include common/crypto_declassify.h"  # ours takes that header's place
    variables = dict(options.variables)
    variables["EXTRA_CFLAGS"] = f"{variables.get('EXTRA_CFLAGS', '')} {flags}".strip()
    return replace(options, variables=tuple(variables.items()))


def _guard_of_empty_macro(folder: Path) -> str | None:
    """pqm4's header makes the call an empty macro, and a scheme may have a copy of it."""
    if (header := folder / "crypto_declassify.h").is_file():
        found = re.search(r"#\s*ifndef\s+(\w+).*#\s*define\s+crypto_declassify\(", header.read_text("latin-1"), re.S)
        return found[1] if found else None
    includes_it = any(header.name in file.read_text("latin-1") for file in folder.glob("*.[ch]") if file.is_file())
    return _PQM4_GUARD if includes_it else None


def check_constant_time(
    scheme: Scheme, secrets: int | None = None, public: Sequence[str] = (), limit: int = UNLIMITED
) -> list[Finding]:
    """Follow the secrets of `secrets` keys through each operation that has any, and accept the `public` places."""
    check, booted = _Check(scheme, public, limit), scheme.start
    for number in range(secrets or _SECRETS):
        scheme.start = booted
        _OPERATIONS[scheme.primitive](scheme, check, number, *check.keypair(stream(f"keypair {number}")))
        if not secrets and sum(each.instructions for each in check.findings.values()) > _SLOW:
            break
    check.shadow.rest()
    return list(check.findings.values())


class _Check:
    def __init__(self, scheme: Scheme, public: Sequence[str], limit: int) -> None:
        self._scheme, self._routines, self._public = scheme, scheme.routines, public
        self.shadow = Shadow(self._routines.machine, self._routines.elf, checks_memory=False)
        self._limit, self._routines.on_pause = limit, self.shadow.rest_if_spent
        self._sources = Sources(self._routines.elf, self._routines.machine)
        self.findings: dict[str, Finding] = {}
        self._statics: dict[int, bytes] | None = None  # the taint that key generation leaves
        self._secret_parts: list[range] = []
        for name in public:
            # The debugging information also names inlined functions and files.
            word = Path(lines[1]).name if (lines := _LINES.fullmatch(name)) else name
            if not re.search(rb"[\0/]%s[\0.]" % re.escape(word.encode()), self._routines.elf.read_bytes()):
                raise UserError(f"{self._routines.elf.name} has no {'file' if lines else 'function'} {word}")

    def keypair(self, random: bytes) -> tuple[bytes, bytes]:
        """Check key generation, and learn which parts of its secret key are secret."""
        scheme, shadow = self._scheme, self.shadow
        self._statics, self._secret_parts = None, []
        pk, sk = self.run("keypair", partial(scheme.keypair, random))
        after, key = self._routines.save(), scheme.buffers["sk"]
        if self.findings["keypair"].cut_at:
            shadow.taint(key, shadow.origin("the secret key"))
            with shadow.recognising(pk, scheme.buffers["pk"].start, 0):
                shadow.recognise(key)
            secret = shadow.tainted_bits(key)
        else:
            secret = self._secret_bytes(partial(scheme.keypair, random), pk, sk)
        if pk in sk:
            secret = secret[: sk.find(pk)] + bytes(len(pk)) + secret[sk.find(pk) + len(pk) :]
        self._secret_parts = [range(*part.span()) for part in re.finditer(b"[^\0]+", secret)]
        scheme.start = after
        return pk, sk

    def _secret_bytes(self, keypair: Callable[[], tuple[Any, ...]], pk: bytes, sk: bytes) -> bytes:
        """Repeat key generation, now that its result is known: whatever equals a part of `pk` is public at once."""
        shadow, finding = self.shadow, self.findings["keypair"]
        home, key = self._scheme.buffers["pk"].start, self._scheme.buffers["sk"]
        with shadow.recognising(pk, home, 0):
            self._follow(keypair)
            shadow.recognise(key)
        secret, statics = shadow.tainted_bits(key), shadow.save()
        finding.is_blind = not any(secret)
        if 0 in secret and (finding.leaks or finding.accepted or finding.is_blind):
            # A secret can then be in the key without its taint, so see which clean bytes do come from pk.
            with shadow.recognising(pk, home, shadow.origin("the public key")):
                self._follow(keypair, randomness_is_secret=False)
                shadow.recognise(key)
            from_pk = shadow.tainted_bits(key)
            doubtful = {index for index in range(len(sk)) if not secret[index] and not from_pk[index]}
            if doubtful and (finding.is_blind or not self._are_constant(sk, doubtful)):
                secret = bytes(bits or index in doubtful for index, bits in enumerate(secret))
        self._statics = statics
        return secret

    def _are_constant(self, sk: bytes, indices: set[int]) -> bool:
        """Whether other keys have all the same bytes there, as they would in a header."""
        self.shadow.rest()
        spent = 0
        for number in range(_OTHER_KEYS):
            call, _, other = self._scheme.keypair(stream(f"other key {number}"))
            if any(other[index] != sk[index] for index in indices):
                return False
            if (spent := spent + call.instructions) > FOLLOWED:
                break
        return True

    def run(self, operation: str, run: Callable[[], tuple[Any, ...]], *, has_key: bool = False) -> list[Any]:
        """Note what the secrets decide in an operation, and return its outputs."""
        finding = self.findings.setdefault(operation, Finding(operation))
        (call, *outputs), places = self._follow(run, has_key=has_key)
        finding.runs += 1
        finding.instructions += min(call.instructions, self._limit)
        finding.cut_at = self._limit if call.instructions > self._limit else finding.cut_at
        origins = [self.shadow.place(origin) for origin in {place.origin for place in places}]
        self._sources.look_up(pc for place in (*places, *origins) for pc in (place.pc, *place.callers))
        for place in places:
            self._note(finding, place)
        return outputs

    def _follow(
        self, run: Callable[[], tuple[Any, ...]], *, has_key: bool = False, randomness_is_secret: bool = True
    ) -> tuple[tuple[Any, ...], list[Place]]:
        shadow, buffers = self.shadow, self._scheme.buffers
        shadow.restore(self._statics)
        for span in (*buffers.values(), self._routines.stack):
            shadow.taint(span, 0)
        for part in self._secret_parts if has_key else ():
            origin = shadow.origin(f"bytes {part.start} to {part.stop - 1} of the secret key")
            shadow.taint(buffers["sk"][part.start : part.stop], origin)
        shadow.taint_loads(self._routines.randomness, randomness_is_secret)
        shadow.follow(self._limit)
        return run(), [place for place in shadow.take_places() if place.kind in _DECIDED]

    def _note(self, finding: Finding, place: Place) -> None:
        sources = self._sources
        lines = [line for pc in (place.pc, *place.callers) for line in sources.lines(pc)]
        names = {self._routines.program.name_at(pc) or "" for pc in (place.pc, *place.callers)}
        if accepted := [each for each in self._public if _covers(each, lines, names)]:
            finding.accepted.update(accepted)
            return
        key = (place.kind, lines[0] if lines[0].number else place.pc)
        if key not in finding.leaks:
            finding.leaks[key] = Leak(f"a secret decides {_DECIDED[place.kind]}: {sources.locate(place.pc)}")
        if place.callers:
            finding.leaks[key].callers[sources.chain(place.callers)] = None
        finding.leaks[key].origins[self._origin(self.shadow.place(place.origin))] = None

    def _origin(self, origin: Place) -> str:
        if origin.kind == "GIVEN":
            return self.shadow.description(origin)
        lines = [line for pc in (origin.pc, *origin.callers) for line in self._sources.lines(pc)]
        return ", ".join(["randombytes", *(f"called from {line}" for line in lines[1:2])])


def _covers(public: str, lines: list[Line], symbols: set[str]) -> bool:
    if place := _LINES.fullmatch(public):
        return any(line.number == int(place[2]) and line.file.name == Path(place[1]).name for line in lines)
    # A compiler's clone of a function has a suffix.
    return any(name.partition(".")[0] == public for name in (*symbols, *(line.function for line in lines)))


def _check_kem(kem: Kem, check: _Check, number: int, pk: bytes, sk: bytes) -> None:
    ct, sent = check.run("encaps", partial(kem.encaps, pk, stream(f"encaps {number}")))
    kem.require(check.run("decaps", partial(kem.decaps, ct, sk), has_key=True) == [sent])
    invalid = stream(f"ciphertext {number}", len(ct)) if number else ct[:-1] + bytes([ct[-1] ^ 1])
    check.run("decaps", partial(kem.decaps, invalid, sk), has_key=True)


def _check_signer(signer: Signer, check: _Check, number: int, pk: bytes, sk: bytes) -> None:
    [sm] = check.run("sign", partial(signer.sign, sk, stream(f"sign {number}")), has_key=True)
    check.shadow.state.budget = 0
    signer.require(signer.verify(sm, pk)[1])


_OPERATIONS: dict[Primitive, Callable[[Any, _Check, int, bytes, bytes], None]] = {
    KEM: _check_kem,
    SIGNATURE: _check_signer,
}
