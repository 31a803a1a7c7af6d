"""The card that opens the report of a tools run."""

import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from pinned.commands import HERE
from planted_outcomes import planted_cell
from planted_reports import section_of_run, unexplained_terms

from mcq_robust.diagnostics.tools import report
from mcq_robust.diagnostics.tools.findings import TOOLS, analyse_tool_cells
from mcq_robust.reports.wording import Names
from mcq_robust.results.cells import diagnose_cells
from mcq_robust.results.findings import Findings

DATASET = SimpleNamespace(
    tools=True,
    texts=[f"tool{number}" for number in range(1, 65)],
    items=[SimpleNamespace(question=f"query {number}") for number in range(100)],
)
RUN = "scale --tools inputs/tools.json --dataset inputs/tool-queries.jsonl --lang en --env full --out run"
BOTS = """
import re

def wanted(prompt):
    return "tool_" + re.findall(r"T(\\d\\d)", prompt)[-1]

def eager(prompt, tools):
    names = [tool["function"]["name"] for tool in tools]
    if len(names) > 4:
        return min(names)
    return wanted(prompt) if wanted(prompt) in names else None

def silent(prompt, tools):
    return "I would rather talk."

def right(prompt, tools):
    return wanted(prompt)
"""


def section_of(*cells, **fields):
    findings = Findings("scale", "", cells=diagnose_cells(cells), **fields)
    findings.add(TOOLS, analyse_tool_cells(cells, {"d": DATASET}, {}, 0.05))
    section = report.section(findings, Names(findings))
    assert unexplained_terms(section) == []
    return section


@pytest.mark.parametrize(
    ("right_by_n", "verdict", "summary"),
    [
        ({4: 100, 16: 100}, "Success holds with more tools", "You can offer 16 tools, the most that were tested."),
        (
            {4: 100, 16: 100, 64: 60},
            "Success falls with more tools",
            "Offer at most 16 tools (no number between 16 and 64 was tested). Its success rate is 100% with 4 tools, "
            "and falls to 60% with 64.",
        ),
        ({4: 100, 16: 96}, "More tools may lower success", "With 16 tools, it is not yet known whether it falls by"),
        ({4: 100, 16: 96, 64: 60}, "Success falls with more tools", "60% with 64. With 16 tools, it is not yet"),
        ({4: 25, 16: 25}, "May be guessing the tool", "No number of tools can be recommended."),
        ({16: 100}, "Only one number of tools tested", "100% with 16 tools"),
    ],
)
def test_the_card_says_how_many_tools_to_offer(right_by_n, verdict, summary):
    (card,) = section_of(*(planted_cell(right, n=n) for n, right in right_by_n.items())).cards
    assert card.verdict == verdict
    assert summary in card.summary
    assert card.next_steps


def test_the_card_gives_the_rate_on_which_its_change_rests():
    (card,) = section_of(planted_cell(100, n=4), planted_cell(70, n=16), planted_cell(60, n=64)).cards
    assert card.facts[0].value == "100% with 4 tools; 70% with 16 tools; 60% with 64 tools"
    assert card.facts[1].value == "-30.0 points"


def test_a_low_success_rate_that_holds_is_pointed_out():
    (card,) = section_of(planted_cell(60, n=4), planted_cell(60, n=16)).cards
    assert card.doubts == ["It fails 40% of the trials even with 4 tools. This advice only avoids a further fall."]


def test_the_card_quotes_the_condition_that_allows_the_fewest_tools():
    cells = [planted_cell(n=n, solver="cot") for n in (4, 16)] + [planted_cell(n=4), planted_cell(60, n=16)]
    (card,) = section_of(*cells).cards
    assert (card.title, card.verdict) == ("m: direct", "Success falls with more tools")
    assert "up to 16 tools (cot)" in card.doubts[0]


def test_a_run_that_a_sequential_test_stopped_gets_no_verdict():
    section = section_of(planted_cell(n=4), planted_cell(60, n=16), has_stopped_early=True)
    assert not section.cards
    assert "Verdict" not in section.tables[0].columns


@pytest.mark.parametrize(
    ("bot", "flags", "advice"),
    [
        (
            "eager",
            "--n 4,12 --trials 48 --absent 0.25",
            ["--absent 0.25", "--system", "--out run-rewritten", "compare", "--n auto"],
        ),
        ("silent", "--n 4 --trials 8", ["--dry-run", "--answer-by number"]),
        ("right", "--n 4,12 --trials 8", ["--trials"]),
        ("right", "--n 12 --trials 8", ["--n 4,12"]),
        ("right", "--n 4,12 --trials 24 --margin 0.2", ["--absent 0.2"]),
    ],
)
def test_every_advised_command_is_accepted(cli, write, bot, flags, advice):
    shutil.copytree(HERE / "inputs", "inputs")
    write("bots.py", BOTS)
    cli(f"{RUN} {flags} --model py/bots.py:{bot}", code=None)
    section = section_of_run("run", "tools")
    assert unexplained_terms(section) == []
    for step, words in zip(section.cards[0].next_steps, advice, strict=True):
        assert words in step.command
        if words != "compare":
            cli("", *shlex.split(step.command)[1:], "--dry-run")


