# SPDX-License-Identifier: BSD-3-Clause
"""Find the small changes, or mutants, that can be made to a C file.

This reads tokens and not a syntax tree. It relies on clang-format, which puts white space on both
sides of a binary operator, and a function's braces in the first column. A change that makes no
sense does not compile, and is discarded then.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

TOKEN = re.compile(r"""
    (?P<ignored> /\*.*?\*/ | //[^\n]* | ^\#(?!define)[^\n]* | \bstatic_assert\(.*?\);$ | \\$ )
  | ^\#define\ (?:\\\n|[^\n])*
  | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
  | \w+ | <<= | >>= | -> | \+\+ | -- | << | >> | && | \|\| | [-+*/%&|^<>=!]= | \S
""", re.VERBOSE | re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"(0x[0-9a-fA-F]+|[0-9]+)([uUlL]*)")

BINARY = {
    "relational": {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="},
    "arithmetic": {"+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "+=": "-=", "-=": "+=",
                   "<<": ">>", ">>": "<<", "<<=": ">>=", ">>=": "<<="},
    "logical": {"&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|", "|=": "&=", "&=": "|="},
}
ANYWHERE = {
    "arithmetic": {"++": "--", "--": "++", "RTE_MIN": "RTE_MAX", "RTE_MAX": "RTE_MIN"},
    "logical": {"!": "", "~": ""},
    "constant": {"true": "false", "false": "true"},
}
CONDITIONS = ("if", "while")
JUMPS = ("break", "continue", "goto")


@dataclass(frozen=True)
class Token:
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    column: int
    operator: str
    start: int
    old: str
    new: str
    statement: range  # the lines of the statement or condition that it is part of
    function: range  # empty outside a function

    @property
    def name(self) -> str:
        return f"{self.file}:{self.line}:{self.column}:{self.operator}"

    def apply(self, source: str) -> str:
        """No line moves, so __LINE__ cannot make the object code differ."""
        lost_lines = "\n" * (self.old.count("\n") - self.new.count("\n"))
        return source[:self.start] + self.new + lost_lines + source[self.start + len(self.old):]

    def change(self) -> str:
        return " -> ".join(f"`{' '.join(text.split())}`" for text in (self.old, self.new))


def tokens_of(source: str, start: int, end: int) -> list[Token]:
    return [Token(found[0], found.start()) for found in TOKEN.finditer(source, start, end)
            if not found["ignored"]]


def closing(tokens: list[Token], opening: int) -> int:
    """The index of the bracket that matches this one."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += (tokens[index].text in "([{") - (tokens[index].text in ")]}")
        if depth == 0:
            return index
    return len(tokens) - 1


def piece_end(tokens: list[Token], first: int) -> int:
    """The index of the last token of the statement, condition, label or brace that starts here."""
    word = tokens[first].text
    following = tokens[first + 1].text if first + 1 < len(tokens) else ""
    if word in ("{", "}", "else", "do"):
        return first
    if word in (*CONDITIONS, "for", "switch") or "FOREACH" in word:
        return closing(tokens, first + 1)
    terminator = ":" if word == "case" or following == ":" else ";"
    index = first
    while index < len(tokens) - 1 and tokens[index].text != terminator:
        index = closing(tokens, index) + 1 if tokens[index].text in "([{" else index + 1
    return min(index, len(tokens) - 1)


def pieces(body: list[Token]) -> Iterator[list[Token]]:
    first = 0
    while first < len(body):
        last = piece_end(body, first)
        yield body[first:last + 1]
        first = last + 1


def can_be_deleted(piece: list[Token]) -> bool:
    """Calls, assignments and jumps can. Declarations, and returns of a value, cannot."""
    if len(piece) < 2 or piece[-1].text != ";":
        return False
    first, second = piece[0].text, piece[1].text
    if first == "return":
        return second == ";"
    declares = first.isidentifier() and (second.isidentifier() or second == "*")
    return first in JUMPS or not declares


class Finder:
    def __init__(self, file: str, source: str) -> None:
        self.file = file
        self.source = source
        self.statement = range(0)
        self.function = range(0)

    def line_of(self, offset: int) -> int:
        return self.source.count("\n", 0, offset) + 1

    def lines_of(self, tokens: list[Token]) -> range:
        return range(self.line_of(tokens[0].start), self.line_of(tokens[-1].end) + 1)

    def mutant(self, operator: str, start: int, end: int, new: str) -> Mutant:
        return Mutant(self.file, self.line_of(start), start - self.source.rfind("\n", 0, start),
                      operator, start, self.source[start:end], new, self.statement, self.function)

    def in_token(self, token: Token) -> Iterator[Mutant]:
        around = self.source[token.start - 1] + self.source[token.end:token.end + 1]
        for table in (ANYWHERE, BINARY) if around.isspace() else (ANYWHERE,):
            for operator, swaps in table.items():
                if token.text in swaps:
                    yield self.mutant(operator, token.start, token.end, swaps[token.text])
        if number := NUMBER.fullmatch(token.text):
            value = int(number[1], 16 if "x" in number[1] else 10)
            other = 0 if value == 1 else value + 1
            digits = hex(other) if "x" in number[1] else str(other)
            yield self.mutant("constant", token.start, token.end, digits + number[2])
        if token.text.startswith("#define"):
            for inner in tokens_of(self.source, token.start + 1, token.end):
                yield from self.in_token(inner)

    def in_function(self, body: list[Token]) -> Iterator[Mutant]:
        self.function = self.lines_of(body)
        for piece in pieces(body):
            self.statement = self.lines_of(piece)
            if piece[0].text in CONDITIONS:
                start, end = piece[2].start, piece[-2].end
                yield self.mutant("negation", start, end, f"!({self.source[start:end]})")
            if can_be_deleted(piece):
                yield self.mutant("deletion", piece[0].start, piece[-1].end, ";")
            for token in piece:
                yield from self.in_token(token)
        self.statement = self.function = range(0)

    def in_file(self) -> Iterator[Mutant]:
        tokens = tokens_of(self.source, 0, len(self.source))
        index = 0
        while index < len(tokens):
            last = index
            if tokens[index].text == "{" and self.source[tokens[index].start - 1] == "\n":
                last = closing(tokens, index)
                yield from self.in_function(tokens[index:last + 1])
            else:
                yield from self.in_token(tokens[index])
            index = last + 1


def find_mutants(file: str, source: str) -> list[Mutant]:
    return list(Finder(file, source).in_file())


def shuffled(mutants: list[Mutant], seed: int) -> list[Mutant]:
    """Any first part of the result is a uniform sample, whatever order the mutants came in."""
    ordered = sorted(mutants, key=lambda mutant: mutant.name)
    random.Random(seed).shuffle(ordered)
    return ordered
