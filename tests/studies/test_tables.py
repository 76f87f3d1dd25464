import csv
import io

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from cbsnet.studies.tables import Column, Table

COLUMNS = [Column("Model"), Column("mIoU", decimals=1), Column("mIoU", paper=True)]
TABLE = Table("Scores", COLUMNS, [["ours", [1.0, 2.0, 6.0], 78.52], ["other", [4.0], None]], ["Synthetic."])


def printed(table, width=80):
    console = Console(file=io.StringIO(), width=width, soft_wrap=True)
    table.print(console)
    return console.file.getvalue()


def written(table, folder):
    table.write(folder)
    return {kind: (folder / f"table.{kind}").read_text(encoding="utf-8") for kind in ("md", "csv", "tex")}


def test_every_form_has_mean_spread_notes_and_marks_the_paper(tmp_path):
    files = written(TABLE, tmp_path)
    assert "3.0 ± 2.6" in printed(TABLE)  # the root of (4 + 1 + 9) / 2
    assert "| ours  | 3.0 ± 2.6 | 78.52        |\n| other | 4.0       | –            |" in files["md"]
    assert r"ours & 3.0 $\pm$ 2.6 & 78.52 \\" in files["tex"]
    assert [row[:-1] for row in csv.reader(files["csv"].splitlines())] == [
        ["Model", "mIoU", "mIoU SD", "mIoU (paper)"],
        ["ours", "3.0", "2.645751", "78.52"],
        ["other", "4.0", "", ""],
    ]
    for text in (printed(TABLE), *files.values()):
        assert "Synthetic." in text
        assert "the paper's figures" in text


def test_a_narrow_terminal_cuts_no_figure_short():
    wide = Table(
        "Wide", [Column(f"Score {n}") for n in range(12)], [[[10.0 + n, 12.0 + n] for n in range(12)]]
    )
    assert all(f"{11 + n}.00 ± 1.41" in printed(wide, width=40) for n in range(12))


def test_users_text_stays_text(tmp_path):
    name = "=1+1 | [red]<b>_a_b 5% \\x\n\x1b[2J 裂缝"
    table = Table(name, [Column(name)], [[name]], [name])
    files = written(table, tmp_path)
    assert "\x1b" not in printed(table) + "".join(files.values())
    assert printed(table).count("[red]<b>") == 4
    assert files["md"].count(r"=1+1 \| \[red\]\<b\>\_a_b 5% \\x \\x1b\[2J 裂缝") == 4
    assert files["tex"].count(r"{[}red]\textless{}b\textgreater{}\_a\_b 5\% \textbackslash{}x") == 4
    assert all(row[0].startswith("'=1+1") for row in csv.reader(files["csv"].splitlines()))


@pytest.mark.parametrize("label", ["+ ECA", "- ECA", "# 3", "1. CNN", "2) CNN", "---", "0.001", "> 5 px"])
def test_a_note_that_starts_with_a_label_keeps_it(label, tmp_path):
    markdown = written(Table("T", [Column("Model")], [["a"]], [f"{label} failed"]), tmp_path)["md"]
    assert f"<li>{label.replace('>', '&gt;')} failed</li>" in MarkdownIt().render(markdown)


def test_a_column_of_the_papers_figures_keeps_their_decimals(tmp_path):
    columns = [Column(name, paper=True) for name in "abc"]
    latex = written(Table("T", columns, [[89.10, 60.0, 76.9], [84.76, 100.0, 80.0]]), tmp_path)["tex"]
    assert "89.10 & 60 & 76.9 \\\\\n84.76 & 100 & 80.0 \\\\" in latex


def test_latex_joins_no_signs_and_says_when_pdflatex_will_not_do(tmp_path):
    plain = written(Table("Brücke ± σ", [Column("pier---2 ''a!`")], [[None]]), tmp_path)["tex"]
    assert "pier-{}-{}-2 '{}'a!{}`" in plain
    assert "XeLaTeX" not in plain
    assert "% Needs XeLaTeX" in written(Table("桥", [Column("a")], [[1.0]]), tmp_path)["tex"]
