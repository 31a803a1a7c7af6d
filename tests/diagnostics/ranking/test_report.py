import dataclasses
from pathlib import Path

from planted_reports import cell, unexplained_terms

from mcq_robust.diagnostics.ranking import report
from mcq_robust.diagnostics.ranking.findings import add_rankings
from mcq_robust.reports.exports import markdown_table
from mcq_robust.reports.wording import Names
from mcq_robust.results.cells import diagnose_cells
from mcq_robust.results.findings import Findings


def section_of(*cells, command="rank"):
    simulated = {planted.key.model for planted in cells if planted.simulated}
    findings = Findings(command, "", cells=diagnose_cells(cells), simulated=simulated)
    add_rankings(cells, findings)
    return report.section(findings, Names(findings))


def model(name, accuracy, *, n=4, dataset="d"):
    planted = cell(n, accuracy, trials=100, model=name, dataset=dataset)
    return dataclasses.replace(planted, simulated=name.startswith("sim/"))


def verdicts(section):
    return {card.model: card.verdict for card in section.cards}


def test_the_table_has_intervals_and_the_best_of_each_column_in_bold():
    section = section_of(model("a", 0.9), model("a", 0.3, n=10), model("b", 0.5), model("b", 0.6, n=10))
    table = section.tables[0]
    assert table.columns == ["Model", "N=4", "N=10"]
    assert table.rows[0] == ["b", "50.0 [40.4, 59.6]", "60.0 [50.2, 69.1]"]  # Wilson's intervals for 100 trials
    assert table.bold == {(1, 1), (0, 2)}
    assert "| b | 50.0 [40.4, 59.6] | **60.0 [50.2, 69.1]** |" in markdown_table(table)
    assert verdicts(section) == {"b": "Most accurate", "a": "Less accurate than another"}
    assert section.cards[0].doubts == ["With 4 options (d), a is more accurate than this model."]
    assert section.cards[1].doubts[0].endswith("With 4, this model is more accurate than b.")
    assert unexplained_terms(section) == []


def test_one_model_has_the_table_too():
    (table,) = section_of(model("a", 0.5), command="scale").tables
    assert table.rows == [["a", "50.0 [40.4, 59.6]"]]
    assert not table.bold


def test_a_simulated_model_is_not_ranked_against_real_ones():
    section = section_of(model("sim/x", 1.0), model("a", 0.8), model("b", 0.4))
    assert verdicts(section) == {"a": "Most accurate", "b": "Less accurate than another", "sim/x": "Not ranked"}
    table = section.tables[0]
    assert [row[0] for row in table.rows] == ["a", "b", "sim/x (simulated)"]
    assert table.bold == {(0, 1)}
    assert "sim/x" not in str([section.sentences, section.tables[1:]])


def test_a_tie_says_how_many_trials_could_break_it():
    section = section_of(model("a", 0.72), model("b", 0.7))
    assert set(verdicts(section).values()) == {"Tied for first place"}
    assert "If one model leads by 5 points, about " in section.cards[0].next_steps[0].purpose


def test_every_card_quotes_the_data_that_all_the_models_share():
    ranked = section_of(
        model("a", 0.9, dataset="x"),
        model("b", 0.2, dataset="x"),
        *(model(name, accuracy, dataset="y") for name, accuracy in (("a", 0.3), ("b", 0.6), ("c", 0.9))),
    )
    assert [card.summary[:18] for card in ranked.cards] == ["With 4 options (y)"] * 3
    unranked = section_of(model("a", 0.9, dataset="x"), model("a", 0.5, dataset="y"), model("sim/x", 0.7, dataset="y"))
    assert all(card.summary.endswith("this data: y.") for card in unranked.cards)
    assert [card.facts[0].value[:3] for card in unranked.cards] == ["50%", "70%"]


def test_a_card_on_other_data_warns_against_comparing_it():
    cells = [model(name, 0.5, dataset=dataset) for name, dataset in ("ax", "bx", "cy", "dy")]
    warned = [card.model for card in section_of(*cells).cards if "do not compare" in " ".join(card.doubts)]
    assert warned == ["c", "d"]


def test_three_models_on_three_datasets_give_one_open_table_and_a_few_paragraphs():
    accuracies = {"a": 0.9, "b": 0.6, "c": 0.3}
    cells = [model(name, accuracies[name], dataset=dataset) for name in accuracies for dataset in "xyz"]
    section = section_of(*cells, command="scale")
    assert section.cards == []
    assert len(section.sentences) <= 4
    assert [len(table.rows) for table in section.tables if table.is_main] == [12]


def test_the_position_cards_of_a_ranking_give_commands_on_each_models_own_run(cli):
    cli("scale --dataset en-spelling --env full --n 20 --trials 60 --model sim/prefix --out a --json")
    cli("scale --dataset en-spelling --env full --n 20 --trials 60 --model sim/uniform --out b --json")
    cli("rank a b --out ranked")
    page = Path("ranked/report.html").read_text(encoding="utf-8")
    assert "mcq-robust pad --model sim/prefix --dataset en-spelling --n 20" in page


def test_a_model_that_often_gives_no_reply_is_not_recommended_for_its_accuracy():
    failing = cell(4, 0.7, trials=100, silent=0.3, status="error", model="a")
    warning = "it leaves out the 30% of trials in which a gave no reply"
    leader, _ = section_of(failing, model("b", 0.4)).cards
    assert (leader.verdict, leader.tone) == ("Most accurate", "warning")
    assert warning in leader.next_steps[0].purpose
    tied = section_of(failing, model("b", 1.0)).cards
    assert [warning in card.next_steps[0].purpose for card in tied] == [True, True]
