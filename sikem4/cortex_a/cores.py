"""Moved to sikem4.cores.cortex_a.cores."""

from sikem4.cores.cortex_a.cores import *  # noqa: F403
from sikem4.cores.cortex_a.cores import REVISION

VERSION = REVISION
