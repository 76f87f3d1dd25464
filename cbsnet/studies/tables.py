"""A table of results, for the terminal and as Markdown, CSV and LaTeX."""

import csv
import io
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from cbsnet.files import write_text
from cbsnet.text import printable, spreadsheet_text

Cell = str | float | list[float] | None  # a list holds repeats of one figure, such as one for each seed

_GAP = 2  # between columns in a terminal
_BLOCK_MARK = re.compile(r"^(\d*)((?<=\d)[.)](?= )|^[-+#])")  # a note would become a list or a heading
_LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "σ": r"$\sigma$",
}
# After a row's \\, LaTeX would read a bare [ or * as an argument.
_LATEX = str.maketrans(
    _LATEX_WORDS | {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"{{{sign}}}" for sign in "[*"}
)
_LIGATURE = re.compile(r"([-',`])(?=\1)|[!?](?=`)")  # pier--2 would get a dash
_BEYOND_PDFLATEX = re.compile("[^\x00-\u017f–—]")


@dataclass(frozen=True)
class Column:
    name: str
    decimals: int = 2
    paper: bool = False  # its figures are the paper's: marked so, and shown with the decimals that they have

    @property
    def heading(self) -> str:
        return f"{self.name} (paper)" if self.paper else self.name

    def fitted_to(self, cells: Sequence[Cell]) -> "Column":
        """Beside 84.76, the paper's 89.10 keeps its last 0."""
        if not self.paper:
            return self
        places = (len(f"{cell:f}".rstrip("0").partition(".")[2]) for cell in cells if isinstance(cell, float))
        return replace(self, decimals=max(places, default=0))

    def text(self, cell: Cell) -> str:
        if isinstance(cell, str):
            return cell
        mean, spread = _mean_and_spread(cell)
        if mean is None:
            return "–"
        return " ± ".join(f"{number:.{self.decimals}f}" for number in (mean, spread) if number is not None)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    def print(self, console: Console) -> None:
        """A table that is too wide goes on below itself. Only headings wrap, so no figure is cut short."""
        columns, holds_text = list(zip(*self._texts(), strict=True)), self._holds_text()
        widths = [max(map(cell_len, [*heading.split(), *cells])) for heading, *cells in columns]
        console.print(Text(f"\n{_one_line(self.title)}", style="bold"))
        for shown in self._pieces(widths, console.width):
            width = sum(widths[n] + _GAP for n in shown) - _GAP
            grid = Grid(
                box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, _GAP - 1), pad_edge=False, width=width
            )
            for n in shown:
                grid.add_column(
                    Text(columns[n][0]), justify="left" if holds_text[n] else "right", width=widths[n]
                )
            for row in zip(*(columns[n][1:] for n in shown), strict=True):
                grid.add_row(*map(Text, row))
            console.print(grid, "", crop=False)
        for note in self._all_notes():
            console.print(Text(note))

    def _pieces(self, widths: Sequence[int], room: int) -> list[list[int]]:
        """The columns of each piece. Those of text that lead the table are in them all."""
        leading = list(takewhile(self._holds_text().__getitem__, range(len(widths))))
        room -= sum(widths[n] + _GAP for n in leading) - _GAP
        rest, pieces = range(len(leading), len(widths)), list[list[int]]()
        fits = sum(widths[n] + _GAP for n in rest) <= room
        for _, kind in groupby(rest, lambda n: fits or self.columns[n].paper):
            pieces.append([])
            for n in kind:
                if pieces[-1] and sum(widths[each] + _GAP for each in (*pieces[-1], n)) > room:
                    pieces.append([])
                pieces[-1].append(n)
        return [leading + piece for piece in pieces] or [leading]

    def write(self, folder: Path, name: str = "table") -> None:
        for suffix, text in (("md", self._markdown()), ("csv", self._csv()), ("tex", self._latex())):
            write_text(folder / f"{name}.{suffix}", text)

    def _markdown(self) -> str:
        headings, *rows = ([_markdown_text(text) for text in row] for row in self._texts())
        widths = [max(3, *map(len, column)) for column in zip(headings, *rows, strict=True)]
        rule = [
            "-" * (width - 1) + ("-" if is_text else ":")
            for width, is_text in zip(widths, self._holds_text(), strict=True)
        ]
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in (headings, rule, *rows)]
        notes = ["- " + _BLOCK_MARK.sub(r"\1\\\2", _markdown_text(note)) for note in self._all_notes()]
        title = f"**{_markdown_text(_one_line(self.title))}**"
        return "\n".join([title, "", *lines, "", *notes]).rstrip() + "\n"

    def _csv(self) -> str:
        """A spread has a column of its own. The last column has the title and notes, in the first row."""
        columns: list[list[object]] = []
        for column, *cells in zip(self.columns, *self.rows, strict=True):
            pairs = [(cell, None) if isinstance(cell, str) else _mean_and_spread(cell) for cell in cells]
            columns.append([column.heading, *(mean for mean, _ in pairs)])
            if any(spread is not None for _, spread in pairs):
                columns.append([f"{column.heading} SD", *(spread for _, spread in pairs)])
        notes = " ".join([f"{self.title}.", *self._all_notes()])
        columns.append(["Notes", *(None if number else notes for number in range(len(self.rows)))])
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            map(_csv_cell, row) for row in zip(*columns, strict=True)
        )
        return text.getvalue()

    def _latex(self) -> str:
        headings, *rows = (" & ".join(map(_latex_text, row)) + r" \\" for row in self._texts())
        alignment = "".join("l" if is_text else "r" for is_text in self._holds_text())
        lines = [
            r"% Needs \usepackage{booktabs, adjustbox}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex_text(_one_line(self.title))}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{adjustbox}",
            rf"\par\smallskip\raggedright\footnotesize {_latex_text(' '.join(self._all_notes()))}",
            r"\end{table}",
        ]
        if beyond := _BEYOND_PDFLATEX.search("".join(lines)):
            lines.insert(1, f"% Needs XeLaTeX or LuaLaTeX, and a font that has {beyond[0]}")
        return "\n".join(lines) + "\n"

    def _texts(self) -> list[list[str]]:
        """The headings, and then each row."""
        columns = [column.fitted_to(cells) for column, *cells in zip(self.columns, *self.rows, strict=True)]
        rows = ([column.text(cell) for column, cell in zip(columns, row, strict=True)] for row in self.rows)
        return [list(map(_one_line, row)) for row in ([column.heading for column in self.columns], *rows)]

    def _holds_text(self) -> list[bool]:
        return [any(isinstance(row[n], str) for row in self.rows) for n in range(len(self.columns))]

    def _all_notes(self) -> list[str]:
        notes = list(self.notes)
        if any(isinstance(cell, list) and len(cell) > 1 for row in self.rows for cell in row):
            notes.append("Figures with ± are the mean and the sample standard deviation.")
        if any(column.paper for column in self.columns):
            notes.append("Columns marked (paper) are the paper's figures, from its own data and hardware.")
        return list(map(_one_line, notes))


def _mean_and_spread(cell: float | list[float] | None) -> tuple[float | None, float | None]:
    if not isinstance(cell, list):
        return cell, None
    return statistics.fmean(cell) if cell else None, statistics.stdev(cell) if len(cell) > 1 else None


def _one_line(text: str) -> str:
    """Without the control codes that would steer a terminal or break a row."""
    return printable(" ".join(text.split()))


def _markdown_text(text: str) -> str:
    """An underscore within a word means nothing to Markdown, so cbsnet_dice stays easy to read."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\g<0>{}", text.translate(_LATEX))


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return spreadsheet_text(_one_line(cell))
    return round(cell, 6) if isinstance(cell, float) else cell
