"""A closure's coefficients as LaTeX, Python, C or Fortran, with what a reader needs to implement them."""

import re
import textwrap
from collections.abc import Iterable

import sympy

from tensors.algebra import simplify, to_sympy
from tensors.closure import Closure
from tensors.errors import choose
from tensors.expression import HUGE, Expr, rounded, show, variables, walk
from tensors.features import FEATURES, RATIOS
from tensors.guards import LARGEST_FEATURE, folded, guarded
from tensors.languages import LANGUAGES, Language

FORMATS = ("latex", *LANGUAGES)
LATEX_DIGITS = 6

DEFINITIONS = {
    "T1": "s",
    "T2": "s w - w s",
    "T3": "dev(s s)",
    "T4": "dev(w w)",
    "T5": "w s s - s s w",
    "T6": "dev(w w s + s w w)",
    "T7": "w s w w - w w s w",
    "T8": "s w s s - s s w s",
    "T9": "dev(w w s s + s s w w)",
    "T10": "w s s w w - w w s s w",
    "I1": "tr(s s)",
    "I2": "tr(w w)",
    "I3": "tr(s s s)",
    "I4": "tr(w w s)",
    "I5": "tr(w w s s)",
} | {name: show(expr) for name, expr in RATIOS.items()}

_CONVENTIONS = """\
A correction to k-omega SST, with OpenFOAM's coefficients and limiters:

    tau_ij = 2/3 k delta_ij - 2 nut S_ij + 2 k a_ij    a = sum_n lambda_n T_n
    A_ij = dU_i/dx_j    S = (A + A^T)/2    W = (A - A^T)/2    s = S/omega    w = W/omega

tau is the Reynolds stress <u_i u_j>. OpenFOAM's grad(U) is A transposed.
The extra stress 2 k a is zero on walls. The extra production {production}
enters the k and omega equations before SST's limiters. Coefficients not given are zero.
Products of s and w are matrix products, dev(X) = X - tr(X) I/3, and d is the wall distance.
A feature whose denominator is zero is zero.
"""
_LATEX_CONVENTIONS = r"""% Needs \usepackage{amsmath}.
The model is $k$-$\omega$ SST, with OpenFOAM's coefficients and limiters, and the Reynolds stress
\begin{equation*}
\tau_{ij} = \tfrac{2}{3} k \delta_{ij} - 2 \nu_t S_{ij} + 2 k a_{ij}, \qquad a = \sum_n \lambda_n T_n.
\end{equation*}
With $A_{ij} = \partial U_i / \partial x_j$, $S = (A + A^T)/2$ and $W = (A - A^T)/2$,
let $s = S/\omega$ and $w = W/\omega$. Also $\operatorname{dev}(X) = X - \operatorname{tr}(X) I/3$,
and $d$ is the wall distance. The extra stress $2 k a$ is zero on walls. The extra production
$PRODUCTION$ enters the $k$ and $\omega$ equations before SST's limiters."""
_LATEX_GUARDS = {"divide": "$x/0 = 0$", "logarithm": r"$\log 0 = 0$", "power": "$0^b = 0$ for $b < 0$"}
_LATEX_NAMES = {"nut": r"\nu_t", "nu": r"\nu", "omega": r"\omega", "Rey": "Re_y", "Rnu": r"R_\nu", "Rw": r"R_\omega"}


def formula(closure: Closure, form: str) -> str:
    """The simplified coefficients, under the conventions and the definitions that they use.

    In code each is a function, `lambda_n` or `mu_n`, of the features in it, with constants in full precision.
    """
    form = choose("format", form, FORMATS)
    coefficients = {name: _simplified(expr) for name, expr in _coefficients(closure).items()}
    return _latex(closure, coefficients) if form == "latex" else _code(closure, coefficients, LANGUAGES[form])


def conventions(closure: Closure) -> str:
    """The model in plain text, with the definitions of the tensors and features in `closure`."""
    text = _CONVENTIONS.format(production="2 k (sum_n mu_n T_n - a):A" if closure.production else "-2 k a:A")
    return (text + "".join(f"\n    {name} = {DEFINITIONS[name]}" for name in _used(closure))).rstrip()


