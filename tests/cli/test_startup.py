"""Other tests run with every module already imported, which would hide an import that works only in some order."""

import click
import pytest
from machine import CLI

from feedback_tools.cli.main import cli


@pytest.mark.slow
@pytest.mark.parametrize("command", cli.list_commands(click.Context(cli)))
def test_a_command_starts_in_a_new_interpreter(alpha, command):
    assert f"feedback-tools {command}" in alpha.run(command, "--help", program=CLI).stdout
