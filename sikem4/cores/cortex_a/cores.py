"""Each core's issue rates and latencies.

They come from Arm's pipeline descriptions in GCC (cortex-a7.md, cortex-a15.md, cortex-a15-neon.md, cortex-a53.md) and
from table 3 of Seo, Liu, Longa and Hu, "SIDH on ARM". Those marked "fitted" were chosen to match others' hardware
figures, which docs/processors.md lists beside the ones that were kept out of the fit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sikem4.cores.cortex_a.instructions import Kind

REVISION = 1  # of the models; it changes with any figure that they give


class Timing(NamedTuple):
    pipes: str  # a letter for each pipeline that can take it
    latency: int
    busy: int = 1  # cycles for which it holds the pipeline
    slots: int = 1  # of the core's issue width
    late: int = 0  # cycles after its start at which it needs an accumulator, or the data of a store
    early: int = 0  # cycles by which the first of two results precedes the second
    beats_a_cycle: int = 2  # a wider instruction repeats
    leads: bool = False  # it issues only as the first of a cycle


@dataclass(frozen=True, eq=False)
class Core:
    name: str
    a64: bool  # the instruction set for which it is modelled
    error: float  # the most by which the model fell short of others' hardware figures for whole SIKE operations
    width: int
    timings: Mapping[Kind, Timing]
    window: int = 0  # instructions in flight; none for a core that issues in order
    queue: int = 0  # instructions that can wait at one pipeline


A7 = Core(
    "Cortex-A7",
    a64=False,
    error=0.03,
    width=2,
    timings={
        Kind.IMMEDIATE: Timing("AB", 1),
        Kind.ARITHMETIC: Timing("AB", 1, leads=True),
        Kind.SHIFTED: Timing("AB", 1, leads=True),
        Kind.MULTIPLY: Timing("M", 3, slots=2, late=2),
        Kind.MULTIPLY_LONG: Timing("M", 3, slots=2, late=2),
        Kind.UMAAL: Timing("M", 3, busy=2, slots=4),  # fitted
        Kind.LOAD: Timing("L", 2, beats_a_cycle=1, leads=True),
        Kind.STORE: Timing("L", 1, late=1, beats_a_cycle=1, leads=True),
        Kind.BRANCH: Timing("J", 1),
        Kind.CALL: Timing("J", 1),
        Kind.VECTOR: Timing("V", 4, slots=2, beats_a_cycle=1),
        Kind.VECTOR_SHIFT: Timing("V", 4, slots=2, beats_a_cycle=1),
        Kind.VECTOR_MULTIPLY: Timing("V", 7, slots=2, late=4, beats_a_cycle=1),
        Kind.VECTOR_LOAD: Timing("L", 2, slots=2, beats_a_cycle=1),
        Kind.VECTOR_STORE: Timing("L", 1, slots=2, beats_a_cycle=1),
        Kind.CROSSING: Timing("V", 4, slots=2),
    },
)

A15 = Core(
    "Cortex-A15",
    a64=False,
    error=0.13,
    width=3,
    window=128,
    queue=8,
    timings={
        Kind.IMMEDIATE: Timing("AB", 1),
        Kind.ARITHMETIC: Timing("AB", 1),
        Kind.SHIFTED: Timing("AB", 2),
        Kind.MULTIPLY: Timing("M", 3, late=2),
        Kind.MULTIPLY_LONG: Timing("M", 4, busy=2, late=2),
        Kind.UMAAL: Timing("M", 4, busy=2, slots=2, early=1),  # fitted
        Kind.LOAD: Timing("L", 4, beats_a_cycle=1),
        Kind.STORE: Timing("S", 1, beats_a_cycle=1),
        Kind.BRANCH: Timing("J", 1),
        Kind.CALL: Timing("J", 1),
        Kind.VECTOR: Timing("VW", 4, beats_a_cycle=1),
        Kind.VECTOR_SHIFT: Timing("W", 4, beats_a_cycle=1),
        Kind.VECTOR_MULTIPLY: Timing("V", 6, late=4),
        Kind.VECTOR_LOAD: Timing("L", 6),
        Kind.VECTOR_STORE: Timing("S", 1, slots=2, beats_a_cycle=1),
        Kind.CROSSING: Timing("L", 6, slots=2),
    },
)

A53 = Core(
    "Cortex-A53",
    a64=True,
    error=0.06,
    width=2,
    timings={
        Kind.IMMEDIATE: Timing("AB", 1),
        Kind.ARITHMETIC: Timing("AB", 1),
        Kind.SHIFTED: Timing("AB", 2),
        Kind.MULTIPLY: Timing("M", 3, late=2),
        Kind.MULTIPLY_LOW: Timing("M", 4, busy=3, slots=2),  # fitted latency
        Kind.MULTIPLY_HIGH: Timing("M", 6, busy=4, slots=2),
        Kind.LOAD: Timing("L", 3, beats_a_cycle=1),
        Kind.STORE: Timing("L", 1, late=1),
        Kind.BRANCH: Timing("J", 1),
        Kind.CALL: Timing("J", 1),
        Kind.VECTOR: Timing("VW", 3, beats_a_cycle=1),
        Kind.VECTOR_SHIFT: Timing("VW", 3, beats_a_cycle=1),
        Kind.VECTOR_MULTIPLY: Timing("V", 4, slots=2, late=3),
        Kind.VECTOR_LOAD: Timing("L", 3, slots=2, beats_a_cycle=1),
        Kind.VECTOR_STORE: Timing("L", 1, slots=2),
        Kind.CROSSING: Timing("V", 4),
    },
)

A72 = Core(
    "Cortex-A72",
    a64=True,
    error=0.05,
    width=3,
    window=128,
    queue=8,
    timings={
        Kind.IMMEDIATE: Timing("AB", 1),
        Kind.ARITHMETIC: Timing("AB", 1),
        Kind.SHIFTED: Timing("M", 2),
        Kind.MULTIPLY: Timing("M", 3, late=2),
        Kind.MULTIPLY_LOW: Timing("M", 5, busy=3),
        Kind.MULTIPLY_HIGH: Timing("M", 6, busy=4),
        Kind.LOAD: Timing("L", 4),
        Kind.STORE: Timing("S", 1, beats_a_cycle=1),
        Kind.BRANCH: Timing("J", 1),
        Kind.CALL: Timing("J", 1),
        Kind.VECTOR: Timing("VW", 3),
        Kind.VECTOR_SHIFT: Timing("W", 3),
        Kind.VECTOR_MULTIPLY: Timing("V", 4, late=3),
        Kind.VECTOR_LOAD: Timing("L", 5),
        Kind.VECTOR_STORE: Timing("S", 1, beats_a_cycle=1),
        Kind.CROSSING: Timing("L", 5),
    },
)

CORES = {core.name: core for core in (A7, A15, A53, A72)}
