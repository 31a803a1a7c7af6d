import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcq_robust
from mcq_robust.core.condition import Condition
from mcq_robust.diagnostics.ranking.findings import opposite_leads_between, rankings
from mcq_robust.results.cell_trials import CellKey, CellTrials


def cell(model, n, right, dataset="d"):
    trials = pd.DataFrame({"trial": range(len(right)), "gold": 1, "chosen": 1, "status": "answered"})
    trials = trials.assign(item=trials.trial.astype(str), right=np.asarray(right, dtype=float))
    return CellTrials(CellKey(model, dataset, "direct", Condition(n=n)), trials, len(right))


def share(value, size=200):
    return np.arange(size) < value * size


def ranks(ranking, n):
    return {each.model: (each.rank, each.tied_with) for each in ranking.standings if each.n == n}


def test_ties_are_ties_and_a_reversal_is_told_from_a_gap_that_opens():
    planted = {"a": (0.9, 0.3), "b": (0.7, 0.6), "c": (0.705, 0.3)}
    (ranking,) = rankings(
        [cell(m, n, share(v)) for m, own in planted.items() for n, v in zip((4, 100), own, strict=True)]
    )
    assert ranks(ranking, 4) == {"a": (1, []), "c": (2, ["b"]), "b": (2, ["c"])}
    assert ranks(ranking, 100) == {"b": (1, []), "a": (2, ["c"]), "c": (2, ["a"])}
    shifts = {(each.kind, each.ahead, each.behind) for each in ranking.shifts}
    assert shifts == {("reversed", "b", "a"), ("separated", "b", "c"), ("closed", "a", "c")}
    assert ranking.order_changes


@pytest.mark.parametrize(
    ("first_model", "expected"),
    [
        ((0.6, 0.9, 0.3), [("a", "b", 20)]),
        ((0.9, 0.3, 0.9), [("b", "a", 20)]),
        ((0.9, 0.9, 0.3), []),
        ((0.6, 0.6, 0.3), []),
        ((0.6, 0.9, 0.6), []),
    ],
)
def test_a_lead_between_the_ends_is_named_only_if_the_ends_suggest_the_opposite(first_model, expected):
    cells = [cell("a", n, share(value)) for n, value in zip((4, 20, 100), first_model, strict=True)]
    (ranking,) = rankings([*cells, *(cell("b", n, share(0.6)) for n in (4, 20, 100))])
    assert opposite_leads_between(ranking) == expected


def test_the_mean_weighs_datasets_alike_whatever_their_size():
    cells = [cell("a", 4, share(0.9, 1000), "big"), cell("a", 4, share(0.1, 100), "small")]
    cells += [
        cell("b", 4, share(0.8, 1000), "big"),
        cell("b", 4, share(0.6, 100), "small"),
        cell("c", 4, share(1), "big"),
    ]
    mean = rankings(cells)[0]
    assert {each.model: each.accuracy.value for each in mean.standings} == pytest.approx({"a": 0.5, "b": 0.7})
    assert (mean.duels[0].winner, mean.duels[0].lead.value) == ("b", pytest.approx(0.2))


def test_equal_models_are_seldom_told_apart():
    rng, apart = np.random.default_rng(0), 0
    for _ in range(30):
        found = rankings([cell(model, 4, rng.random(60) < 0.6, name) for model in "abc" for name in "xy"])
        apart += any(duel.winner for duel in found[0].duels)
    assert apart <= 4


@pytest.fixture
def quiz(write):
    def rows(lang):
        return [
            {"question": f"q{at}", "choices": [f"{lang}-{at}-{each}" for each in "abcd"], "answer": "A", "lang": lang}
            | {"subject": "odd" if at % 2 else "even", "status": "new" if at < 10 else ""}
            for at in range(60)
        ]

    write("en/test.jsonl", rows("en"))
    write("de/test.jsonl", rows("de"))
    return "--dataset en/test.jsonl --dataset de/test.jsonl"


def knowing(knows):
    def answer(prompt):
        at, options = int(re.search(r"q(\d+)", prompt)[1]), re.findall(r"(?m)^(\d+)\. (.*)", prompt)
        return next(label for label, text in options if text.endswith(f"-{at}-a") == knows(at, len(options), prompt))

    return answer


