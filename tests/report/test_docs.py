"""`sikem4 figures` on a small checkout."""

import pytest


def block(name):
    return f"<!-- generated: {name} -->\nstale\n<!-- end generated -->\n"


@pytest.fixture
def readme(store, tmp_path):
    store("sikep434/m4fspeed", speed=(24_100_000, 26_300_000, 84_200_000), stack=(5, 7, 6), size=(900, 0, 0, 900))
    store("sikep434/m4fspeed", speed=(1, 1, 1), flags="-Os")
    (tmp_path / "docs").mkdir()
    return tmp_path / "README.md"


def test_blocks_and_plots_are_regenerated_and_drift_is_caught(readme, run, tmp_path):
    readme.write_text(f"Before\n{block('headline')}Between\n{block('sikem4 compare hqc --format csv')}After\n")
    assert "README.md" in run("figures", "--check", status=1)
    run("figures")
    text = readme.read_text()
    assert "| sikep434 | m4fspeed | 24.1 | 26.3 | 84.2 | 2.00x 3.00x 1.00x | 7 | 900 |" in text
    assert "Ours: modelled cycles" in text
    assert "```\nlevel,scheme," in text
    assert [word in text for word in ("Before", "Between", "After", "stale")] == [True, True, True, False]
    assert len(list(tmp_path.glob("docs/figures/*.svg"))) == 3
    run("figures", "--check")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (block("ls"), "neither a sikem4 command"),
        (block("sikem4 compare nothing"), "failed"),
        ("<!-- generated: results -->\nprose\n" + block("headline"), "needs one"),
    ],
)
def test_a_bad_marker_changes_nothing(readme, run, text, message):
    readme.write_text(text)
    assert message in run("figures", status=1)
    assert readme.read_text() == text


def test_two_set_ups_need_a_choice(readme, store, run):
    store("sikep434/m4", speed=(1, 1, 1), compiler="gcc 13")
    assert "--setup" in run("figures", status=1)