def test_false_picks_among_other_options_get_a_section_but_not_the_headline(cli, write):
    shutil.copytree(HERE / "inputs", "inputs")
    write("bot.py", "def answer(prompt):\n    return '1'")
    cli("scale --dataset inputs/quiz.jsonl --lang en --n 4 --trials 16 --absent 0.5 --model py/bot.py:answer --out run")
    section = section_of_run("run", "absent")
    assert (section.cards, section.tone, unexplained_terms(section)) == ([], "warning", [])
    assert "it still picks one in 100%" in section.sentences[0]
    cli("", *shlex.split(section.next_steps[0].command)[1:], "--dry-run")


@pytest.mark.parametrize(("bot", "has_table"), [("right", False), ("silent", True)])
def test_a_cure_has_a_table_of_unusual_replies_only_if_there_were_some(cli, write, bot, has_table):
    shutil.copytree(HERE / "inputs", "inputs")
    write("bots.py", BOTS)
    cure = RUN.replace("scale", "cure")
    cli(f"{cure} --n 4 --trials 4 --answer-by tool --solver instruct --model py/bots.py:{bot}", code=None)
    section = section_of_run("run", "tool-calls")
    assert [table.is_main for table in section.tables if table.name == "calls"] == ([True] if has_table else [])
    assert bool(section.sentences) != has_table


def test_a_baseline_is_not_advised_to_try_a_system_prompt_whatever_its_label(cli, write):
    model = '[[models]]\nname = "baseline/bm25"\nlabel = "search"\n'
    grid = '[[grids]]\ndataset = "assistant-tools"\nenv = ["full"]\nn = [4]\ntrials = 120\nabsent = 0.2\n'
    cli("run --out run", write("study.toml", model + grid))
    steps = section_of_run("run", "tools").cards[0].next_steps
    assert any("follows no instructions" in step.purpose for step in steps)
    assert not any("--system" in step.command for step in steps)


def test_a_fall_in_accuracy_that_other_failures_offset_limits_the_tools():
    few = planted_cell(400, "error", trials=400, n=4)
    few.trials.loc[:59, ["status", "chosen"]] = "error", 0
    many = planted_cell(400, trials=400, n=32)
    many.trials.loc[60:119, ["status", "chosen", "right"]] = "refused", 0, 0.0
    (card,) = section_of(few, many).cards
    assert card.verdict == "One kind of failure rises with more tools"
    assert card.summary.startswith("Offer at most 4 tools")
    assert "in 0% of the trials with 4 tools, and in 18% with 32" in card.summary  # 60 of the 340 that both replied to


FAULTY_BOTS = """
import re

def call(prompt, city="Oslo"):
    return {"name": "tool_" + re.findall(r"T(\\d\\d)", prompt)[-1], "arguments": {"city": city}}

def worse_arguments(prompt, tools):
    return call(prompt, 5 if len(tools) > 8 else "Oslo")

def bad_arguments(prompt, tools):
    return call(prompt, 5)

def never_declines(prompt, tools):
    return call(prompt)

def calls_two(prompt, tools):
    return [call(prompt), {"name": tools[0]["function"]["name"], "arguments": {}}]
"""


@pytest.fixture
def card_of(cli, write):
    """Runs one of FAULTY_BOTS on 12 tools that take a city, and returns its card and the terminal's text."""
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    write("t.jsonl", [{"name": f"tool_{n:02}", "description": "Does it.", "parameters": schema} for n in range(12)])
    write("q.jsonl", [{"query": f"Job {n} for T{n % 12:02}", "tool": f"tool_{n % 12:02}"} for n in range(72)])
    write("bots.py", FAULTY_BOTS)

    def run(bot, flags):
        ran = cli(
            f"scale --tools t.jsonl --dataset q.jsonl --lang en --trials 72 --model py/bots.py:{bot} --out run {flags}"
        )
        return section_of_run("run", "tools").cards[0], ran.text

    return run


@pytest.mark.parametrize("counts", ["4,8,12", "auto"])
def test_arguments_that_break_in_long_lists_limit_the_tools(card_of, counts):
    card, text = card_of("worse_arguments", f"--n {counts}")
    assert card.verdict == "One kind of failure rises with more tools"
    assert card.summary.startswith("Offer at most 8 tools")
    assert "do not fit the schema in 0% of the trials with 4 tools, and in 100% with" in card.summary
    assert not any(" cure " in step.command for step in card.next_steps)
    assert "by_tool.csv" in text


@pytest.mark.parametrize(
    ("bot", "flags", "doubt"),
    [
        ("bad_arguments", "", "With 8 tools, the arguments fit the tool's schema in only 0% of its calls."),
        ("never_declines", "--absent 0.1", "With 8 tools, it still picks a tool in 100% of the trials in which none"),
        ("calls_two", "", "With 8 tools, 72 of its replies made several tool calls."),
    ],
)
def test_a_fault_that_the_verdict_does_not_show_gets_no_green_card(card_of, bot, flags, doubt):
    card, _ = card_of(bot, f"--n 4,8 {flags}")
    assert (card.verdict, card.tone) == ("Success holds with more tools", "warning")
    assert card.doubts[0].startswith(doubt)


