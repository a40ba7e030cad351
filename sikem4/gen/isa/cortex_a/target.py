"""What an instruction set of the Cortex-A cores adds to a target."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar

from sikem4.cores.cortex_a.cores import Core
from sikem4.gen.compiler.assign import Places
from sikem4.gen.compiler.ir import Op
from sikem4.gen.compiler.target import Target
from sikem4.gen.isa.ports import Saving


class CortexA(Target, ABC):
    rotates = True  # which leaves a core that issues in order, and the pairing of loads, the most room

    cores: ClassVar[tuple[Core, Core]]  # one that issues in order, and one that does not
    directives: ClassVar[Sequence[str]] = ()
    returns: ClassVar[str]

    @abstractmethod
    def savings(self, used: Collection[str]) -> Iterator[Saving]:
        """Of the callee-saved registers among those `used`."""

    @abstractmethod
    def encodable(self, ops: Sequence[Op], places: Places) -> list[Op]:
        """The last pass, once the registers are assigned."""
