"""Tables for LaTeX that fit on a page. Text stays text: no name can become a command."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from frisch.base.steps import OnStep, Step, ignore_step
from frisch.results.tables import Column, Table, is_word

PREAMBLE = "% Needs \\usepackage{booktabs,longtable}. Names in a script other than Latin or Greek need XeLaTeX.\n"
_SMALL = r"\footnotesize\setlength{\tabcolsep}{4pt}"
# In characters of the article class, at the size that is set here: the width of a line, and the space around a column.
_LINE_WIDTH = 78
_PADDING = 1.8
_MIN_PROSE_WIDTH = 22
_SHORT_LABEL = 9
_MAX_FLOAT_ROWS = 40
_MAX_FLOATS = 8
_ROWS_PER_STEP = 5000
_SIGNS = {"∞": r"\infty", "−": "-", "≤": r"\le", "≥": r"\ge", "≈": r"\approx", "≠": r"\ne", "′": "'", "√": r"\surd"}
_ESCAPES = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {sign: f"${command}$" for sign, command in _SIGNS.items()}
)
# LaTeX has no command for the Greek letters that look like Latin ones.
_LOOK_ALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_SPELLINGS = {"epsilon": "varepsilon", "final sigma": "varsigma"}


def latex(table: Table, on_step: OnStep = ignore_step) -> str:
    """A table as LaTeX, rounded as on screen.

    A wide table is cut into parts, each with the rows' names. A long one runs over pages.
    """
    first, *rest = (_LatexColumn.of(column, Step(stage=f"Writing {table.title}"), on_step) for column in table.columns)
    parts = [[first, *part] for part in _page_wide_parts(rest, _LINE_WIDTH - first.min_width)]
    captions = [f"{table.title}. {table.caption}".strip(), *[f"{table.title}, continued."] * (len(parts) - 1)]
    made = [
        _table_text(part, caption, len(parts) <= _MAX_FLOATS) for part, caption in zip(parts, captions, strict=True)
    ]
    return "\\addtocounter{table}{-1}\n".join(made)


def escaped(text: str) -> str:
    return re.sub(r"-(?=-)|[^A-Za-z0-9 .,()-]", lambda found: _character(found[0]), text)


def _character(character: str) -> str:
    if character == "-":
        return "-{}"
    if character in _ESCAPES or character in _LOOK_ALIKES:
        return _ESCAPES.get(character) or _LOOK_ALIKES[character]
    if character.isspace() or unicodedata.category(character).startswith("C"):
        return " " if character.isspace() else ""
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER ((?:FINAL )?\w+)", unicodedata.name(character, "")):
        name = greek[2].lower().replace("lamda", "lambda")
        command = name.capitalize() if greek[1] == "CAPITAL" else _SPELLINGS.get(name, name)
        return f"$\\{command}$"
    if raised := re.fullmatch(r"<(sub|super)> (\w+)", unicodedata.decomposition(character)):
        return f"\\text{raised[1]}script{{{escaped(chr(int(raised[2], 16)))}}}"
    return character


@dataclass(frozen=True)
class _LatexColumn:
    """A column as LaTeX. `full_width` breaks no line, and `min_width` wraps the text. Both count the padding."""

    label: str
    cells: list[str]
    is_text: bool
    full_width: float
    min_width: float

    @classmethod
    def of(cls, column: Column, step: Step, on_step: OnStep) -> "_LatexColumn":
        cells = []
        longest = 0
        is_prose = False
        for row, value in enumerate(column.values):
            if row % _ROWS_PER_STEP == 0:
                on_step(step)
            text = column.text(row)
            is_text = is_word(value)
            cells.append(escaped(text if is_text else text.replace("-", "−")))
            longest = max(longest, len(text))
            is_prose = is_prose or (is_text and len(text) > _MIN_PROSE_WIDTH)
        word = len(column.label) if len(column.label) <= _SHORT_LABEL else max(map(len, column.label.split(" ")))
        full_width = _PADDING + max(word, longest)
        min_width = _PADDING + max(word, _MIN_PROSE_WIDTH) if is_prose else full_width
        return cls(column.label, cells, column.is_text or is_prose, full_width, min_width)


def _page_wide_parts(columns: Sequence[_LatexColumn], room: float) -> Iterator[list[_LatexColumn]]:
    part: list[_LatexColumn] = []
    for column in columns:
        if part and sum(each.min_width for each in part) + column.min_width > room:
            yield part
            part = []
        part.append(column)
    yield part


def _table_text(columns: Sequence[_LatexColumn], caption: str, may_float: bool) -> str:
    spare = _LINE_WIDTH - sum(each.min_width for each in columns)
    wanted = sum(each.full_width - each.min_width for each in columns)
    share = min(max(spare, 0) / wanted, 1) if wanted else 1
    widths = [each.min_width + share * (each.full_width - each.min_width) - _PADDING for each in columns]
    heading = []
    alignment = ""
    for column, width in zip(columns, widths, strict=True):
        side = "l" if column.is_text else "r"
        alignment += (
            f"p{{{0.92 * width / _LINE_WIDTH:.3f}\\linewidth}}"
            if share < 1 and column.min_width < column.full_width
            else side
        )
        lines = [escaped(line) for line in textwrap.wrap(column.label, max(round(width), 1))]
        stacked = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
        heading.append(stacked if len(lines) > 1 else "".join(lines))
    head = [r"\toprule", _line(heading), r"\midrule"]
    body = [_line(row) for row in zip(*(column.cells for column in columns), strict=True)]
    title = rf"\caption{{{escaped(caption)}}}"
    if may_float and share == 1 and len(body) <= _MAX_FLOAT_ROWS:
        opening = [
            r"\begin{table}[htbp]",
            r"\centering",
            title + r"\smallskip",
            _SMALL,
            rf"\begin{{tabular}}{{{alignment}}}",
            *head,
        ]
        return "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}", "\\end{table}\n"])
    opening = [rf"\begin{{longtable}}{{{alignment}}}", title + r" \\", *head, r"\endfirsthead", *head, r"\endhead"]
    return "\n".join(["{" + _SMALL, *opening, *body, r"\bottomrule", "\\end{longtable}}\n"])


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
