"""A worked example written as Markdown or as a LaTeX document."""

import unicodedata

from neuronet.debugging.stepping import Debugger
from neuronet.debugging.stepping.explaining.explanation import Explanation, check_digits, escape_markdown
from neuronet.errors import choose
from visualize.steps.example import Block, Heading, Table, blocks

PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath}
\setlength{\parindent}{0pt}
\setlength{\parskip}{5pt}
% One row of an equation: the left side, the sign, and a right side that may break across lines.
\newcommand{\row}[3]{\makebox[2.2cm][r]{$\displaystyle #1$}\makebox[0.7cm]{$#2$}%
  \parbox[t]{\dimexpr\linewidth-2.9cm}{\raggedright\lineskip=3pt$\displaystyle #3$}\par}
\begin{document}"""
SECTIONS = {1: r"{{\Large\bfseries {}\par}}\medskip", 2: r"\subsection*{{{}}}", 3: r"\subsubsection*{{{}}}"}
LATEX_CHARACTERS = {
    **{character: f"\\{character}" for character in "&%#_{}"},
    **{character: f"${character}$" for character in "<>|"},
    **{"$": r"$\$$", "\\": r"$\backslash$", "^": r"\^{}", "~": r"$\sim$", '"': "''", "`": "'", "[": "{[}", "*": "{*}"},
    **{"−": "$-$", "·": r"$\cdot$", "×": r"$\times$", "²": "$^2$", "³": "$^3$", "∞": r"$\infty$", "…": r"\dots{}"},
    **{"δ": r"$\delta$", "η": r"$\eta$", "π": r"$\pi$", "µ": r"$\mu$", "μ": r"$\mu$", "°": r"$^\circ$"},
    **{letter: letter for letter in "äöüÄÖÜßáéíóúàèìòùâêîôûçñåøæÉÅØÆ"},
}


def worked_example(debugger: Debugger, *, format: str = "markdown", digits: int = 6) -> str:
    """The next training step, from the first neuron to the new weights, as "markdown" or "latex"."""
    is_latex = choose("format", format, ("markdown", "latex")) == "latex"
    parts = [*map(_latex if is_latex else _markdown, blocks(debugger, check_digits(digits)))]
    return "\n\n".join([PREAMBLE, *parts, r"\end{document}"] if is_latex else parts) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {escape_markdown(text)}"
        case Table([header, *rows]):
            rule = ["---", *["--:"] * (len(header) - 1)]
            return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        case Explanation():
            return block.markdown()
    return escape_markdown(str(block))


def _latex(block: Block) -> str:
    match block:
        case Heading(level, text):
            return SECTIONS[level].format(escape_latex(text))
        case Table(rows):
            header, *body = (" & ".join(map(escape_latex, row)) + r" \\" for row in rows)
            start = rf"\nopagebreak\hspace*{{1cm}}\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
            return "\n".join([start, header, r"\hline", *body, r"\end{tabular}"])
        case Explanation():
            lines = [rf"\row{{{left}}}{{{sign}}}{{{right}}}" for left, sign, right in block.rows(latex=True)]
            return "\n".join(lines + [rf"{{\small {escape_latex(note)}\par}}" for note in block.notes] + [r"\filbreak"])
    return escape_latex(str(block))


def escape_latex(text: str) -> str:
    """A letter that pdflatex has no font for loses its accent, or else becomes a question mark."""

    def written(character: str) -> str:
        plain = character if character in LATEX_CHARACTERS else unicodedata.normalize("NFKD", character)[0]
        return LATEX_CHARACTERS.get(plain) or (plain if plain.isascii() and plain.isprintable() else "?")

    return "".join(map(written, " ".join(text.split())))
