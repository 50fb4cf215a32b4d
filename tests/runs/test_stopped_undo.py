import json

from machine import put, text_of
from promoting import RULE, loaded, promote


def test_an_undo_that_another_command_finishes_unloads_a_rule_that_rested_on_it(alpha):
    alpha.memory("pushing")
    alpha.decide({"id": alpha.plan()["pushing"]["id"], "route": "capture"})
    run = alpha.json("migrate", "apply")["run"]
    promote(alpha, alpha.lessons("--all")[0]["id"])
    assert RULE in loaded(alpha)
    (journal,) = (path for path in alpha.state.glob(f"runs/{run}/*.json") if "state" in json.loads(text_of(path)))
    put(journal, json.dumps(json.loads(text_of(journal)) | {"state": "undoing"}))
    assert "finishing the stopped undo" in alpha.run("rules", "save", "other", "--body", "Be brief.").stderr
    assert RULE not in loaded(alpha)
