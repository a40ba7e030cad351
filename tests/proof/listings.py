"""The committed back ends."""

from functools import cache

from sikem4.harness import Implementation
from sikem4.verify.backends import committed

from ..conftest import ROOT

M4 = ["m4", "m4fspeed", "m4fstack"]
BACKENDS = [*M4, "x86_64-mulx", "x86_64-ifma", "aarch64", "armv7-mixed", "armv7-neon"]


@cache
def backend(name, set_name="sikep434"):
    return committed(Implementation.at(ROOT / ("crypto_kem" if name in M4 else "native") / set_name / name))
