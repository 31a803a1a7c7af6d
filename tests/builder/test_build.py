import csv
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web

from mcq_robust.builder import conventions, edits, injection
from mcq_robust.builder.checking import Checker

needs_hunspell = pytest.mark.skipif(not shutil.which("hunspell"), reason="needs Hunspell and its dictionaries")
PAIRS = [
    {"error": "We recieve the mail daily.", "correct": "We receive the mail daily."},
    {"error": "She ate a apple today.", "correct": "She ate an apple today."},
    {"error": "The colour is nice.", "correct": "The color is nice."},
    {"error": "Teh dog is freindly.", "correct": "The dog is friendly."},
    {"error": "He is very tall.", "correct": "He is quite tall."},
    {"error": "A wierd bird sang badd.", "correct": "A weird bird sang badd."},
]
OWN = "--checker words,rules --plugin-dir plugins --out built"


def rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def candidates(write):
    bad = "('recieve', 'colour', 'Teh', 'teh', 'wierd', 'badd')"
    write(
        "plugins/words.py",
        f"COVERS = ['spelling']\ndef check(sentences, lang):\n    return [[w for w in {bad} if w in s] for s in "
        "sentences]",
    )
    write(
        "plugins/rules.py",
        f"def check(sentences, lang):\n    return [[w for w in (*{bad}, 'a apple') if w in s] for s in sentences]",
    )
    return write("pairs.jsonl", PAIRS)


def test_each_row_is_kept_with_its_votes_or_dropped_with_its_reason(cli, candidates):
    card = cli(f"dataset build {candidates} {OWN} --json").json
    (kept,) = rows("built/pairs.jsonl")
    assert (kept["kind"], kept["votes"], kept["strict"]) == ("ie-ei", {"words": "flagged", "rules": "flagged"}, True)
    assert {row["error"].split()[1]: row["reason"] for row in rows("built/dropped.jsonl")} == {
        "ate": "fewer than two checkers cover article",
        "colour": "standard variants",
        "dog": "it has more than one edit",
        "is": "not flagged by words, rules",
        "wierd": "words flags 'badd'; rules flags 'badd'",
    }
    assert card["attrition"][-1]["dropped"] == {"malformed": 1, "not clean": 1, "no agreement": 2, "convention": 1}
    assert "Cohen's kappa" in Path("built/README.md").read_text(encoding="utf-8")


def test_a_checker_abstains_under_covered_and_not_under_strict(cli, candidates):
    command = f"dataset build {candidates} {OWN} --json"
    assert cli(f"{command} --checker en-rules").json["pairs"] == 2
    assert cli(f"{command} --checker en-rules --agreement strict", code=2).json["pairs"] == 0
    assert cli(f"{command} --agreement strict").json["pairs"] == 1


def test_verdicts_come_back_through_the_sentence_list(cli, candidates):
    cli(f"dataset build {candidates} --list-sentences daum.csv")
    with open("daum.csv", encoding="utf-8-sig", newline="") as file:
        listed = [row["text"] for row in csv.DictReader(file)]
    with open("daum.csv", "w", encoding="utf-16", newline="") as file:
        filled = [(text, "오류" if "a apple" in text else "" if "recieve" in text else "OK", "") for text in listed]
        csv.writer(file).writerows([("text", "verdict", "wrong"), *filled])
    assert "exists" in cli(f"dataset build {candidates} --list-sentences daum.csv", code=2).err
    assert "daum has no vote on 1 sentence" in cli(f"dataset build {candidates} {OWN} --verdicts daum.csv").err
    assert [row["error"] for row in rows("built/pairs.jsonl")] == ["She ate a apple today."]


def test_stored_readings_alone_carry_no_target(cli, candidates, write):
    verdicts = [{"text": PAIRS[1]["error"], "verdict": "error"}, {"text": PAIRS[1]["correct"], "verdict": "ok"}]
    readings = " ".join(f"--reading {write(f'{name}.jsonl', verdicts)}" for name in "ab")
    cli(f"dataset build {candidates} --checker words --plugin-dir plugins --out built {readings}", code=2)
    assert "only stored readings cover article" in [row["reason"] for row in rows("built/dropped.jsonl")]


