"""Guessing, without a model, whether a memory is only about its own project or machine."""

import re

from feedback_tools.memories.memory import MemoryStore, last_part

_HERE = re.compile(
    r"(?i)\b(?:this|our) (?:repo(?:sitory)?|project|code ?base|workspace|cluster|app|service|machine|laptop|computer)\b"
    r"|[本此这這該该](?:个|個)?\s?(?:项目|專案|仓库|repo)|この(?:プロジェクト|リポジトリ)|이 (?:프로젝트|저장소)"
)
_EVERYWHERE = re.compile(r"(?i)\b(?:all|any|every|across|other) (?:my |the )?(?:projects?|repos?|repositories)\b")
_PATH = re.compile(
    r"(?<![\w/:.@-])(?!/tmp/)(?:~/|\./|/)?(?:[\w.-]{1,60}/){1,9}[\w*.-]{0,60}\.[a-z]{1,5}\b|(?<=`)(?:[\w.~-]{0,60}/){2,9}(?=`)"
)
_COMMAND = re.compile(r"(?<![^\s`(])/[a-z][a-z-]{2,40}(?![\w/.-])|`(?:just|make|npm run) \w[\w:-]*")
_STORY = re.compile(r"(?i)\*\*why\b|^why:", re.MULTILINE)
_COMMON_NAME = re.compile(r"(?i).{0,3}|(?:claude|code|config|doc|main|project|repo|test|tool|work|workspace)s?")


def local_sign(source: MemoryStore, summary: str, body: str) -> str | None:
    """What makes a memory local, if anything does.

    Only the rule is read. The story after "Why" names files and projects even when the lesson is general.
    """
    rule = f"{summary}\n{_STORY.split(body[:2000])[0][:700]}"
    if _EVERYWHERE.search(rule):
        return None
    if found := _HERE.search(rule):
        return f'it says "{found[0]}"'
    name = last_part(source.project) if source.project else source.name.rpartition("-")[2]
    if not _COMMON_NAME.fullmatch(name) and re.search(rf"(?i)\b{re.escape(name)}\b", rule):
        return f"it names its project, {name}"
    if found := _PATH.search(rule):
        return f"its rule is about {found[0]}"
    if found := _COMMAND.search(rule):
        return f"its rule is about the command {found[0].strip('`')}"
    return None
