"""doctor."""

import click

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.cli.reporting import reports, show_run
from feedback_tools.cli.screen import Screen
from feedback_tools.setup.checks import Health
from feedback_tools.setup.doctor import Diagnosis, doctor

_COLOURS = {Health.OK: "green", Health.WARN: "yellow", Health.FAIL: "red"}


def _show(out: Screen, diagnosis: Diagnosis) -> None:
    out.line((f"Checking {', '.join(map(out.path, diagnosis.host_folders))}", "bold"))
    for check in diagnosis.checks:
        if check.name == "runs" and check.status is Health.OK:  # our own bookkeeping is news only when it is wrong
            continue
        out.line((f"{check.status:6}", _COLOURS[check.status]), (f"{check.name}: ", "bold"), check.message, hang=6)
        if check.fix:
            out.line((f"Fix: {check.fix}", "dim"), indent=6)
    if diagnosis.fixed:
        out.line(("Fixed the indexes: ", "green"), f"{diagnosis.fixed}.")
        show_run(out, diagnosis.run)


def _failure(diagnosis: Diagnosis) -> Problem | None:
    failed = sum(check.status is Health.FAIL for check in diagnosis.checks)
    if not failed:
        return None
    return Problem("checks-failed", f"{counted(failed, 'check')} failed.", "Each names its fix.")


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Finish stopped changes, and mend guards and memory indexes.")
@reports(_show, _failure)
def run_doctor(env: Env, fix: bool) -> Diagnosis:
    """Check the set-up and the memory stores.

    Example: feedback-tools doctor --fix
    """
    return doctor(env, fix=fix)
