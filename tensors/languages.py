"""How Python, C and Fortran spell the expressions of `tensors.guards`."""

import textwrap
from typing import ClassVar

from tensors.expression import Expr, show


class Language:
    """`guards` defines the operators that the language lacks, and `names` respells those that it has."""

    comment: ClassVar[str]
    guards: ClassVar[dict[str, str]]
    names: ClassVar[dict[str, str]] = {}

    def function(self, name: str, arguments: list[str], body: Expr) -> str:
        raise NotImplementedError

    def module(self, functions: list[str]) -> str:
        raise NotImplementedError

    def number(self, value: float) -> str:
        return repr(value)

    def lines(self, expr: Expr, *, break_words: bool = False) -> list[str]:
        # Fortran allows no two operators in a row.
        text = show(self._spelt(expr)).replace("^", "**").replace("+ -", "- ").replace("- -", "+ ")
        return textwrap.wrap(text, 100, break_long_words=break_words, break_on_hyphens=False)

    def _spelt(self, expr: Expr) -> Expr:
        if isinstance(expr, float):
            return ("neg", self.number(-expr)) if expr < 0 else self.number(abs(expr))
        if isinstance(expr, str):
            return expr
        operands = (self._spelt(expr[1]), expr[2]) if expr[0] == "^" else map(self._spelt, expr[1:])
        return (self.names.get(expr[0], expr[0]), *operands)


class Python(Language):
    comment = "#"
    names: ClassVar = {name: f"np.{name}" for name in ("sqrt", "exp", "log", "tanh")} | {
        "min": "np.minimum",
        "max": "np.maximum",
    }
    guards: ClassVar = {
        "clamp": "def clamp(x):\n    return np.clip(x, -1e100, 1e100)",
        "divide": """\
@np.errstate(all="ignore")
def divide(a, b):
    return np.where(b == 0, 0.0, np.divide(a, b))""",
        "logarithm": "def logarithm(x):\n    return np.log(np.where(x == 0, 1.0, abs(x)))",
        "power": """\
@np.errstate(all="ignore")
def power(a, b):
    return np.where((a == 0) & (b < 0), 0.0, np.float_power(np.where(b == np.floor(b), a, abs(a)), b))""",
    }

    def function(self, name: str, arguments: list[str], body: Expr) -> str:
        lines = self.lines(body)
        value = "\n        ".join(["(", *lines]) + "\n    )" if lines[1:] else lines[0]
        return f"def {name}({', '.join(arguments)}):\n    return {value}"

    def module(self, functions: list[str]) -> str:
        return "\n\n\n".join(["import numpy as np"] * any("np." in text for text in functions) + functions)


class C(Language):
    comment = "//"
    names: ClassVar = {"abs": "fabs", "min": "fmin", "max": "fmax", "^": "pow"}
    guards: ClassVar = {
        "clamp": "static double clamp(double x) { return fmax(-1e100, fmin(x, 1e100)); }",
        "divide": "static double divide(double a, double b) { return b == 0 ? 0 : a/b; }",
        "logarithm": "static double logarithm(double x) { return x == 0 ? 0 : log(fabs(x)); }",
        "power": """\
static double power(double a, double b)
{
    return a == 0 && b < 0 ? 0 : pow(b == floor(b) ? a : fabs(a), b);
}""",
    }

    def function(self, name: str, arguments: list[str], body: Expr) -> str:
        parameters = ", ".join(f"double {argument}" for argument in arguments) or "void"
        value = "\n        ".join(self.lines(body))
        return f"double {name}({parameters})\n{{\n    return {value};\n}}"

    def module(self, functions: list[str]) -> str:
        return "\n\n".join(["#include <math.h>", *functions])


def _fortran(name: str, arguments: str, *statements: str) -> str:
    body = [f"real(dp), intent(in) :: {arguments}"] * bool(arguments) + list(statements)
    return "\n  ".join([f"pure real(dp) function {name}({arguments})", *body]) + f"\nend function {name}"


class Fortran(Language):
    comment = "!"
    guards: ClassVar = {
        "clamp": _fortran("clamp", "x", "clamp = max(-1e100_dp, min(x, 1e100_dp))"),
        "divide": _fortran("divide", "a, b", "divide = 0", "if (abs(b) > 0) divide = a/b"),
        "logarithm": _fortran("logarithm", "x", "logarithm = 0", "if (abs(x) > 0) logarithm = log(abs(x))"),
        "power": _fortran(
            "power",
            "a, b",
            "power = merge(1, 0, b == 0)",
            "if (abs(a) > 0) power = abs(a)**b",
            "if (a < 0 .and. abs(mod(b, 2.0_dp)) == 1) power = -power",
        ),
    }

    def number(self, value: float) -> str:
        return f"{value!r}_dp"

    def function(self, name: str, arguments: list[str], body: Expr) -> str:
        value = " &\n    ".join(self.lines(body))
        if any(len(line) > 110 for line in value.splitlines()):  # between two ampersands even a number may break
            value = "&\n    &".join(self.lines(body, break_words=True))
        return _fortran(name, ", ".join(arguments), f"{name} = {value}")

    def module(self, functions: list[str]) -> str:
        head = "module closure_coefficients\n  implicit none\n  integer, parameter :: dp = kind(1d0)\ncontains"
        return "\n\n".join([head, *(textwrap.indent(text, "  ") for text in functions), "end module"])


LANGUAGES: dict[str, Language] = {"python": Python(), "c": C(), "fortran": Fortran()}
