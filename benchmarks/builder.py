"""The builder on public data: its speed, and each checker's and each rule's precision and yield.

python benchmarks/builder.py DATA [--speed]
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import measure

from mcq_robust.builder.agreement import filter_candidates
from mcq_robust.builder.candidates import read_candidates
from mcq_robust.builder.checking import Checker, default_checkers
from mcq_robust.builder.edits import Span, edits_between
from mcq_robust.config.experiment import Source
from mcq_robust.core.hashing import shuffled

DATA = Path(sys.argv[1]).resolve()
PAIRS = {"ko": "ko/git_typo_pairs.jsonl", "en": "en/ud_ewt_typos.jsonl", "es": "es/cowsl2h_pairs.jsonl"}


def lines(name: str) -> list[str]:
    return (DATA / name).read_text(encoding="utf-8").splitlines()


def clean_sentences(lang: str) -> list[str]:
    if lang == "es":
        return lines("es/ud_pud_sentences.txt")
    return sorted({line.split("\t")[lang == "ko"] for line in lines("ko/tatoeba_kor_eng.tsv")})


def share(count: int, total: int) -> str:
    return f"{count / total:.0%} of {total:,}" if total else "none"


def quality(lang: str) -> None:
    """Precision: of the sentences flagged in a pair, the share that are the error, flagged at its edit."""
    candidates = read_candidates([DATA / PAIRS[lang]], Source(lang=lang), (), 0)
    pairs = [pair for pair in candidates.pairs if pair.error and pair.correct and pair.error != pair.correct]
    clean = clean_sentences(lang)
    ballots = [Checker(name, lang).ballot([*candidates.sentences, *clean]) for name in default_checkers(lang)]
    for ballot in ballots:
        hits, alarms, on_clean = Counter[str](), Counter[str](), Counter[str]()

        def names(spans: list[Span], name: str = ballot.name) -> set[str]:
            return {name, *(f"{name}: {span.kind}" for span in spans if name.endswith("rules"))} if spans else set()

        for pair in pairs:
            edits = edits_between(pair.error, pair.correct)
            hits.update(
                names(
                    [
                        span
                        for span in ballot.flags.get(pair.error) or ()
                        if any(span.overlaps(edit.span) for edit in edits)
                    ]
                )
            )
            alarms.update(names(ballot.flags.get(pair.correct) or []))
        for sentence in clean:
            on_clean.update(names(ballot.flags[sentence] or []))
        rules = [f"{ballot.name}: {kind}" for kind in sorted(ballot.covers) if ballot.name.endswith("rules")]
        for name in (ballot.name, *rules):
            figures = (
                share(hits[name], hits[name] + alarms[name]),
                f"{hits[name] / len(pairs):.1%}",
                f"{on_clean[name] / len(clean):.1%}",
            )
            print(f"| {lang} | {name} | {' | '.join(figures)} |")
    for rule in ("covered", "strict"):
        kept = [row for row in filter_candidates(candidates, ballots, rule)[0] if not row.stage]
        print(
            f"{lang} {rule}: kept {share(len(kept), len(pairs))}",
            Counter(row.checked_as for row in kept).most_common(3),
        )


def speed() -> None:
    pairs = [json.loads(line) for line in lines(PAIRS["ko"])]
    public = {*clean_sentences("ko"), *lines("ko/klue_nli_dev_hypotheses.txt"), *(pair["correct"] for pair in pairs)}
    readings = Path(__file__).parent.parent / "datasets" / "ko-spelling" / "readings" / "reading-1.csv"
    ours = {line.partition(",")[0].strip('"') for line in readings.read_text(encoding="utf-8").splitlines()}
    sentences = shuffled(sorted(public | ours), "speed")
    with tempfile.TemporaryDirectory() as scratch:
        for size in (2500, 5000, 10_000):
            Path(scratch, "clean.txt").write_text("\n".join(sentences[:size]), encoding="utf-8")
            used = measure([sys.executable, "-m", "mcq_robust", "dataset", "build", "clean.txt"], Path(scratch))
            print(f"| {len(sentences[:size]):,} | {used.cpu_seconds:.1f} s |")


if __name__ == "__main__":
    if "--speed" in sys.argv:
        speed()
    else:
        for language in PAIRS:
            quality(language)
