"""How the back ends for 64-bit processors trade memory for speed."""

from collections.abc import Callable

from sikem4.catalog import CombShape
from sikem4.catalog.targets import TARGETS
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.sources import Link
from sikem4.gen.outputs.folders import Design, folder
from sikem4.model.parameters import ParameterSet

# A look-up reads its whole row, and here a product costs little more than a few entries. So rows have four.
_COMBS = (CombShape(3, 1), CombShape(2, 1))


def with_small_combs(
    target: str, backend: Callable[[ParameterSet], Backend]
) -> Callable[[ParameterSet], dict[str, str | Link]]:
    design = Design(TARGETS[target].summary, combs=_COMBS)
    return lambda parameters: folder(parameters, design, backend(parameters))
