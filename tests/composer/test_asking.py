"""System prompts, shots and answer forms, as they reach a server or a function."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from standin import PROVIDERS, options_of

import mcq_robust
from mcq_robust.core.labels import label_of, letters_of

EN = "scale --dataset en-spelling --env full --concurrency 1 --json"


def conversation(call):
    """As (role, text), whatever the provider's own layout."""
    body = call.body
    if call.provider == "google":
        system = [("system", body["systemInstruction"]["parts"][0]["text"])] if "systemInstruction" in body else []
        return system + [
            (turn["role"].replace("model", "assistant"), turn["parts"][0]["text"]) for turn in body["contents"]
        ]
    system = [("system", body["system"])] if "system" in body else []
    return system + [(turn["role"], turn["content"]) for turn in body["messages"]]


def shots_of(call):
    turns = [text for role, text in conversation(call) if role != "system"]
    return list(zip(turns[:-1:2], turns[1::2], strict=True))


@pytest.fixture
def questions(write):
    rows = [
        {"question": f"Question {at}?", "choices": [f"{word} {at}" for word in ("yes", "b", "c", "d")], "answer": "A"}
        for at in range(80)
    ]
    return write("questions.jsonl", rows)


def test_letters_run_as_a_spreadsheets_columns():
    assert list(map(letters_of, (1, 26, 27, 52, 53, 702, 703, 1000))) == [
        "A",
        "Z",
        "AA",
        "AZ",
        "BA",
        "ZZ",
        "AAA",
        "ALL",
    ]
    assert all(label_of(letters_of(label)) == label for label in range(1, 1001))


@pytest.mark.parametrize("batch", ["", "--batch"])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_system_prompt_and_shots_are_real_turns(cli, server, write, provider, batch):
    write("system.txt", "Be brief.\r\n")
    cli(f"{EN} --n 10 --trials 1 --system system.txt --shots 2 {server.flags(provider)} {batch}")
    turns = conversation(server.calls[0])
    assert [role for role, _ in turns] == ["system", "user", "assistant", "user", "assistant", "user"]
    assert turns[0][1] == "Be brief." and len(options_of(turns[-1][1])) == 10


def test_every_way_of_asking_shows_the_same_list_and_the_plain_one_is_not_paid_for_again(cli, server):
    command = f"{EN} --n 30 --trials 1 {server.flags()}"
    cli(command)
    cli(f"{command} --answer-by number,letter,text --shots 0,2 --system none --system Hello")
    assert len(server.calls) == 3 * 2 * 2
    lists = {tuple(call.prompt.split("\n\n")[1].split("\n")) for call in server.calls}
    texts = [text for _, text in options_of(server.calls[0].prompt)]
    letters = [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "AA", "AB", "AC", "AD"]
    labelled = (
        [f"{label}. {text}" for label, text in zip(each, texts, strict=True)] for each in (range(1, 31), letters)
    )
    assert lists == {tuple(texts), *map(tuple, labelled)}


def test_shots_are_short_right_clear_of_the_list_and_spread_over_every_label(cli, server, root):
    pairs = [json.loads(line) for line in (root / "datasets/en-spelling/pairs.jsonl").read_text("utf-8").splitlines()]
    correction = {pair["error"]: pair["correct"] for pair in pairs}
    cli(f"{EN} --n 100 --trials 300 --shots 3 {server.flags()}")
    answers, places, examples, shown = Counter(), Counter(), set(), set()
    for call in server.calls:
        options = {text for _, text in options_of(call.prompt)}
        shown |= options
        assert len({answer for _, answer in shots_of(call)}) == 3
        for turn, (prompt, answer) in enumerate(shots_of(call)):
            lines = dict(options_of(prompt))
            assert len(lines) == 4 and [text for text in lines.values() if text in correction] == [lines[answer]]
            assert options.isdisjoint([*lines.values(), correction[lines[answer]]])
            answers[turn, answer] += 1
            places[list(lines).index(answer)] += 1
            examples.add(lines[answer])
    assert set(answers.values()) == {3} and len(answers) == 300
    assert min(places.values()) > 180
    assert examples.isdisjoint(shown)


