"""A closure typeset in HTML, which unlike MathML breaks a long formula into lines."""

import re

from tensors.closure import Closure
from tensors.expression import Expr, show, variables
from tensors.features import RATIOS

_TRACES = {"I1": "ss", "I2": "ww", "I3": "sss", "I4": "wws", "I5": "wwss"}
_TENSORS = {"T1": "s", "T2": "sw \u2212 ws", "T3": "dev(ss)", "T4": "dev(ww)"}
_MARKUP = (
    (r"(?<=\d)e([-+])0*(\d+)", r"&times;10^\1\2"),
    (r"\^\+?(-?[\d.]+)", r"<sup>\1</sup>"),
    (r"\b([IRT])(\d+|[a-z]+)\b", r"<i>\1</i><sub>\2</sub>"),
    (r"\b(k|d)\b", r"<i>\1</i>"),
    (r"\bnut\b", "<i>&nu;</i><sub>t</sub>"),
    (r"(?<!&)\b(nu|omega)\b(?!</sub>)", r"<i>&\1;</i>"),
    (r"\*(?=\d|\(?-)", "&middot;"),
    (r"\*", "&#8239;"),
    ("-", "&minus;"),
    ("sqrt", "&radic;"),
)


def typeset(expr: Expr) -> str:
    """With constants to four digits. An expression holds only known names, so there is nothing to escape."""
    text = show(_powers(expr), 4).replace("+ -", "- ")
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    return text


def _powers(expr: Expr) -> Expr:
    if not isinstance(expr, tuple):
        return expr
    return ("^", _powers(expr[1]), 2.0) if expr[0] == "sqr" else (expr[0], *map(_powers, expr[1:]))


def formula(closure: Closure) -> str:
    """The model, the coefficients, and the definitions of what they use."""
    lines = [
        "<b>&tau;</b> = &frac23; <i>k</i> <b>I</b> &minus; 2 <i>&nu;</i><sub>t</sub> <b>S</b> + "
        "2 <i>k</i> &sum; <i>&lambda;<sub>n</sub> T<sub>n</sub></i>"
    ]
    if closure.production:
        lines.append("extra production = 2 <i>k</i> &sum; <i>&mu;<sub>n</sub> T<sub>n</sub></i> : <b>A</b>")
    for symbol, table in (("lambda", closure.anisotropy), ("mu", closure.production)):
        lines += [f"<i>&{symbol};</i><sub>{name[1:]}</sub> = {typeset(expr)}" for name, expr in table.items()]
    terms = [*closure.anisotropy.items(), *closure.production.items()]
    meanings = _TENSORS | {name: f"tr({product})" for name, product in _TRACES.items()}
    meanings |= {name: typeset(expr) for name, expr in RATIOS.items()}
    used = {name for tensor, expr in terms for name in (tensor, *variables(expr))}
    where = "".join(f"{typeset(name)}&nbsp;=&nbsp;{text}; " for name, text in meanings.items() if name in used)
    return "".join(f'<p class="formula">{line}</p>' for line in lines) + (
        f"<p>Here {where}s = S/&omega; and w = W/&omega;, where S and W are the symmetric and skew parts of "
        "A<sub>ij</sub> = &part;U<sub>i</sub>/&part;x<sub>j</sub>. The wall distance is <i>d</i>, the basis is "
        "Pope's (1975), and constants are shown to four digits.</p>"
    )
