"""What the terminal, summary.md and the table for a paper say of a ranking."""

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