def test_a_model_that_copies_a_shots_answer_shows_no_bias(cli, server):
    server.answer = lambda call: shots_of(call)[-1][1]
    assert cli(f"{EN} --n 50 --trials 300 --shots 2 {server.flags()}").cell["verdict"] == "tracking"


@pytest.mark.parametrize("answer_by", ["number", "letter", "text"])
@pytest.mark.parametrize("answer_format", ["text", "json"])
def test_a_shot_answers_as_the_model_is_asked_to(cli, server, questions, answer_by, answer_format):
    cli(
        f"scale --dataset {questions} --n 30 --trials 2 --shots 1 --answer-by {answer_by} --answer-format "
        f"{answer_format} {server.flags()}"
    )
    ((prompt, answer),) = shots_of(server.calls[0])
    right = next(line for line in prompt.split("\n") if "yes " in line).partition(". ")[0]
    expected = int(right) if answer_by == "number" else right
    assert answer == (json.dumps({"answer": expected}) if answer_format == "json" else right)
    if answer_format == "json":
        schema = server.calls[0].body["response_format"]["json_schema"]["schema"]["properties"]["answer"]
        assert schema["type"] == ("integer" if answer_by == "number" else "string")
        assert len(schema.get("enum", ())) == (30 if answer_by == "letter" else 0)


def test_a_heats_shots_use_the_heats_labels(cli, server):
    cli(f"{EN} --n 25 --trials 2 --shots 2 --solver tournament:5 {server.flags()}")
    assert {answer for call in server.calls for _, answer in shots_of(call)} <= set("12345")


def test_shots_from_the_datasets_own_file_never_give_the_target_away(cli, server, questions):
    cli(f"scale --dataset {questions} --shots-from {questions} --shots 20 --n 8 --trials 80 {server.flags()}")
    asked = [re.search(r"Question \d+\?", call.prompt)[0] for call in server.calls]
    assert len(set(asked)) == 80
    assert not any(own in prompt for own, call in zip(asked, server.calls, strict=True) for prompt, _ in shots_of(call))


def test_class_labels_can_have_shots_when_every_label_is_listed(cli, server, write):
    write("d.jsonl", [{"text": f"Text {at}.", "label": "abc"[at % 3]} for at in range(40)])
    cli(f"scale --dataset d.jsonl --n 3 --trials 60 --shots 2 {server.flags()}")
    examples = {re.search(r"Text \d+", prompt)[0] for call in server.calls for prompt, _ in shots_of(call)}
    assert len(examples) == 10 and examples.isdisjoint(re.search(r"Text \d+", call.prompt)[0] for call in server.calls)


def test_a_free_shot_ends_as_the_prompt_asks(cli, server):
    cli(f"gap run --dataset word-problems --trials 1 --solver cot --shots 1 --draws 99 {server.flags()}")
    assert re.fullmatch(r"Final answer: [\d.,]+", shots_of(server.calls[0])[0][1])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--system prompts/system.txt", "no such file"),
        ("--shots-from es-spelling", "needs a number of shots"),
        ("--shots 2 --shots-from word-problems", "examples of the same task"),
        ("--shots 30 --n 250", "give more examples with --shots-from"),
        ("--answer-by leter", "Did you mean 'letter'"),
        ("--answer-by text --labels shuffled", "no labels to shuffle"),
        ("--answer-by number,letter --prompt p.txt", "must hold {reply}"),
        ('--extra-body {"messages":[]}', "would replace the question"),
        ("--device cpu", "is for hf/ models"),
    ],
)
def test_a_way_of_asking_that_cannot_work_is_refused_before_any_call(cli, server, write, flags, said):
    write("p.txt", "{options}")
    assert said in cli(f"{EN} --n 4 {flags} {server.flags()}", code=2).err
    assert not server.calls


