"""The terminal gives the answer in few lines, and with --verbose everything, legibly."""

import json
import math
import re
from pathlib import Path

import pytest
from planted_reports import cell, findings_of

from mcq_robust.commands.sections import build_report
from mcq_robust.reports import terminal
from mcq_robust.reports.document import Card, NextStep, Report, Section, Table
from mcq_robust.reports.overview import accuracy_by_n
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.terminal_screen import Screen
from mcq_robust.reports.terminal_tables import print_table


def rows_taken(ran):
    """Counts the progress once, since a slow machine prints it several times."""
    lines = (ran.out + ran.err).splitlines()
    repeats = max(0, sum(line.endswith(" left") for line in lines) - 1)
    return sum(max(1, math.ceil(len(line) / 80)) for line in lines) - repeats


def brief(report, screen=None):
    screen = screen or Screen()
    terminal.print_brief(screen, report, legend="", overview=None, most_lines=33)
    return screen.render(in_colour=False)


def table_text(table):
    screen = Screen()
    print_table(screen, table)
    return screen.render(in_colour=False)


def test_the_default_run_takes_at_most_40_lines_and_verbose_adds_every_table(cli):
    ran = cli("scale --n 4,10,50,100 --out run")
    assert rows_taken(ran) <= 40
    assert ran.out.startswith("Does the model read the whole list of options?")
    assert ran.out.index("! baseline/proofread") < ran.out.index("✗ sim/collapse (simulated): Prefix collapse")
    assert "\n    mcq-robust cure --model sim/collapse --n 100\n" in ran.out
    assert "Accuracy: 95% at N=4, 21% at N=100" in ran.out
    assert "mcq-robust glossary" in ran.out.splitlines()[-1]
    assert "RStd" not in ran.out
    cells = json.loads(Path("run/summary.json").read_text(encoding="utf-8"))["cells"]
    in_full = [entry for entry in cells if (entry["model"], entry["env"]) == ("sim/collapse", "full")]
    assert [percent(entry["accuracy"]["value"]) for entry in in_full] == ["95%", "67%", "31%", "21%"]

    whole = cli("report run --verbose").out
    assert "RStd" in whole and "Output tokens" in whole
    never_wrapped = ("Sig", "Command", "    mcq-robust ")
    assert [line for line in whole.splitlines() if len(line) > 80 and not line.startswith(never_wrapped)] == []


def test_accuracy_at_every_n_is_shown_where_there_is_room(cli):
    ran = cli("scale --model sim/collapse --dataset en-spelling --env full --n 4,10,20 --trials 40")
    assert re.search(r"sim/collapse \(simulated\) +\d+% +\d+% +\d+%", ran.out)


def test_three_models_on_three_datasets_take_about_as_many(cli):
    models = "--model sim/collapse --model sim/uniform --model baseline/longest"
    datasets = "--dataset en-spelling --dataset es-spelling --dataset ko-spelling"
    ran = cli(f"scale {models} {datasets} --env full --n 4,50 --trials 60")
    assert rows_taken(ran) <= 42
    assert len(re.findall(r"(?m)^[✗!?✓] (sim|baseline)/", ran.out)) == 3


def test_ten_models_all_get_a_verdict_and_the_worst_a_whole_card():
    cells = [cell(n, 0.7, model=f"fair-{number}") for number in range(9) for n in (4, 100)]
    report = build_report(findings_of(*cells, cell(4, 0.9, model="bad"), cell(100, 0.2, 0.6, model="bad")))
    text = brief(report)
    assert len(text.splitlines()) <= 33
    assert text.count(": No bias found") == 9
    assert text.index("✗ bad: Prefix collapse") < text.index("falls back") < text.index("fair-0")


def test_a_long_command_stays_on_one_line_and_markup_stays_text():
    command = "mcq-robust scale " + "--model sim/uniform " * 8
    card = Card("[bold]m\x1b", "bad", "Verdict", "Summary.", next_steps=[NextStep("Try this.", command.strip())])
    text = brief(Report("Why?", [], [Section(cards=[card])]))
    assert f"    {command.strip()}" in text.splitlines()
    assert "[bold]m" in text and "\x1b" not in text


def test_only_later_cards_that_are_not_good_are_mentioned():
    later = [Card("a", "good", "All is well", ""), Card("b", "warning", "Something is off", "")]
    text = brief(Report("Why?", [], [Section(cards=[Card("a", "good", "Fine", "")]), Section(cards=later)]))
    assert "! b: Something is off" in text and "All is well" not in text


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_marks_and_rules_suit_a_console_without_utf8(encoding):
    table = Table("t", "Title", ["A", "B"], [["x", "≈1"]])
    screen = Screen(encoding=encoding)
    print_table(screen, table)
    text = brief(Report("Why?", [], [Section(cards=[Card("m", "bad", "Verdict", "")])]), screen)
    assert text.isascii() and "x m: Verdict" in text and "~1" in text


@pytest.mark.parametrize("name_length", [10, 45, 75])
def test_a_wide_table_keeps_every_name_and_number_whole(name_length):
    names = [letter * name_length for letter in "xy"]
    rows = [["data", name, *(f"{row}{column}.5 [1.0, 99.0]" for column in range(9))] for row, name in enumerate(names)]
    text = table_text(Table("t", "Title", ["Data", "Model", *(f"N={n}" for n in range(9))], rows, text_columns=2))
    assert max(map(len, text.splitlines())) <= 80
    assert [value for row in rows for value in row if value not in text] == []


def test_the_small_table_says_where_requests_were_left_out():
    findings = findings_of(cell(4, 0.9), cell(100, 0.4, silent=0.5, status="too_long"))
    table = accuracy_by_n(findings, build_report(findings))
    # Both N are on the half of the items that fitted, of which 40 in 50 are right at each.
    assert table.rows == [["m", "80%", "80%*"]]
    assert "turned down" in table.note
