import pytest

from sikem4.analysis.savings import TECHNIQUES, Variant, savings
from sikem4.cli import main
from sikem4.errors import UserError
from sikem4.gen.field.sources import core_file


@pytest.mark.full
def test_every_variant_builds_and_gives_the_same_bytes(sikem4):
    done = sikem4("savings")
    assert done.returncode == 0, done.stderr
    assert all(name in done.stdout for name in TECHNIQUES)


@pytest.mark.full
def test_a_variant_that_is_wrong_is_not_reported_as_a_saving(tmp_path):
    halved = tmp_path / "divsteps.c"
    halved.write_text(core_file(halved.name).read_text().replace("done < DIVSTEPS", "done < DIVSTEPS / 2"))
    with pytest.raises(UserError, match="gives other results"):
        savings("sikep434", {"half the work": Variant(baselines=[halved])})


def test_an_unknown_technique_is_refused_with_the_known_ones(capsys):
    assert main(["savings", "--only", "karatsuba"]) == 1
    message = capsys.readouterr().err
    assert all(name in message for name in TECHNIQUES)
