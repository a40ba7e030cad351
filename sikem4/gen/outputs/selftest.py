"""The vectors of core/standalone/selftest.c."""

from random import Random

from sikem4.gen import c_text
from sikem4.model.field import Field, Fp2

Pair = tuple[int, int]


def _operands(field: Field, rounds: int) -> list[tuple[Pair, Pair]]:
    """Zero, bytes that are not canonical, both kinds of real number, both kinds of root, and a non-square."""
    p, random = field.p, Random(field.p)
    largest = 256**field.byte_length - 1

    def element(is_square: bool) -> Pair:
        while (pow((x := field(random.randrange(p), random.randrange(p))).norm(), p // 2, p) == 1) != is_square:
            pass
        return x.re, x.im

    edges = [((0, p), (1, 0)), ((largest, p - 1), (p - 1, largest)), ((p - 1, 0), (0, 1)), ((4, 0), (p + 1, p - 2))]
    return [*edges, *((element(is_square), element(True)) for is_square in (True, True, True, False) * rounds)]


def _results(a: Fp2, b: Fp2) -> list[Fp2]:
    return [a + b, a - b, -a, a / 2, a * b, a.square(), (a * 0 + 1) / a]


def _vector(field: Field, a: Pair, b: Pair) -> str:
    def encoded(values: list[Pair]) -> str:
        strings = [b"".join(half.to_bytes(field.byte_length, "little") for half in pair) for pair in values]
        rows = ("{\n" + c_text.rows([f"{byte:#04x}" for byte in string], 16) + "}" for string in strings)
        return c_text.initializer(rows, 8)

    halves = [[result.re for result in _results(field(x), field(y))] for x, y in zip(a, b, strict=True)]
    x, y = field(*a), field(*b)
    masks = [a[0] < field.p, pow(x.re, field.p // 2, field.p) < 2, x.sqrt() is not None, not x]
    members = [
        encoded([a, b, *zip(*halves, strict=True)]),
        encoded([(result.re, result.im) for result in (x, y, *_results(x, y))]),
        ", ".join("~0U" if mask else "0" for mask in masks),
    ]
    return c_text.initializer(members, 4)


def vectors_header(field: Field, rounds: int = 1) -> str:
    """Each of the `rounds` adds four random vectors."""
    vectors = c_text.initializer(_vector(field, a, b) for a, b in _operands(field, rounds))
    return c_text.c_file(
        "gen/outputs/selftest.py", "For selftest.c alone.", f"static const vector vectors[] = {vectors};"
    )
