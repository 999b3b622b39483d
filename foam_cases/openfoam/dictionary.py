"""Edits to a user's OpenFOAM dictionary that leave every other byte as it was.

Nothing is evaluated, so code and unknown directives pass through. `#include` files are read but never changed:
an entry from one is overridden by a later entry here.
"""

import re
from pathlib import Path
from typing import NamedTuple

from tensors.errors import InputError

Key = tuple[str, ...]

_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | (                # a comment, or a token:
        \#\{.*?\#\} | "(?:\\.|[^"\\])*"         # code, a string,
        | \$\{(?:[^{}]|\{[^{}]*\})*\}           # a macro in braces,
        | [{};] | (?:(?!//|/\*)[^\s{};"])+      # punctuation, a word
    )""",
    re.DOTALL | re.VERBOSE,
)
_MAX_INCLUDE_DEPTH = 10


class Entry(NamedTuple):
    value: str  # as written, with the braces of a dictionary
    span: tuple[int, int] | None  # of the value; None in an included file
    conditional: bool  # between #if and #endif


class Dictionary:
    """The file at `path`, changed only in `text`. A key is a tuple of keywords, from the outermost."""

    def __init__(self, path: Path, case: Path) -> None:
        self.path, self.case = path, case
        self._load(_read(path))

    def get(self, *key: str) -> str | None:
        """The value that OpenFOAM would find, by name or else by the last pattern that matches."""
        matches = (known for known in reversed(self.entries) if known[:-1] == key[:-1] and _matches(known[-1], key[-1]))
        entry = self.entries.get(key) or self.entries.get(next(matches, ()))
        return entry.value if entry else None

    def word(self, *key: str) -> str:
        """A one-word value, through a macro such as `$model`. It is empty if there is none."""
        value = self.get(*key) or ""
        if value.startswith("$"):
            scopes = (self.get(*key[:depth], value.strip("${}:/")) for depth in reversed(range(len(key))))
            value = next(filter(None, scopes), value)
        return value.strip('"')

    def set(self, key: Key, value: str) -> None:
        """Replace the value where it stands, or add the entry at the end of its dictionary."""
        old = self.entries.get(key)
        if old and old.value.split() == value.split():
            return
        if any(self.entries[key[: n + 1]].conditional for n in range(len(key)) if key[: n + 1] in self.entries):
            raise InputError(f"{self.path} sets {'/'.join(key)} under an #if: move it out of the condition")
        if old and old.span:
            self._splice(*old.span, value.replace("\n", "\n" + "    " * (len(key) - 1) * value.startswith("{")))
        elif old and old.value.startswith("{"):  # OpenFOAM would merge the two
            raise InputError(f"{self.path} takes {'/'.join(key)} from an #include: remove it from that file")
        else:
            self._append(key, value)

    def _append(self, key: Key, value: str) -> None:
        line = f"{key[-1]}\n{value}" if value.startswith("{") else f"{key[-1]:15} {value};"
        parent = self.entries.get(key[:-1])
        if len(key) == 1:
            rule = re.search(r"^// \*{20,} //\s*\Z", self.text, re.MULTILINE)
            at = rule.start() if rule else len(self.text)
            self._splice(at, at, f"{line}\n\n" if rule else f"\n{line}\n")
        elif parent and parent.span and parent.value.startswith("{"):
            brace = parent.span[1] - 1
            at = len(self.text[:brace].rstrip(" \t"))
            added = _indented(line, len(key) - 1) + "\n"
            self._splice(at, at, added if self.text[at - 1] == "\n" else "\n" + added)
        else:
            self._append(key[:-1], block([line]))

    def _splice(self, start: int, end: int, new: str) -> None:
        new = re.sub(r"\r?\n", "\r\n" if "\r\n" in self.text else "\n", new)
        self._load(self.text[:start] + new + self.text[end:])

    def _load(self, text: str) -> None:
        self.text = text
        self.entries: dict[Key, Entry] = {}
        self._scan(text, self.path, (), 0, False)

    def _scan(self, text: str, path: Path, scope: Key, depth: int, conditional: bool) -> None:
        tokens = [token for token in _TOKEN.finditer(text) if token[1]]
        opened: list[int] = []
        conditions, i = int(conditional), 0

        def record(key: Key, start: int, end: int) -> None:
            self.entries[key] = Entry(text[start:end], None if depth else (start, end), conditions > 0)

        try:
            while i < len(tokens):
                word, i = tokens[i][0], i + 1
                if word == "}":
                    record(scope, opened.pop(), tokens[i - 1].end())
                    scope = scope[:-1]
                elif word.startswith("#"):
                    conditions += word.startswith("#if") - (word == "#endif")
                    if word in ("#include", "#sinclude", "#includeIfPresent") and depth < _MAX_INCLUDE_DEPTH:
                        file = path.parent / self._expanded(tokens[i][0].strip('"'))
                        if file.is_file():
                            self._scan(_read(file), file, scope, depth + 1, conditions > 0)
                    i = _past_directive(text, tokens, i)
                elif word == ";" or (word.startswith("$") and tokens[i][0] == "}"):
                    continue
                elif tokens[i][0] == "{":
                    scope, i = (*scope, word), i + 1
                    opened.append(tokens[i - 1].start())
                else:
                    first, braces = i, 0
                    while braces or tokens[i][0] != ";":
                        braces, i = braces + (tokens[i][0] == "{") - (tokens[i][0] == "}"), i + 1
                    record((*scope, word), tokens[first].start(), max(tokens[first].start(), tokens[i - 1].end()))
        except IndexError:
            opened.append(0)
        if opened:
            raise InputError(f"{path} lacks a semicolon or a brace: find it with `foamDictionary {path}`")

    def _expanded(self, name: str) -> str:
        name = re.sub(r"^<(system|constant)>", r"<case>/\1", name)
        return re.sub(r"^(<case>|\$FOAM_CASE|\$\{FOAM_CASE\})", lambda _: str(self.case.absolute()), name)


def block(lines: list[str]) -> str:
    """A dictionary with these entries."""
    return "\n".join(["{", *(_indented(line, 1) for line in lines), "}"])


def _indented(text: str, levels: int) -> str:
    return "\n".join("    " * levels + line for line in text.split("\n"))


def _read(path: Path) -> str:
    return path.read_bytes().decode("latin-1")  # which maps every byte to itself


def _matches(keyword: str, name: str) -> bool:
    try:
        return keyword.startswith('"') and re.fullmatch(keyword.strip('"'), name) is not None
    except re.error:
        return False


def _past_directive(text: str, tokens: list[re.Match[str]], i: int) -> int:
    """A directive takes the rest of its line, and any brackets that open there or next."""
    brackets = 0
    while i < len(tokens):
        word, same_line = tokens[i][0], "\n" not in text[tokens[i - 1].end() : tokens[i].start()]
        if not brackets and (word == "}" or not (same_line or word[0] in "({")):
            break
        if not word.startswith(('"', "#{")):
            brackets += sum(map(word.count, "({")) - sum(map(word.count, ")}"))
        i += 1
    return i