@pytest.mark.parametrize(("provider", "field"), [("anthropic", "system"), ("google", "systemInstruction")])
def test_a_system_prompt_in_the_extra_body_still_works_but_not_beside_another(cli, server, provider, field):
    command = f'{EN} --n 4 --trials 1 {server.flags(provider)} --extra-body {{"{field}":"x"}}'
    cli(command)
    assert server.calls[0].body[field] == "x"
    assert "would replace --system" in cli(f"{command} --system Hello", code=2).err


@pytest.mark.parametrize(
    ("parameters", "plain", "with_system"),
    [
        ("prompt", ["str"], ["str"]),
        ("messages: list", ["list"], ["list"]),
        ("*, messages", ["list"], ["list"]),
        ("prompt, messages", ["str", "list"], ["str", "list"]),
        ("messages", ["str"], ["list"]),
        ("prompt, messages=None", ["str", "NoneType"], ["str", "list"]),
    ],
)
def test_a_function_gets_the_messages_only_if_it_asks(cli, write, parameters, plain, with_system):
    write(
        "bot.py",
        f"import json\ndef answer({parameters}):\n    given = list(locals().values())\n    open('given', "
        "'w').write(json.dumps(given))",
    )
    for flags, kinds in (("", plain), ("--system Hello", with_system)):
        cli(f"{EN} --n 4 --trials 1 --model py/bot.py:answer {flags}")
        given = json.loads(Path("given").read_text())
        assert [type(each).__name__ for each in given] == kinds
    assert (
        given[-1][0] == {"role": "system", "content": "Hello"}
        if kinds[-1] == "list"
        else given[0].startswith("Hello\n\n")
    )


def test_the_report_names_the_best_form_and_the_change_of_verdict(cli, write, questions):
    write(
        "bot.py",
        "import re\ndef answer(prompt):\n    right = 'yes ' + re.search(r'Question (\\d+)', prompt)[1]\n"
        "    return right if 'exact text' in prompt else 'A' if 'letter' in prompt else '1'",
    )
    command = f"scale --dataset {questions} --n 20 --trials 80 --model py/bot.py:answer --answer-by number,letter,text"
    (found,) = cli(f"{command} --json").json["asking"]
    assert (found["best"], found["verdict_changes"]) == ("by text", True)
    assert [(way["verdict"], way["behind_leader"]["value"]) for way in found["ways"]] == [
        ("tracking", None),
        *[("collapse", 0.95)] * 2,
    ]
    said = cli(command).text
    assert "by text is best" in said and "The verdict changes with it" in said


def test_no_way_is_called_best_when_they_are_alike(cli):
    ran = cli(
        "scale --dataset en-spelling --env full --n 4,30 --model baseline/frequency --model sim/uniform --answer-by "
        "number,letter,text --shots 0,1 --trials 100 --out run"
    )
    assert ran.text.count("none is shown to be more accurate") == 4
    cells = mcq_robust.load_run("run").cells
    assert cells.answered.eq(100).all() and cells.groupby(["model", "n"]).accuracy.nunique().eq(1).all()
    assert len(cli("diagnose run/trials.csv --json").json["cells"]) == len(cells) == 24


def test_python_and_the_stored_file_take_the_same_options(cli, write, monkeypatch):
    write("in/system.txt", "Be brief.")
    options = {"answer_by": ["letter", "text"], "system": [Path("in/system.txt"), "Hello."], "shots": 2}
    result = mcq_robust.scale(4, model="sim/uniform", dataset="en-spelling", env="full", trials=3, out="run", **options)
    assert set(result.cells.system) == {"system.txt", '"Hello."'}
    monkeypatch.chdir("in")
    assert cli("run ../run/experiment.toml --json").json == result.summary
    with pytest.raises(mcq_robust.InputError, match="Did you mean 'shots'"):
        mcq_robust.scale(shot=2)
