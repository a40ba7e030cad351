import re

import pytest

from sikem4.cli import main


def test_help_lists_every_command_once(capsys):
    for arguments in (["--help"], ["no-such-command"]):
        with pytest.raises(SystemExit):
            main(arguments)
    text, refusal = capsys.readouterr()
    offered = re.findall(r"[\w-]+", refusal.partition("choose from")[2])
    assert "bench" in offered
    assert sorted(re.findall(r"^  ([a-z][\w-]+)  ", text, re.MULTILINE)) == sorted(offered)
