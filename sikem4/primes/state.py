"""How far a search has come, and its checkpoint file."""

import itertools
import math
import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainSerializer, StrictInt, ValidationError

from sikem4.errors import UserError
from sikem4.files import read_text, write_whole
from sikem4.model.prime import MAX_BITS
from sikem4.owned import digest_at, digest_of
from sikem4.primes.space import TABLE_LIMIT, Basis, Node, Prime, Query
from sikem4.primes.walker import Step

FORMAT_VERSION = 1
KEPT_PRIMES = 10_000  # a search for one-word m can find millions
MAX_BYTES = 64 << 20  # the most primes that a search holds take 5 MiB


@dataclass
class State:
    query: Query
    basis: Basis
    pending: list[Node]  # the last comes first; a node stays here until its step is over
    primes: set[Prime] = field(default_factory=set)
    candidates: int = 0
    cpu_seconds: float = 0.0
    dropped: int = 0  # primes that were found, and rank below the best KEPT_PRIMES

    @classmethod
    def start(cls, query: Query) -> "State":
        roots = [Node(band, query.factor, 0) for band in reversed(range(len(query.bands)))]
        return cls(query, Basis.choose(query), roots)

    def advance(self, node: Node, step: Step) -> None:
        place = next(index for index in reversed(range(len(self.pending))) if self.pending[index] == node)
        self.pending[place : place + 1] = step.rest
        self.primes.update(step.primes)
        self.candidates += step.candidates
        self.cpu_seconds += step.cpu_seconds
        if len(self.primes) > 2 * KEPT_PRIMES:
            self.dropped += len(self.primes) - KEPT_PRIMES
            self.primes = set(self.best())

    @property
    def found(self) -> int:
        return len(self.primes) + self.dropped

    def best(self) -> list[Prime]:
        return sorted(self.primes, key=lambda prime: prime.rank)[:KEPT_PRIMES]


def _in_range(limit: int, least: int = 0) -> AfterValidator:
    return AfterValidator(lambda value: _below(limit, value, least))


def _below(limit: int, value: int, least: int = 0) -> int:
    if not least <= value < limit:
        raise ValueError(f"{value:#x}"[:40] + " is out of range")
    return value


_Count = Annotated[StrictInt, _in_range(1 << 128)]
_Hex = Annotated[
    int,
    BeforeValidator(lambda text: int(text, 16) if isinstance(text, str) else text),
    _in_range(1 << MAX_BITS - 1, 1),
    PlainSerializer(hex),
]


class _Header(BaseModel):
    """Read first, since another format or search explains all that is wrong with the rest."""

    format: StrictInt
    query: dict[str, int | bool | str] = {}


class _Document(_Header, extra="forbid"):
    """The native loop trusts its input, so every number is checked, here or in `_state`."""

    periods: tuple[Annotated[StrictInt, _in_range(64, 1)], ...]
    pending: list[tuple[_Count, _Hex, _Count]]
    primes: Annotated[
        list[tuple[Annotated[StrictInt, _in_range(MAX_BITS + 1)], _Hex]], Field(max_length=2 * KEPT_PRIMES)
    ]
    dropped: _Count = 0
    candidates: _Count
    cpu_seconds: Annotated[float, Field(ge=0, lt=1 << 64)]


class Checkpoint:
    """A search's file. It is replaced only while it is as this search found or left it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._digest: str | None = None
        self._held: _Document | None = None

    def load(self, query: Query) -> State:
        """Where there is no file yet, the search starts."""
        self._digest = self._found()
        if not self._digest:
            return State.start(query)
        text = read_text(self.path, MAX_BYTES)
        try:
            self._check_header(_Header.model_validate_json(text), query)
            self._held = _Document.model_validate_json(text)
            return _state(self._held, query)
        except ValueError as error:
            raise UserError(
                f"{self.path} is not a usable checkpoint: {_cause(error)}. Move it away, or name another."
            ) from None

    def save(self, state: State) -> None:
        """A crash leaves the earlier checkpoint whole. If someone has changed the file, another one takes over."""
        document, found = _document(state), self._found()
        if (document, found) == (self._held, self._digest):
            return
        if found not in (self._digest, None):
            others = (self.path.with_stem(f"{self.path.stem}-{n}") for n in itertools.count(2))
            changed, self.path = self.path, next(path for path in others if not os.path.lexists(path))
            print(f"{changed} has changed, so the search goes on in {self.path}.", file=sys.stderr)
        write_whole(self.path, text := document.model_dump_json())
        self._held, self._digest = document, digest_of(text)

    def _found(self) -> str | None:
        return digest_at(Path(os.path.realpath(self.path)))

    def _check_header(self, header: _Header, query: Query) -> None:
        if header.format != FORMAT_VERSION:
            raise UserError(f"{self.path} has format {header.format}, not {FORMAT_VERSION}; a newer sikem4 may read it")
        differences = [
            f"{name} is {header.query.get(name)!s:.300}, not {value}"
            for name, value in _query_fields(query).items()
            if header.query.get(name) != value
        ]
        if differences:
            raise UserError(
                f"{self.path} belongs to another search ({'; '.join(differences)}); name another checkpoint"
            )


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"][:1]), first["msg"]])[:300]


def _query_fields(query: Query) -> dict[str, int | bool | str]:
    return asdict(query) | {"factor": hex(query.factor)}


def _document(state: State) -> _Document:
    return _Document(
        format=FORMAT_VERSION,
        query=_query_fields(state.query),
        periods=state.basis.periods,
        pending=[(node.band, node.value, node.next) for node in state.pending],
        primes=[(prime.x, prime.m) for prime in sorted(state.primes)],
        dropped=state.dropped,
        candidates=state.candidates,
        cpu_seconds=state.cpu_seconds,
    )


def _state(document: _Document, query: Query) -> State:
    primes, periods = query.small_primes, document.periods
    _below(len(primes) + 1, len(periods))
    _below(TABLE_LIMIT, math.prod(prime ** (period - 1) for prime, period in zip(primes, periods, strict=False)))
    basis = Basis(primes, periods)
    _below(TABLE_LIMIT, basis.generators()[-1])
    pending = [
        Node(_below(len(query.bands), band), value, _below(len(primes) + 1, index))
        for band, value, index in document.pending
    ]
    found = {Prime(x, m) for x, m in document.primes}
    if stray := next((prime for prime in found if not query.admits(prime)), None):
        raise ValueError(f"2^{stray.x}*{stray.m:#x}-1 is not what this search looks for")
    return State(query, basis, pending, found, document.candidates, document.cpu_seconds, document.dropped)
