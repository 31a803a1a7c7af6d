"""What the terminal, summary.md and the table for a paper say of a ranking."""

import re
from pathlib import Path

BOT = """
import zlib

def flaky(prompt):
    assert zlib.crc32(prompt.encode()) % 5
    return "1"
"""


def test_the_caption_counts_only_the_trials_that_got_a_reply(cli, write, trials):
    write("bots.py", BOT)
    models = "--model py/bots.py:flaky --model sim/uniform"
    cli(f"scale --dataset en-spelling --n 4 --env full --trials 60 {models} --out run")
    replied = 60 - (trials("run").status == "error").sum()
    assert replied < 60
    assert f"rests on {replied} to 60 trials" in Path("run/tables/ranking.tex").read_text(encoding="utf-8")


def test_a_lead_that_shows_only_in_long_lists_is_in_the_short_reports(cli):
    models = "--model sim/collapse --model sim/uniform:accuracy=0.95"
    ran = cli(f"scale --dataset en-spelling --n 4,50 --env full --trials 60 {models} --out run")
    opening = "A lead shows with 50 options that does not show with 4: sim/uniform"
    assert opening in " ".join(ran.out.split())
    assert opening in Path("run/summary.md").read_text(encoding="utf-8")
    first_screen = Path("run/report.html").read_text(encoding="utf-8").split('id="answer"')[1].split("</section>")[0]
    assert opening in re.sub(r"<[^>]+>", "", first_screen)


BOTS_THAT_CROSS = """
import re

def answer(prompt, failing_n):
    options = dict(re.findall(r"(?m)^(\\d+)\\. kind (\\d+)$", prompt))
    wanted = re.search(r"About (\\d+)", prompt)[1]
    return next(label for label, kind in options.items() if (kind == wanted) != (len(options) == failing_n))

def early(prompt):
    return answer(prompt, 10)

def late(prompt):
    return answer(prompt, 30)
"""


def test_a_lead_that_is_the_other_way_round_at_a_middle_n_is_in_the_terminal(cli, write):
    write("bots.py", BOTS_THAT_CROSS)
    write("labels.jsonl", [{"text": f"About {number}.", "label": f"kind {number}"} for number in range(40)])
    ran = cli("scale --dataset labels.jsonl --n 4,10,30 --trials 40 --model py/bots.py:early --model py/bots.py:late")
    assert "does not show with 4: py/bots.py:early leads py/bots.py:late." in ran.text
    assert "between 4 and 30 options: py/bots.py:late leads py/bots.py:early with 10 options." in ran.text
