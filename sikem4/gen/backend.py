"""A field's sizes and constants, as core/fp.h and core/fp_words.h expect them."""

from sikem4.gen import c_text
from sikem4.model.field import WORD_BITS, Field

_GENERATOR = "gen/backend.py"


def backend_header(field: Field, prime: str, limit: int, factor_parts: int | None = None) -> str:
    values: dict[str, int | str] = {
        "FP_BITS": field.p.bit_length(),
        "FP_BYTES": field.byte_length,
        "FP_WORDS": field.words,
        "FP_ZERO_WORDS": f"{field.zero_words} /* low words of p + 1 */",
        "FP_LIMIT": f"{limit} /* modular results are below FP_LIMIT * p */",
    }
    if factor_parts:
        values["FP2_FACTOR_PARTS"] = f"{factor_parts} /* elements of GF(p) in a prepared factor */"
    about = f"The field of p = {prime}, with R = 2^{WORD_BITS * field.words} >= {field.headroom}p."
    return c_text.header(_GENERATOR, "SIKE_BACKEND_H", about, c_text.defines(values))


def backend_source(field: Field, limit: int, *, portable: bool) -> str:
    constants = {
        "fp_zero": 0,
        "fp_one": field.montgomery(1),
        "fp_modulus": field.p,
        "fp_radix_squared": field.montgomery(field.radix),
    }
    if portable:
        constants |= {"fp_modulus_plus_1": field.p + 1, "fp_limit": limit * field.p}
    return c_text.c_file(
        _GENERATOR,
        "The field's constants.",
        '#include "fp2.h"\n#include "fp_words.h"',
        *(f"const fp {name} = {c_text.integer(field, value)};" for name, value in constants.items()),
        f"const fp2 fp2_one = {c_text.fp2(field, field(1))};",
    )