@pytest.mark.usefixtures("cli")
def test_the_report_ranks_the_models_and_says_that_the_order_changes(quiz, page_text):
    sprinter, stayer = knowing(lambda at, n, _: n == 4), knowing(lambda at, n, _: at % 2 == 0)
    sprinter.__name__, stayer.__name__ = "sprinter", "stayer"
    data = {"English": "en/test.jsonl", "German": pd.read_json("de/test.jsonl", lines=True)}
    result = mcq_robust.scale([4, 50], model=[sprinter, stayer], dataset=data, trials=60, out="run")
    page = page_text("run")
    assert "With 50 options (mean of 2 datasets, full environment), py/stayer is the most accurate, at 50%" in page
    assert "The order changes between 4 and 50 options: py/stayer overtakes py/sprinter." in page
    assert set(result.ranking.dataset) == {"", "English", "German"}
    own = result.segments.query("model == 'py/stayer' and n == 50")
    assert sorted(own[["by", "name", "trials", "right"]].to_numpy().tolist()) == [
        *(["lang", lang, 60, 30] for lang in ("de", "en")),
        *[["subject", "even", 30, 30]] * 2,
        *[["subject", "odd", 30, 0]] * 2,
    ]
    assert "overtakes" in result._repr_html_()


def test_by_takes_any_column_and_refuses_a_missing_one(cli, quiz, trials):
    ran = cli(f"scale {quiz} --n 4 --trials 30 --model sim/uniform --by status --out run --json")
    assert {(each["dataset"], each["name"]) for each in ran.json["segments"]} == {
        (f"{lang}/test.jsonl", name) for lang in ("en", "de") for name in ("new", "(blank)")
    }
    assert set(trials("run").status) == {"answered"}
    assert set(trials("run").item_status.dropna()) == {"new"}
    assert (
        "not comparable with published scores of de/test.jsonl: the options are shuffled; 30 of 60 items are sampled"
        in ran.text
    )
    assert "--by colour" in cli(f"scale {quiz} --by colour", code=2).err


def test_rank_across_runs_is_the_ranking_of_one_run_and_refuses_what_cannot_pair(cli, quiz):
    design = f"scale {quiz} --n 4,20 --trials 40"
    together = cli(f"{design} --model sim/collapse --model sim/uniform --json").json["ranking"]
    for name in ("collapse", "uniform"):
        cli(f"{design} --model sim/{name} --out {name}")
    assert cli("rank collapse uniform --json").json["ranking"] == together
    assert mcq_robust.rank("collapse", "uniform").summary["ranking"] == together
    cli(f"{design} --model sim/uniform --out again")
    assert {each["model"] for each in cli("rank uniform again --json").json["ranking"][0]["standings"]} == {
        "sim/uniform in uniform",
        "sim/uniform in again",
    }
    cli(f"{design} --model sim/uniform --seed 1 --out seeded")
    assert "seeds 0 and 1" in cli("rank collapse seeded", code=2).err
    assert "nothing to rank" in cli("rank collapse", code=2).err


@pytest.mark.usefixtures("cli")
def test_a_model_whose_calls_often_fail_is_marked_in_the_table():
    rows = [
        {"model": model, "item": at, "n": 4, "gold": at % 4 + 1, "chosen": at % 4 + 1, "status": status}
        for at in range(100)
        for model, status in (("steady", "answered"), ("flaky", "error" if at < 40 else "answered"))
    ]
    mcq_robust.diagnose(pd.DataFrame(rows), out="out")
    assert next(Path("out").rglob("ranking.tex")).read_text(encoding="utf-8").count("no reply") == 1
    assert "100.0 [94.0, 100.0], 40% no reply" in Path("out/tables/ranking.md").read_text(encoding="utf-8")


def test_levels_are_broken_down_as_the_file_names_them():
    rows = [
        {"question": f"Which is {at}?", "choices": [f"w{at}", f"x{at}"], "answer": "A", "level": level}
        for at, level in enumerate(["easy", "hard", "10", "2"] * 3)
    ]
    result = mcq_robust.scale(2, dataset=pd.DataFrame(rows), lang="en", trials=12, model="sim/uniform", by="level")
    assert sorted(result.segments["name"]) == ["10", "2", "easy", "hard"]


def test_a_lead_must_hold_among_all_the_pairs_that_are_tested():
    cells = [cell("a", 4, share(0.73)), *(cell(name, 4, share(0.7)) for name in "bcde")]
    (alone,), (among_ten,) = (rankings(each)[0].duels[:1] for each in (cells[:2], cells))
    assert (alone.winner, among_ten.winner) == ("a", None)
    assert among_ten.holm_p == pytest.approx(10 * alone.holm_p)


@pytest.mark.parametrize("status", ["too_long", "error", "failed"])
def test_the_share_without_a_reply_is_of_all_the_trials(status):
    with_losses = cell("a", 4, share(0.5))
    with_losses.trials.loc[150:, ["status", "chosen"]] = status, 0
    (ranking,) = rankings([with_losses, cell("b", 4, share(0.5))])
    assert {standing.model: standing.without_reply for standing in ranking.standings} == {"a": 50 / 200, "b": 0}
