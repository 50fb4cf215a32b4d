"""Bash's grammar: a script as a tree. It compiles no pattern, since a hook loads it for a single script."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_WORD_ENDS = " \t\n;&|()<>"
# Of two that start alike, the longer is first.
_REDIRECTS = ("<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">")
_CASE_ENDS = (";;&", ";;", ";&")
_OPENERS = ("{", "if", "while", "until", "for", "select", "case", "[[", "function")
_CLOSERS = ("}", "then", "elif", "else", "fi", "do", "done", "esac")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


class UnreadableError(Exception):
    """Bash would refuse the script here."""


class Word:
    """`text` is what a program receives, but for expansions, which stay as `written`."""

    def __init__(self) -> None:
        self.text = ""
        self.written = ""
        self.substitutions: list[Node] = []

    @property
    def is_assignment(self) -> bool:
        name, equals, _ = self.written.partition("=")
        return bool(equals) and name.removesuffix("+").partition("[")[0].isidentifier()


class Node:
    """A `command`, `pipeline`, `list`, `subshell`, `if`, `case`, `loop`, `test` or `function`."""

    def __init__(self, kind: str, parts: list[Node] | None = None, words: list[Word] | None = None) -> None:
        self.kind = kind
        self.parts = parts or []
        self.words = words or []
        self.redirects: list[tuple[str, Word]] = []  # a heredoc's word is its body
        self.is_negated = False
        self.operator = ";"  # what follows a pipeline in its list


class Parser:
    """Raises TimeoutError once `time.process_time` passes the deadline."""

    def __init__(self, script: str, deadline: float) -> None:
        self.script = script
        self.deadline = deadline
        self.at = self.steps = 0
        self.heredocs: list[tuple[Word, bool]] = []  # those that begin on the next line, and whether tabs are cut

    def lines(self) -> Iterator[list[Node]]:
        """The pipelines of each whole line. Bash runs one line before it finds a fault in the next."""
        while self._skip_lines():
            pipelines = self._list(one_line=True).parts
            if not pipelines:
                raise UnreadableError
            yield pipelines

    def _list(self, *, one_line: bool = False) -> Node:
        pipelines: list[Node] = []
        while self._skip_lines() and not self._sees(")", *_CASE_ENDS) and self._keyword() not in _CLOSERS:
            pipelines.append(pipeline := self._pipeline())
            if self._sees(*_CASE_ENDS):
                break
            pipeline.operator = self._take("&&", "||", "&", ";") or ";"
            if one_line and pipeline.operator in (";", "&") and self._take_newline():
                return Node("list", pipelines)
        is_unfinished = pipelines and pipelines[-1].operator in ("&&", "||")
        if is_unfinished or (one_line and self._skip_blanks()):
            raise UnreadableError
        return Node("list", pipelines)

    def _list_until(self, closer: str) -> Node:
        body = self._list()
        self._expect(closer)
        return body

    def _pipeline(self) -> Node:
        pipeline = Node("pipeline")
        while self._take_keyword("!"):
            pipeline.is_negated = not pipeline.is_negated
        pipeline.parts.append(self._command())
        while not self._sees("||") and self._take("|&", "|"):
            self._skip_lines()
            pipeline.parts.append(self._command())
        return pipeline

    def _command(self) -> Node:
        start = self.at
        if self._take_keyword("time") and not self._sees("(") and self._keyword() not in _OPENERS:
            self.at = start
        if not self._sees("(") and self._keyword() not in _OPENERS:
            return self._simple_command()
        compound = self._compound()
        while self._take_redirect(compound):
            pass
        return compound

    def _simple_command(self) -> Node:
        command = Node("command")
        while True:
            if self._take_redirect(command):
                continue
            if not (word := self._word()).written:
                break
            command.words.append(word)
        if len(command.words) == 1 and self._sees("("):
            return self._function(command.words[0])
        if self._sees("(") or not (command.words or command.redirects):
            raise UnreadableError
        return command

    def _function(self, name: Word) -> Node:
        if self._take("("):
            self._expect(")")
        self._skip_lines()
        return Node("function", [self._command()], [name])

    def _compound(self) -> Node:
        if self._sees("((") and (arithmetic := self._arithmetic()):
            return Node("test", words=[arithmetic])
        if self._take("("):
            return Node("subshell", [self._list_until(")")])
        match self._take_keyword(*_OPENERS):
            case "{":
                return self._list_until("}")
            case "if":
                return self._if()
            case "while" | "until":
                return Node("loop", [self._list_until("do"), self._list_until("done")])
            case "for" | "select":
                return self._for()
            case "case":
                return self._case()
            case "[[":
                return self._test()
        return self._function(self._word())

    def _if(self) -> Node:
        """Its parts are each condition and what follows it, then any `else`."""
        parts = [self._list_until("then"), self._list()]
        while self._take_keyword("elif"):
            parts += [self._list_until("then"), self._list()]
        if self._take_keyword("else"):
            parts.append(self._list())
        self._expect("fi")
        return Node("if", parts)

    def _for(self) -> Node:
        words = [(self._sees("((") and self._arithmetic()) or self._word()]
        self._skip_lines()
        if self._take_keyword("in"):
            while (word := self._word()).written:
                words.append(word)
        self._take(";")
        self._skip_lines()
        return Node("loop", [self._list_until("done" if self._expect("do", "{") == "do" else "}")], words)

    def _case(self) -> Node:
        case = Node("case", words=[self._word()])
        self._skip_lines()
        self._expect("in")
        while self._skip_lines() and self._keyword() != "esac":
            self._take("(")
            case.words.append(self._word())
            while self._take("|"):
                case.words.append(self._word())
            self._expect(")")
            case.parts.append(self._list())
            self._take(*_CASE_ENDS)
        self._expect("esac")
        return case

    def _test(self) -> Node:
        test = Node("test")
        while not self._take_keyword("]]"):
            test.words.append(word := self._word())
            if not word.written:
                self._next()
        return test

    def _take_redirect(self, node: Node) -> bool:
        self._skip_blanks()
        start = self.at
        while self.script[self.at : self.at + 1].isdigit():
            self.at += 1
        descriptor = self.script[start : self.at]
        operators = ("<", ">") if descriptor else _REDIRECTS
        if not self.script.startswith(operators, self.at) or self._sees("<(", ">("):
            self.at = start
            return False
        operator, target = self._take(*_REDIRECTS), self._word()
        if not target.written:
            raise UnreadableError
        if operator in ("<<", "<<-"):
            self.heredocs.append((target, operator == "<<-"))
        node.redirects.append((descriptor + operator, target))
        return True

    def _read_heredoc(self, word: Word, *, cuts_tabs: bool) -> None:
        """Turns the delimiter into the body."""
        expands = not any(quote in word.written for quote in "'\"\\")
        body = ""
        while self.at < len(self.script):
            line = self._line()
            while expands and (len(line) - len(line.rstrip("\\"))) % 2 and self.at < len(self.script):
                line = line[:-1] + self._line()
            line = line.lstrip("\t") if cuts_tabs else line
            if line == word.text:
                break
            if line.startswith(word.text + ")") and "$(" in self.script[: self.at]:  # bash warns, and goes on
                self.at -= len(line) - len(word.text) + 1
                break
            body += line + "\n"
        word.text, word.substitutions = body, []
        if expands:
            try:
                word.text = Parser(body, self.deadline)._quoted(word, closer="")
            except UnreadableError:  # only this command fails
                word.text = body

    def _word(self) -> Word:
        """The next word, which is empty before an operator."""
        self._skip_blanks()
        word, start, pieces = Word(), self.at, []
        while sign := self.script[self.at : self.at + 1]:
            if sign not in _WORD_ENDS:
                pieces.append(self._piece(word))
            elif bracketed := self._bracketed(word, self.script[start : self.at]):
                pieces.append(bracketed)
            else:
                break
        word.text, word.written = "".join(pieces), self.script[start : self.at]
        return word

    def _bracketed(self, word: Word, before: str) -> str:
        """A process substitution, an array or an extended glob, if one is next."""
        start = self.at
        if self.script.startswith(("<(", ">("), start):
            self.at += 2
            self._substitution(word)
        elif self.script[start] == "(" and before.endswith("="):
            self.at += 1
            while self._skip_lines() and (element := self._word()).written:
                word.substitutions += element.substitutions
            self._expect(")")
        elif self.script[start] == "(" and before.endswith(tuple("?*+@!")):
            self.at += 1
            self._balanced(word, "(", ")")
        return self.script[start : self.at]

    def _piece(self, word: Word) -> str:
        """The text of the next character, quotation or expansion."""
        sign = self._next()
        if sign == "\\":
            self.at += 1
            return self.script[self.at - 1 : self.at].strip("\n")
        if sign == "'":
            return "".join(iter(self._next, "'"))
        if sign == '"':
            return self._quoted(word, closer='"')
        if sign == "$" and self.script.startswith("'", self.at):
            self.at += 1
            return "".join(self._escaped(_ESCAPES) if each == "\\" else each for each in iter(self._next, "'"))
        return self._expansion(word, sign) if sign in "$`" else sign

    def _quoted(self, word: Word, closer: str) -> str:
        """The text within double quotes, or with no closer that of a heredoc."""
        escapes = {"\n": "", **{sign: sign for sign in "$`\\" + closer}}
        pieces = []
        while (closer or self.at < len(self.script)) and (sign := self._next()) != closer:
            if sign == "\\":
                pieces.append(self._escaped(escapes))
            else:
                pieces.append(self._expansion(word, sign, quote=closer) if sign in "$`" else sign)
        return "".join(pieces)

    def _escaped(self, escapes: dict[str, str]) -> str:
        sign = self._next()
        return escapes.get(sign, "\\" + sign)

    def _expansion(self, word: Word, sign: str, quote: str = "") -> str:
        start = self.at - 1
        if sign == "`":
            escapes = {each: each for each in "$`\\" + quote}
            script = "".join(self._escaped(escapes) if each == "\\" else each for each in iter(self._next, "`"))
            try:
                for pipelines in Parser(script, self.deadline).lines():
                    word.substitutions.append(Node("list", pipelines))
            except UnreadableError:  # only this substitution fails
                pass
        elif self.script.startswith("((", self.at) and (arithmetic := self._arithmetic()):
            word.substitutions += arithmetic.substitutions
        elif self.script.startswith(("(", "{", "$"), self.at):
            opener = self._next()
            if opener == "(":
                self._substitution(word)
            elif opener == "{":
                self._balanced(word, "", "}")
        return self.script[start : self.at]

    def _substitution(self, word: Word) -> None:
        outer, self.heredocs = self.heredocs, []
        word.substitutions.append(self._list_until(")"))
        self.heredocs = outer + self.heredocs

    def _arithmetic(self) -> Word | None:
        """None where `((` only opens two subshells."""
        word, start = Word(), self.at
        self.at += 2
        try:
            self._balanced(word, "(", ")")
            if self._next() == ")":
                return word
        except UnreadableError:
            pass
        self.at = start
        return None

    def _balanced(self, word: Word, opener: str, closer: str) -> None:
        depth = 1
        while depth:
            sign = self.script[self.at : self.at + 1]
            self._piece(word)
            depth += (sign == opener) - (sign == closer)

    def _next(self) -> str:
        if self.at >= len(self.script):
            raise UnreadableError
        self.steps += 1
        if self.steps % 256 == 0 and time.process_time() > self.deadline:  # the clock costs a system call
            raise TimeoutError
        self.at += 1
        return self.script[self.at - 1]

    def _line(self) -> str:
        start, end = self.at, self.script.find("\n", self.at)
        self.at = (len(self.script) if end < 0 else end) + 1
        return self.script[start : self.at - 1]

    def _skip_blanks(self) -> bool:
        """Passes over blanks and a comment, and says whether anything is left."""
        while self.script.startswith((" ", "\t", "\\\n"), self.at):
            self.at += 2 if self.script[self.at] == "\\" else 1
        if self.script.startswith("#", self.at):
            self._line()
            self.at -= 1
        return self.at < len(self.script)

    def _skip_lines(self) -> bool:
        while self._take_newline():
            pass
        return self.at < len(self.script)

    def _take_newline(self) -> bool:
        if not self._take("\n"):
            return False
        heredocs, self.heredocs = self.heredocs, []
        for word, cuts_tabs in heredocs:
            self._read_heredoc(word, cuts_tabs=cuts_tabs)
        return True

    def _sees(self, *operators: str) -> bool:
        return self._skip_blanks() and self.script.startswith(operators, self.at)

    def _take(self, *operators: str) -> str:
        self._skip_blanks()
        taken = next((each for each in operators if self.script.startswith(each, self.at)), "")
        self.at += len(taken)
        return taken

    def _keyword(self) -> str:
        """The next word as it is written, up to its first operator."""
        self._skip_blanks()
        end = self.at
        while self.script[end : end + 1] not in _WORD_ENDS:
            end += 1
        return self.script[self.at : end]

    def _take_keyword(self, *keywords: str) -> str:
        keyword = self._keyword()
        return self._take(keyword) if keyword in keywords else ""

    def _expect(self, *tokens: str) -> str:
        if taken := self._take(*tokens):
            return taken
        raise UnreadableError
