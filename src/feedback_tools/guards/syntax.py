"""Bash's syntax tree, by tree-sitter, and the text of its words."""

from __future__ import annotations

import re
import time
from functools import cache
from importlib.machinery import ExtensionFileLoader, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tree_sitter import Node, Parser

# The grammar's scanner can crash on characters beyond ASCII. None of them means anything to a shell.
_AS_ASCII = bytes(range(128)) + b"x" * 128
_PIECE_BYTES = 256
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}


class Script:
    def __init__(self, text: str, deadline: float) -> None:
        """Once `time.process_time` passes the deadline, the text seems to end."""
        self._source = text.encode(errors="replace")
        plain = self._source.translate(_AS_ASCII)

        # Piece by piece, since only in Python code can a parse that takes too long be ended.
        def piece(start: int, _: object) -> bytes:
            return plain[start : start + _PIECE_BYTES] if time.process_time() < deadline else b""

        self.root = _parser().parse(piece).root_node

    def written(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def unquoted(self, node: Node) -> str:
        """The word as its program receives it, but for expansions, which stay as written."""
        text = self.written(node)
        match node.type:
            case "command_name" | "concatenation":
                return "".join(map(self.unquoted, node.children))
            case "raw_string":
                return text[1:-1]
            case "string":
                return re.sub(r'\\\n|\\([$`"\\])', r"\1", text[1:-1])
            case "ansi_c_string":
                return re.sub(r"""\\([ntr\\'"])""", lambda escape: _CONTROLS.get(escape[1], escape[1]), text[2:-1])
            case "word":
                return re.sub(r"\\\n|\\(.)", r"\1", text)
        return text


@cache
def _parser() -> Parser:
    tree_sitter = _binding_of("tree_sitter")
    parser: Parser = tree_sitter.Parser(tree_sitter.Language(_binding_of("tree_sitter_bash").language()))
    return parser


def _binding_of(package: str) -> ModuleType:
    """The compiled module alone. The packages' `__init__` files take as long to import as Python takes to start."""
    parent = PathFinder.find_spec(package)
    spec = parent and PathFinder.find_spec(f"{package}._binding", parent.submodule_search_locations)
    if not spec or not isinstance(spec.loader, ExtensionFileLoader):
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    module = spec.loader.create_module(spec)
    spec.loader.exec_module(module)
    return module
