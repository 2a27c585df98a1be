"""Tables for a paper, with booktabs' rules."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from trivet.contract.text import printable
from trivet.reports.exhibits.model import Line, Table
from trivet.reports.exhibits.seals import sealed

_SPELT = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # A line that began with one of these would be taken for an argument of the line break before it.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}
_GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
"""As in the model π0. pdfLaTeX has these only in mathematics."""
_SPELT |= {
    letter: f"$\\{name.title() if letter.isupper() else name.lower()}$"
    for letter in _GREEK
    for name in unicodedata.name(letter).split()[-1:]
} | {"λ": r"$\lambda$", "Λ": r"$\Lambda$"}
_MOST_LINES_IN_FOOTNOTE_SIZE = 40


def latex_tables(tables: Sequence[Table], notes: Sequence[str]) -> bytes:
    """For `\\input`. The notes stand under the first table."""
    floats = [_float(table, notes if number == 0 else ()) for number, table in enumerate(tables)]
    return sealed("% Needs \\usepackage{booktabs}.\n" + "\n".join(floats), "% {}")


def as_latex(text: str) -> str:
    # The compatibility form turns subscripts and the like, which pdfLaTeX lacks, into plain characters.
    line = unicodedata.normalize("NFKC", printable(" ".join(text.split())))
    spelt = "".join(_SPELT.get(character, character) for character in line)
    spelt = re.sub(r"(?<![\w)-])-(?=\d)", "$-$", spelt)
    return re.sub(r"-(?=-)", "-{}", spelt)  # Two hyphens would become a dash.


def _float(table: Table, notes: Sequence[str]) -> str:
    body = [
        f"\\midrule\n{_line(line)}" if line.starts_group and number else _line(line)
        for number, line in enumerate(table.lines)
    ]
    parts = [
        r"\begin{table}[tbp]",
        r"\centering",
        r"\setlength{\belowcaptionskip}{4pt}",
        f"\\caption{{{as_latex(table.caption)}}}",
        r"\footnotesize" if len(table.lines) <= _MOST_LINES_IN_FOOTNOTE_SIZE else r"\scriptsize",
        r"\setlength{\tabcolsep}{4pt}",
        f"\\begin{{tabular}}{{l{'r' * (len(table.heads) - 1)}}}",
        r"\toprule",
        _line(Line(table.heads)),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        *([f"\\par\\smallskip\\parbox{{\\linewidth}}{{\\scriptsize {as_latex(' '.join(notes))}}}"] if notes else []),
        r"\end{table}",
    ]
    return "\n".join(parts) + "\n"


def _line(line: Line) -> str:
    cells = map(as_latex, line.cells)
    return " & ".join(f"\\textbf{{{cell}}}" if line.is_strong and cell else cell for cell in cells) + r" \\"
