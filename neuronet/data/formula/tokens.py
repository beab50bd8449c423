"""Cut a typed formula into numbers, names and signs."""

import difflib
import math
import re
import unicodedata
from typing import NamedTuple

from neuronet.data.formula.tree import CONSTANTS, FUNCTIONS, FUNCTIONS_OF_TWO
from neuronet.errors import DataError, shown

RAISED, LEVEL = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ˣ", "0123456789-+x"

_SPELLINGS = {
    **{name: name for name in [*FUNCTIONS, *FUNCTIONS_OF_TWO, *CONSTANTS, "pow"]},
    **{name.replace("arc", "a"): name for name in FUNCTIONS if name.startswith("arc")},
    **{"pi": "π", "tau": "τ", "sine": "sin", "cosine": "cos", "tangent": "tan", "cosec": "csc"},
    **{"sgn": "sign", "heaviside": "step", "logistic": "sigmoid", "fabs": "abs", "loge": "ln"},
    **{"power": "pow", "maximum": "max", "minimum": "min"},
}
_SIGNS = {
    **{sign: sign for sign in "+-*/^%()[]{}|,<>≤≥"},
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys(["×", "·", "⋅", "∙", "∗", "•", ".*"], "*"),
    **dict.fromkeys(["÷", "∕", "⁄", "./"], "/"),
    **{"**": "^", ".^": "^", "ˆ": "^", "<=": "≤", ">=": "≥", "√": "sqrt", "∛": "cbrt"},
}
_TOKEN = re.compile(
    r"""(?P<skip>   \s+ | (?:numpy|np|math)\. )
      | (?P<number> (?:[0-9]+\.?[0-9]*|\.[0-9]+) (?:e[-+−]?[0-9]+)? )
      | (?P<share>  [¼-¾⅐-⅞] )
      | (?P<raised> [⁰¹²³⁴-⁹⁻⁺ˣ]+ )
      | (?P<base>   log (?:_?[0-9]+(?![0-9.e]|[a-z])|[₀-₉]+) )
      | (?P<word>   [a-zα-ω]+ )
      | (?P<sign>   \*\* | <= | >= | \.[*/^] | . )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class Token(NamedTuple):
    """`kind` is a sign, a name, "number", "base" (of a logarithm) or "end"; `at` is its place."""

    kind: str
    at: int
    number: float = 0.0


def mistake(text: str, at: int, problem: str) -> DataError:
    """An error that shows the formula with a mark under the place."""
    start = max(0, at - 40)
    excerpt = "".join(letter if letter.isprintable() else " " for letter in text[start : at + 30])
    return DataError(
        f"Cannot read the formula at character {at + 1}: {problem}\n    {excerpt}\n    {' ' * (at - start)}^"
    )


def tokenize(text: str, start: int, end: int, variable: str) -> list[Token]:
    """The tokens of text[start:end], in which `variable` stands for x."""
    tokens = []
    for match in _TOKEN.finditer(text, start, end):
        piece, at = match.group().lower(), match.start()
        match match.lastgroup:
            case "number":
                tokens.append(_number(text, at, piece.replace("−", "-")))
            case "share":
                tokens.append(Token("number", at, unicodedata.numeric(piece)))
            case "raised":
                exponent = piece.translate(str.maketrans(RAISED, LEVEL))
                inside = [_raised(text, at, part) for part in re.findall(r"[0-9]+|.", exponent)]
                tokens += [Token("^", at), Token("(", at), *inside, Token(")", at)]
            case "base":
                digits = unicodedata.normalize("NFKC", piece[3:].lstrip("_"))
                tokens.append(_number(text, at, digits)._replace(kind="base"))
            case "word":
                if piece.endswith("log") and text[match.end() : match.end() + 1].isdigit():
                    raise mistake(text, at, "this could be a base or a factor. Write log2(x) or log(2x).")
                tokens += _names(text, at, piece, variable)
            case "sign":
                tokens.append(_sign(text, at, piece))
    return [*tokens, Token("end", end)]


def _number(text: str, at: int, digits: str) -> Token:
    if not math.isfinite(float(digits)):
        raise mistake(text, at, "this number is too large. The largest is about 1e308.")
    return Token("number", at, float(digits))


def _raised(text: str, at: int, part: str) -> Token:
    return _number(text, at, part) if part.isdigit() else Token(part, at)


def _sign(text: str, at: int, sign: str) -> Token:
    if sign not in _SIGNS:
        raise mistake(text, at, f"{shown(sign)} has no meaning here. Write something like y = 2x^2 + sin(x).")
    return Token(_SIGNS[sign], at)


def _names(text: str, at: int, word: str, variable: str) -> list[Token]:
    """Split letters that were typed without spaces, such as "xsinx", longest name first."""
    spellings = _SPELLINGS | {variable: "x"}
    names = re.findall("|".join(sorted(spellings, key=len, reverse=True)), word)
    if "".join(names) == word:
        return [Token(spellings[name], at + len("".join(names[:i]))) for i, name in enumerate(names)]
    close = difflib.get_close_matches(word[:30], _SPELLINGS, n=1)
    if len(word) == 1:
        advice = f"The only variable is {variable}; put numbers in place of other letters."
    elif close:
        advice = f"Did you mean {close[0]}?"
    else:
        advice = f"Use {variable}, pi, e and the functions {', '.join([*FUNCTIONS, *FUNCTIONS_OF_TWO])}."
    raise mistake(text, at, f"{shown(word)} is unknown. {advice}")
