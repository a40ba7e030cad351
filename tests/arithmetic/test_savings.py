import pytest

from sikem4.analysis.savings import TECHNIQUES, Variant, savings
from sikem4.errors import UserError


@pytest.mark.full
def test_every_variant_builds_and_gives_the_same_bytes(sikem4):
    done = sikem4("savings")
    assert done.returncode == 0, done.stderr
    assert all(name in done.stdout for name in TECHNIQUES)


@pytest.mark.full
def test_a_variant_that_is_wrong_is_not_reported_as_a_saving():
    with pytest.raises(UserError, match="gives other results"):
        savings("sikep434", {"half the work": Variant(edits=[("fp_inv.c", "done < DIVSTEPS", "done < DIVSTEPS / 2")])})
