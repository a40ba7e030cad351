"""Registers by name, many at a time."""

from collections.abc import Sequence
from ctypes import addressof, c_int, c_uint32, c_void_p

from unicorn import arm_const
from unicorn.unicorn_py3.unicorn import Uc, uclib


def register_id(name: str) -> int:
    """Return Unicorn's number for a register."""
    return int(getattr(arm_const, f"UC_ARM_REG_{name.upper()}"))


class RegisterSet:
    """A fixed list of 32-bit registers. The binding's own batches cost more than a whole short routine."""

    def __init__(self, engine: Uc, names: Sequence[str]) -> None:
        self._engine, self._names = engine, names
        self._values = (c_uint32 * len(names))()
        ids = (c_int * len(names))(*map(register_id, names))
        pointers = (c_void_p * len(names))(*(addressof(self._values) + 4 * index for index in range(len(names))))
        self._batch = (ids, pointers, len(names))

    def read(self) -> dict[str, int]:
        uclib.uc_reg_read_batch(self._engine._uch, *self._batch)
        return dict(zip(self._names, self._values[:], strict=True))

    def write(self, values: dict[str, int]) -> None:
        self._values[:] = [values[name] for name in self._names]
        uclib.uc_reg_write_batch(self._engine._uch, *self._batch)
