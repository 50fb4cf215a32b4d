"""doctor."""

import os
import sys

from machine import ROOT, put, text_of, tree


def findings(machine, *options, **more):
    checks = machine.json("doctor", *options, **more)["checks"]
    assert all(check["fix"] for check in checks if check["status"] != "ok")
    return {check["name"]: check["message"] for check in checks if check["status"] != "ok"}


def test_each_step_of_setting_up_clears_its_finding(alpha, remote):
    folder = os.path.dirname(sys.executable) if os.name == "nt" else ROOT / "bin"
    env = {"PATH": f"{folder}{os.pathsep}{alpha.variables['PATH']}"}
    assert set(findings(alpha, env={"PATH": ""})) == {"cli", "skills", "rulebook", "hook"}
    alpha.run("install")
    alpha.capture()
    assert set(findings(alpha, env=env)) == {"store"}
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    assert set(findings(alpha, env=env)) == {"unsynced"}
    alpha.run("store", "sync")
    assert findings(alpha, env=env) == {}
    alpha.store.rename(alpha.home / "moved")
    assert "is gone" in findings(alpha, status=1)["store"]
    put(alpha.registry, "kbs: [")
    assert "kb.yaml" in findings(alpha, status=1)["registry"]


def test_faults_in_memory_stores_are_found_and_the_safe_ones_fixed_as_a_run(alpha):
    gone = alpha.project("gone")
    alpha.memory("long", project=gone)
    gone.rmdir()
    put(alpha.folder(gone) / "MEMORY.md", "- [[long]]\n" + "\n" * 200)
    alpha.memory("not listed", listed=False, description="A hook")
    kept = "# M\n- Never deploy on a Friday\n- [Guide](../guide.md)\n- [Tabs](tabs.md) — always use tabs\n"
    index = put(alpha.folder() / "MEMORY.md", kept + "- [Lost](lost.md) — x\n")
    before = tree(alpha.config, times=True)
    found = findings(alpha)
    expected = {"dangling-entries": "lost.md", "unlisted-memories": "not listed.md", "index-too-long": "201 lines"}
    expected |= {"project-gone": str(gone), "feedback-memories": "2 feedback", "index-only-lessons": "Friday"}
    assert all(words in found[name] for name, words in expected.items())
    assert tree(alpha.config, times=True) == before
    assert set(found) - set(findings(alpha, "--fix")) == {"dangling-entries", "unlisted-memories"}
    assert text_of(index) == kept + "- [not listed](not%20listed.md) — A hook\n"
    assert alpha.json("doctor", "--fix")["run"] is None
    alpha.run("undo")
    assert tree(alpha.config, times=True) == before
