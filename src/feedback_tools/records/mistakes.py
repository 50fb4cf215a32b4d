"""A mistake in a rule's frontmatter, and the line on which it is."""

from collections.abc import Iterable

Place = tuple[str | int, ...]  # the keys and positions that lead to a value


class Mistake(Exception):
    def __init__(self, place: Place, finding: str, step: str) -> None:
        self.place = place
        self.finding = finding
        self.step = step

    def line_in(self, header: str) -> int:
        """Of as much of its place as is there. The header must be one that `yamltext.load` has read."""
        import yaml

        try:
            node = next(yaml.compose_all(header, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
        except yaml.composer.ComposerError:  # a repeated anchor, which `load` passes over
            return header.count("\n", 0, len(header) - len(header.lstrip())) + 1
        mark = node.start_mark
        for step in self.place:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                mark = node.start_mark
            elif isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if str(key.value).lower() == step:
                        node, mark = value, key.start_mark
        return int(mark.line) + 1


def closest(word: str, among: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, among, 1, cutoff)), None)
