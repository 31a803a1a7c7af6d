import shutil
import subprocess
from pathlib import Path

import pytest

from mcq_robust.reports.document import Table
from mcq_robust.reports.latex import latex_table

MODEL = "openai/meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8_WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_compiles_and_fits_an_article_page(cli, write):
    cli("scale --dataset 한국어=en-spelling --dataset es-spelling --n 4,10,20,50,100 --trials 10 --by kind --out run")
    rows = [[MODEL, '맞춤법 & 数学 ę $x_1$ \\ "[*]" 100%', *["0.95 [0.92, 0.97]"] * 12]] * 40
    write("run/tables/hard.tex", latex_table(Table("", "", ["Model", "Subject", *["Accuracy [95%]"] * 12], rows, 2)))
    body = "\n\n".join(rf"\input{{{path.as_posix()}}}" for path in sorted(Path("run/tables").glob("*.tex")))
    write("a.tex", rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "a.tex"], capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout, done.stdout[-3000:]


def test_a_table_that_fits_stays_whole_and_hangul_has_a_second_form():
    rows = [["한글", "openai/some-model", *["0.95 (1=)"] * 4]]
    text = latex_table(Table("", "", ["Data", "Model", "N=4", "N=10", "N=50", "N=100"], rows, 2))
    assert text.count("toprule") == 1
    assert r"\mcqscript{한글}{hangeul}" in text
