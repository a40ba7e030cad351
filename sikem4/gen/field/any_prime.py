"""The layout and the kernels for any prime 2^x*m - 1, on every processor."""

from sikem4.gen.field.layout import Layout
from sikem4.model.field import WORD_BITS, Field

FILES = {"fp_add.S": ("fp_add", "fp_sub"), "fp_mul.S": ("fp_mul", "fp_sqr"), "fp2_mul.S": ("fp2_mul", "fp2_sqr")}


def layout(field: Field, word_bits: int = WORD_BITS) -> Layout:
    """Elements stay below 2p if R has room for the product of two such, which spares every final subtraction."""
    limit = 2 if Layout(field, word_bits).headroom >= 4 else 1
    return Layout(field, word_bits, reduced=limit, lazy=limit, fp2_operand=limit)
