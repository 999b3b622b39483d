"""A fitted formula in the user's own column names: its predictions, its printed forms and its file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from closure.tables.data import placeholders
from tensors.evaluator import Program
from tensors.expression import ARITY, Expr, parse, rounded, show, size, walk
from tensors.files import stored_json, write_text

VERSION = 1
MODEL = "model.json"
_GUARDS = {"/": "x/0 = 0", "log": "log(0) = 0", "^": "0^b = 0 for b < 0, and a^b = abs(a)^b unless b is whole"}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


@dataclass(frozen=True)
class Formula:
    """`expr` is in x0, x1, ..., which stand for `names`. `error` is the mean absolute error in training."""

    expr: Expr
    names: tuple[str, ...]
    error: float

    @property
    def size(self) -> int:
        return size(self.expr)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """For `x` of shape (rows, names). The result is always finite."""
        return Program(placeholders(len(self.names))).function([self.expr])(np.ascontiguousarray(x.T, float))[0]

    def text(self, digits: int | None = None) -> str:
        """Exact unless given `digits`. A name that could be misread is in backticks."""

        def spelt(expr: Expr) -> Expr:
            match expr:
                case str():
                    name = self.names[int(expr[1:])]
                    return name if name.isidentifier() and name not in ARITY else f"`{name.replace('`', '``')}`"
                case ("sqr", inner):
                    return ("^", spelt(inner), 2.0)
                case ("sqrt" | "log" as op, inner):
                    return (op, ("abs", spelt(inner)))
                case ("+" | "-" as op, left, float() as right) if right < 0:
                    return ("-" if op == "+" else "+", spelt(left), -right)
            return (expr[0], *map(spelt, expr[1:])) if isinstance(expr, tuple) else expr

        return show(spelt(self.expr), digits)

    def guards(self) -> list[str]:
        """The conventions that the text and the LaTeX rely on."""
        used = {node[0] for node in walk(self.expr) if isinstance(node, tuple)}
        return [rule for op, rule in _GUARDS.items() if op in used]

    def sympy(self, guards: bool = True) -> Any:
        """In real symbols. With `guards`, a quotient or logarithm is a `Piecewise` that is 0 at its pole."""
        import sympy

        from tensors.algebra import OPERATORS, to_sympy

        def build(expr: Expr) -> Any:
            if not isinstance(expr, tuple):
                return to_sympy(self.names[int(expr[1:])] if isinstance(expr, str) else expr)
            operands = list(map(build, expr[1:]))
            value = OPERATORS[expr[0]](*operands).xreplace({sympy.zoo: sympy.S.Zero})  # the pole of an inner guard
            if guards and expr[0] in ("/", "log") and operands[-1].free_symbols:
                pole = sympy.Eq(operands[-1], 0, evaluate=False)
                return sympy.Piecewise((0, pole), (value, True), evaluate=False)
            return value

        return build(self.expr)

    def latex(self, digits: int = 6) -> str:
        import sympy

        form = Formula(rounded(self.expr, digits), self.names, self.error).sympy(guards=False)
        form = form.xreplace({x: sympy.Float(x, digits) for x in form.atoms(sympy.Float)})
        escaped = {
            x: re.sub(r"[\\~^#$%&_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), x.name) for x in form.free_symbols
        }
        return sympy.latex(form, symbol_names={x: rf"\text{{{name}}}" for x, name in escaped.items()}, mul_symbol=r"\,")

    def save(self, path: str | Path) -> None:
        content = {"version": VERSION, "columns": self.names, "expression": show(self.expr), "error": self.error}
        write_text(Path(path), json.dumps(content, indent=1) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From a model file, or the run folder that holds one."""
        path = Path(path) / MODEL if Path(path).is_dir() else Path(path)
        complaint = f"{path} is missing or not a model: name the --out folder of `closure regress`"
        with stored_json(path, VERSION, complaint) as content:
            names = tuple(map(str, content["columns"]))
            return cls(parse(content["expression"], placeholders(len(names))), names, float(content["error"]))

    def __str__(self) -> str:
        return self.text()