def test_a_model_without_such_a_fault_gets_a_green_card(card_of):
    card, _ = card_of("worse_arguments", "--n 4,8")
    assert (card.tone, card.doubts) == ("good", [])


def test_a_cure_that_leaves_false_picks_advises_a_run_that_can_show_them(cli, card_of):
    data = "--tools t.jsonl --dataset q.jsonl --lang en --n 8 --absent 0.3 --trials 36 --margin 0.1"
    cli(f"cure {data} --answer-by tool --solver instruct --model py/bots.py:never_declines --out run")
    (step,) = section_of_run("run", "cure").cards[0].next_steps
    assert "--absent 0.3" in step.command and "--rematch" not in step.command


SLOW_FALL = """
import re

def falls(prompt, tools):
    job, tool = map(int, re.findall(r"Job (\\d+) for T(\\d+)", prompt)[-1])
    wanted = f"tool_{tool:02}"
    misses = job % 4 if len(tools) > 30 else len(tools) > 6 and job % 20 == 0
    return next(t["function"]["name"] for t in tools if (t["function"]["name"] == wanted) != bool(misses))

def fails(prompt, tools):
    assert len(tools) <= 30
    return falls(prompt, tools)
"""


@pytest.fixture
def search_among_40_tools(cli, write):
    """Runs `--n auto` with one of the bots of SLOW_FALL, and returns its card."""
    write("t.jsonl", [{"name": f"tool_{n:02}", "description": "Does it."} for n in range(40)])
    write("q.jsonl", [{"query": f"Job {n} for T{n % 40:02}", "tool": f"tool_{n % 40:02}"} for n in range(120)])
    write("bots.py", SLOW_FALL)

    def run(bot):
        data = "--tools t.jsonl --dataset q.jsonl --lang en"
        cli(f"scale {data} --trials 108 --n auto --model py/bots.py:{bot} --out run")
        return section_of_run("run", "tools").cards[0]

    return run


def test_a_fall_that_only_the_first_pilot_shows_is_reported_with_a_cure_for_all_tools(search_among_40_tools):
    card = search_among_40_tools("falls")
    assert card.verdict == "Success falls with more tools"
    assert card.summary.startswith("Offer at most 6 tools.") and "with 40." in card.summary
    (fact,) = [fact for fact in card.facts if fact.label == "Success rate with 40 tools"]
    assert "18 pilot trials" in fact.reference and "[" in fact.value
    assert fact.reference.endswith("they showed a fall of more than 5 points")
    assert " cure " in card.next_steps[0].command and card.next_steps[0].command.endswith("--n 40")
    methods = Path("run/report-methods.md").read_text(encoding="utf-8")
    assert "by bisection" in methods and "It doubled N" not in methods
    assert "one-sided 95% bound" in methods and "A result with 40 tools that is in no table" in methods


@pytest.mark.parametrize(
    ("right_by_n", "opening"),
    [
        ({4: 100, 16: 93}, "These trials do not decide whether more than 4 tools are safe"),
        ({4: 100, 8: 100, 16: 93}, "You can offer 8 tools, and these trials do not decide whether more are safe"),
    ],
)
def test_an_open_question_gives_no_order_and_one_kind_of_failure_hides_nothing(right_by_n, opening):
    (card,) = section_of(*(planted_cell(right, trials=100, n=n) for n, right in right_by_n.items())).cards
    assert card.verdict == "More tools may lower success"
    assert card.summary.startswith(opening)
    assert not any("hide" in doubt for doubt in card.doubts)


def test_a_pilot_that_only_lost_arguments_is_not_said_to_lower_the_success_rate(cli, write):
    schema = {"type": "object", "properties": {"x": {"type": "string"}}, "required": ["x"]}
    write("t.jsonl", [{"name": f"tool_{n}", "description": "Does it.", "parameters": schema} for n in range(40)])
    write("q.jsonl", [{"query": f"Job {n} for tool_{n % 40}", "tool": f"tool_{n % 40}"} for n in range(120)])
    call = '{"name": re.findall(r"for (tool_\\d+)", prompt)[-1], "arguments": {} if len(tools) > 30 else {"x": "a"}}'
    write("bots.py", f"import re\ndef answer(prompt, tools):\n    return {call}")
    cli("scale --tools t.jsonl --dataset q.jsonl --lang en --trials 108 --n auto --model py/bots.py:answer --out run")
    (fact,) = [fact for fact in section_of_run("run", "tools").cards[0].facts if "pilot" in fact.reference]
    assert fact.value.startswith("100%") and "a fall" not in fact.reference
    assert "the arguments do not fit the schema in 0% of the trials with 4 tools, and in 100% with 40" in fact.reference


def test_a_pilot_whose_requests_failed_says_so(search_among_40_tools):
    card = search_among_40_tools("fails")
    assert "With 40 tools, 100% of the requests were too long or ended in an error" in card.doubts[0]
