"""Moved to sikem4.cores.m4."""

from collections.abc import Iterable

from sikem4.cores.m4.instructions import Branch, Instruction, Kind, parse
from sikem4.cores.m4.rules import DISCOVERY, MODELS, Cause, Pipeline

__all__ = ["RULES", "Branch", "Cause", "Instruction", "Kind", "Pipeline", "cycles", "parse", "step"]

RULES = {model.revision: model for model in MODELS.values()}
step = DISCOVERY.step


def cycles(instructions: Iterable[Instruction]) -> int:
    return sum(DISCOVERY.costs(instructions))
