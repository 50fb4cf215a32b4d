"""What a verdict says to the agent and to the user. The agent is never told how to lift a guard."""

from feedback_tools.guards.call import Call
from feedback_tools.guards.decide import Verdict
from feedback_tools.guards.guard import ASK, DENY, REMIND


def blocking(call: Call, verdict: Verdict) -> dict[str, object]:
    """The reply that every host knows. It cannot ask the user, and one more key would make Codex let the call run."""
    return {"decision": "block", "reason": for_agent(call, verdict, can_ask=False), "systemMessage": for_user(verdict)}


def for_agent(call: Call, verdict: Verdict, *, can_ask: bool) -> str:
    rules = "\n\n".join(f"The user's rule {guard.rule}: {guard.says.strip()}" for guard in verdict.guards)
    if call.reply is not None:
        return f"{rules}\n\nSee to this before you finish, or tell the user why you cannot."
    if verdict.action == ASK and can_ask:  # the host puts this text to the user
        return rules
    if verdict.action == ASK:
        return f"{rules}\n\nThe call was held. Ask the user, and make it again only if they agree."
    if verdict.action == DENY:
        return f"{rules}\n\nThe call was refused. Follow the rule; if you cannot, tell the user."
    return f"{rules}\n\nThe call was held once, to remind you. If it keeps to the rule, make it again."


def for_user(verdict: Verdict) -> str:
    what = "reminded of" if verdict.action == REMIND else "stopped by"
    return f"feedback-tools: the agent was {what} " + ", ".join(f"your rule {guard.rule}" for guard in verdict.guards)