def _coefficients(closure: Closure) -> dict[str, Expr]:
    tables = (("lambda", closure.anisotropy), ("mu", closure.production))
    return {f"{symbol}_{tensor[1:]}": expr for symbol, table in tables for tensor, expr in table.items()}


def _used(closure: Closure) -> list[str]:
    used = {*closure.anisotropy, *closure.production}.union(*map(variables, _coefficients(closure).values()))
    used = used.union(*(variables(RATIOS[name]) for name in used & set(RATIOS)))
    return [name for name in DEFINITIONS if name in used]


def _simplified(expr: Expr) -> Expr:
    short = simplify(folded(expr))
    return folded(expr if any(isinstance(node, float) and abs(node) > HUGE for node in walk(short)) else short)


def _operators(exprs: Iterable[Expr]) -> set[str]:
    return {node[0] for expr in exprs for node in walk(expr) if isinstance(node, tuple)}


def _code(closure: Closure, coefficients: dict[str, Expr], language: Language) -> str:
    header = f"{conventions(closure)}\n\nEach function is finite for any features up to {LARGEST_FEATURE:g} in size."
    bodies = {name: guarded(expr) for name, expr in coefficients.items()}
    needed = _operators(bodies.values())
    functions = [text for name, text in language.guards.items() if name in needed]
    functions += [
        language.function(name, [feature for feature in FEATURES if feature in variables(body)], body)
        for name, body in bodies.items()
    ]
    comment = textwrap.indent(header, language.comment + " ", lambda _: True)
    return re.sub(r" +\n", "\n", f"{comment}\n\n{language.module(functions)}").rstrip() + "\n"


def _latex(closure: Closure, coefficients: dict[str, Expr]) -> str:
    extra = r"2 k (\sum_n \mu_n T_n - a) : A" if closure.production else "-2 k a : A"
    parts = [_LATEX_CONVENTIONS.replace("PRODUCTION", extra)]
    if not coefficients:
        return f"{parts[0]}\nEvery coefficient is zero.\n"
    rows = []
    for name, expr in coefficients.items():
        terms = [_typeset(term) for term in to_sympy(rounded(expr, LATEX_DIGITS)).as_ordered_terms()]
        terms[1:] = [term if term.startswith("-") else f"+ {term}" for term in terms[1:]]
        lines = [" ".join(terms[i : i + 3]) for i in range(0, len(terms), 3)]
        rows.append(rf"\{name.replace('_', '_{')}}} &= " + " \\\\\n&\\quad ".join(lines))
    parts += [f"To {LATEX_DIGITS} digits, the coefficients that are not zero are", _aligned(rows), "where"]
    parts.append(_aligned([f"{_symbol(name)} &= {_latex_definition(name)}" for name in _used(closure)]))
    needed = _operators(map(guarded, coefficients.values()))
    if guards := [text for name, text in _LATEX_GUARDS.items() if name in needed]:
        parts.append(f"By convention {', '.join(guards)}.")
    return "\n".join(parts) + "\n"


def _aligned(rows: list[str]) -> str:
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


def _latex_definition(name: str) -> str:
    if name not in RATIOS:
        return re.sub("dev|tr", r"\\operatorname{\g<0>}", DEFINITIONS[name])
    ratio = to_sympy(RATIOS[name])
    return _typeset(ratio.subs({x: sympy.Symbol(x.name, positive=True) for x in ratio.free_symbols}))


def _typeset(form: sympy.Expr) -> str:
    form = form.xreplace({x: sympy.Float(x, LATEX_DIGITS) for x in form.atoms(sympy.Float)})
    return sympy.latex(form, symbol_names={x: _symbol(x.name) for x in form.free_symbols})


def _symbol(name: str) -> str:
    return _LATEX_NAMES.get(name, f"{name[0]}_{{{name[1:]}}}" if name[1:] else name)