def test_a_model_votes_resumably_and_an_unreadable_reply_is_no_vote(cli, candidates, server):
    def proofread(call):
        sentence = call.prompt.split("<sentence>")[1].split("</sentence>")[0]
        words = re.findall("recieve|teh|a apple", sentence)
        return "Nice sentence!" if "We receive the mail" in sentence else f"WRONG: {words[0]}" if words else "OK"

    server.answer = proofread
    command = f"dataset build {candidates} {OWN} {server.flags()}"
    cli(f"{command} --max-calls 9", code=4)
    assert len(server.calls) == 9
    cli(command)
    assert len(server.calls) == 5 + 12
    assert [row["error"] for row in rows("built/pairs.jsonl")] == ["She ate a apple today."]


def test_the_documented_http_plugin_works(cli, candidates, server, root, monkeypatch):
    async def service(request):
        text = (await request.json())["text"]
        matches = [{"offset": match.start(), "length": len(match[0])} for match in re.finditer("recieve|teh", text)]
        return web.json_response({"matches": matches}, status=500 if "apple today" in text else 200)

    server.other_route = service
    monkeypatch.setenv("CHECKER_URL", f"{server.url}/check")
    ran = cli(f"dataset build {candidates} {OWN} --checker web --plugin-dir", root / "examples" / "checkers")
    assert "web has no vote on 2 sentences" in ran.err
    assert rows("built/pairs.jsonl")[0]["votes"]["web"] == "flagged"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("[[s] for s in sentences]", "flagged the clean sentence"),
        ("[[] for s in sentences]", "found no error"),
        ("[]", "gave 0 results"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_broken_checker_may_not_vote(cli, candidates, write, body, said):
    write("plugins/rules.py", f"def check(sentences, lang):\n    return {body}")
    assert said in cli(f"dataset build {candidates} {OWN}", code=2).err


def test_a_missing_checker_gets_an_install_hint(cli, write, monkeypatch):
    monkeypatch.setenv("PATH", "")
    path = write("pairs.jsonl", PAIRS)
    assert (
        "apt install hunspell hunspell-xx"
        in cli(f"dataset build {path} --lang xx --checker hunspell,wordfreq", code=2).err
    )
    assert "hunspell was not used" in cli(f"dataset audit {path} --lang xx").err


def test_a_build_overwrites_nothing_of_the_users(cli, candidates):
    assert "would overwrite" in cli(f"dataset build {candidates} --out .", code=2).err
    assert rows(candidates) == PAIRS


@pytest.mark.parametrize(
    ("kind", "error", "correct"),
    [
        ("dependent-noun", "내일은 갈수 있다.", "내일은 갈 수 있다."),
        ("counter-spacing", "책을 세권 샀다.", "책을 세 권 샀다."),
        ("negation-spacing", "밥을 못먹었다.", "밥을 못 먹었다."),
        ("particle-spacing", "공원 에서 놀았다.", "공원에서 놀았다."),
        ("doe-dwae", "여기서 자면 안 되요.", "여기서 자면 안 돼요."),
        ("an-anh", "비가 오지 안았다.", "비가 오지 않았다."),
        ("ending", "내가 먼저 갈께.", "내가 먼저 갈게."),
        ("waen-wen", "오늘은 웬지 슬프다.", "오늘은 왠지 슬프다."),
        ("copula", "이건 제 거에요.", "이건 제 거예요."),
        ("saisiot", "등교길에 비가 왔다.", "등굣길에 비가 왔다."),
    ],
)
def test_each_korean_rule_flags_what_its_injector_makes(kind, error, correct):
    flags = Checker("ko-rules", "ko").ballot([error, correct]).flags
    assert kind in [span.kind for span in flags[error]] and flags[correct] == []
    assert error in injection.INJECTORS["ko"][kind](correct)


@pytest.mark.parametrize(
    ("lang", "first", "second", "reason"),
    [
        ("ko", "한번 먹어보았다.", "한번 먹어 보았다.", "auxiliary"),
        ("ko", "주차공간이 없다.", "주차 공간이 없다.", "compound"),
        ("ko", "한번 갔다.", "한 번 갔다.", "both joined and apart"),
        ("ko", "일이 안된다.", "일이 안 된다.", "both joined and apart"),
        ("ko", "놀이 붉다.", "노을이 붉다.", "variants"),
        ("ko", "밥 묵었능교?", "밥 먹었능교?", "dialect"),
        ("es", "Sólo quiero agua.", "Solo quiero agua.", "variants"),
        ("en", "Send an e-mail now.", "Send an email now.", "variants"),
        ("ko", "갈수 있다.", "갈 수 있다.", None),
        ("es", "Pidió un prestamo.", "Pidió un préstamo.", None),
    ],
)
def test_conventions_are_no_errors(lang, first, second, reason):
    found = conventions.convention_of(first, second, edits.edits_between(first, second)[0], lang)
    assert reason in found if reason else found is None


@needs_hunspell
def test_errors_injected_into_clean_sentences_must_pass_the_vote(cli, write):
    write("clean.txt", "내일은 갈 수 있다.\n책을 읽을 것이다.\n하늘이 맑다.\n")
    cli("dataset build clean.txt --inject dependent-noun --out built")
    assert {row["error"] for row in rows("built/pairs.jsonl")} == {"내일은 갈수 있다.", "책을 읽을것이다."}
    assert [row["reason"] for row in rows("built/dropped.jsonl")] == ["no kind of error applies to it"]
    assert cli("scale --dataset built --n 2 --trials 2 --model baseline/kiwi --json").cell["trials"] == 2


@pytest.mark.parametrize(("lang", "pairs", "pool"), [("ko", 750, 400), ("en", 250, 200), ("es", 250, 200)])
def test_the_bundled_data_meets_its_bar(root, lang, pairs, pool):
    folder = root / "datasets" / f"{lang}-spelling"
    kept, easy = rows(folder / "pairs.jsonl"), (folder / "pool.txt").read_text(encoding="utf-8").splitlines()
    assert len(kept) >= pairs and len(easy) >= pool
    for reading in (folder / "readings").iterdir():
        with reading.open(encoding="utf-8", newline="") as file:
            clean = {row["text"] for row in csv.DictReader(file) if row["verdict"] == "ok"}
        assert {*easy, *(row["correct"] for row in kept)} <= clean
    assert all(any(vote == "flagged" and "reading" not in name for name, vote in row["votes"].items()) for row in kept)
    kinds = Counter(row["kind"] for row in kept)
    errors = Counter(edits.edits_between(row["error"], row["correct"])[0].wrong.strip(".") for row in kept)
    assert lang != "ko" or (
        len(kinds) >= 10 and max(kinds.values()) <= 0.2 * len(kept) and max(errors.values()) <= 0.03 * len(kept)
    )


@needs_hunspell
@pytest.mark.parametrize("lang", ["ko", "en", "es"])
def test_the_command_on_a_card_rebuilds_its_dataset(cli, root, lang):
    name = f"datasets/{lang}-spelling"
    shutil.copytree(root / name, name)
    card = Path(name, "README.md").read_text(encoding="utf-8")
    cli(re.search("^    mcq-robust (.*)", card, re.MULTILINE)[1])
    if Path(name, "README.md").read_text(encoding="utf-8").split("## Checkers")[1].split("Their")[0] not in card:
        pytest.skip("the installed checkers are other versions than the card's")
    assert rows(f"{name}/pairs.jsonl") == rows(root / name / "pairs.jsonl")
