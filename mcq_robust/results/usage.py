"""What the calls behind a report used and cost, and what went wrong with them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec import Struct

from mcq_robust.config.design import BATCH_DISCOUNT, ResolvedModel, Role
from mcq_robust.core.outcomes import COULD_NOT_BE_ASKED, REPLIED
from mcq_robust.core.text import counted, shortened
from mcq_robust.language.tokens import BYTES_PER_TOKEN
from mcq_robust.runs.store.truncation import has_too_few_tokens

_LONGEST_QUOTE = 200
_REJECTED_OUTPUT_STATUSES = ("answered", "unparsed", "empty")


class Usage(Struct, frozen=True):
    """The totals of one model's calls behind this report, whenever they were made. The cost is in dollars."""

    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    tokens_estimated: bool
    cost: float | None
    served: list[str]
    """The names under which the server said that it answered."""
    role: Role = "model"


def with_token_estimates(calls: pd.DataFrame) -> pd.DataFrame:
    """Return the calls with each missing count of tokens estimated from its bytes, and the column `is_estimate`.

    A call that the provider turned down is not billed, so it gets 0 input tokens. A call that took several requests
    gets the input tokens of them all.
    """
    is_billed = calls.status.isin(REPLIED) | calls.is_cut
    return calls.assign(
        is_estimate=calls.tokens.isna() & is_billed,
        tokens=calls.tokens.fillna(np.ceil(calls["bytes"] / BYTES_PER_TOKEN) * is_billed) + calls.repeated_tokens,
        output_tokens=calls.output_tokens.fillna(np.ceil(calls.reply_bytes / BYTES_PER_TOKEN)),
    )


def total_usage(responder: ResolvedModel, all_calls: pd.DataFrame) -> Usage:
    """Add up the calls, tokens and cost of one model. `all_calls` comes from `with_token_estimates`."""
    calls = _distinct_calls(responder, all_calls)
    return Usage(
        model=responder.label,
        calls=len(calls),
        input_tokens=int(calls.tokens.sum()),
        output_tokens=int(calls.output_tokens.sum()),
        tokens_estimated=bool(calls.is_estimate.any()),
        cost=_total_cost(responder, calls),
        served=served_names(calls),
        role=responder.role,
    )


def _distinct_calls(responder: ResolvedModel, all_calls: pd.DataFrame) -> pd.DataFrame:
    """Return one model's calls, each once. Cells that send the very same messages share a call, and pay once."""
    is_of_responder = (all_calls.role == responder.role) & (all_calls.model == responder.label)
    return all_calls[is_of_responder].drop_duplicates("call")


def _total_cost(responder: ResolvedModel, calls: pd.DataFrame) -> float | None:
    """Return what one model's calls cost, or None if that is not known for all of them.

    A call counts at the cost that was stored with it, unless it has none or the user gave a price. The others count
    at the model's price per token, with a discount for those sent in a batch.
    """
    has_stored_cost = calls.cost.notna() & (not responder.spec.price)
    stored_cost = float(calls.cost[has_stored_cost].sum())
    others = calls[~has_stored_cost & (calls.tokens > 0)]
    if responder.price:
        share_of_price = np.where(others.batched, BATCH_DISCOUNT, 1.0)
        input_tokens = float((others.tokens * share_of_price).sum())
        output_tokens = float((others.output_tokens * share_of_price).sum())
        return responder.price.of(input_tokens, output_tokens) + stored_cost
    if has_stored_cost.any() and others.empty:
        return stored_cost
    return None


def served_names(calls: pd.DataFrame) -> list[str]:
    """Return the different model names that the server gave in its replies, sorted."""
    return sorted(set(calls.served) - {""})


def call_notes(responder: ResolvedModel, all_calls: pd.DataFrame) -> Iterator[str]:
    """Yield a note for each kind of trouble in one model's calls, starting with the model's name."""
    calls = _distinct_calls(responder, all_calls)
    name = responder.label
    if responder.role != "model":
        name += f", as {responder.role}"
    if note := _token_count_note(responder, calls):
        yield f"{name}: {note}"
    for note in _reply_notes(responder, calls):
        yield f"{name}: {note}"


def _token_count_note(responder: ResolvedModel, calls: pd.DataFrame) -> str | None:
    """Return a note if a server's token counts show or suggest that it truncated prompts, or if it gives none."""
    cut = int(calls.is_cut.sum())
    if cut:
        return (
            f"by its own token counts, the server silently dropped part of {counted(cut, 'prompt')}. "
            "Those trials are marked too_long. Raise its context window, then add --retry-errors. If it is the counts "
            "that are wrong, as a gateway's or a cache's can be, give --no-usage-check."
        )
    if responder.role != "model" or not responder.endpoint:
        return None
    too_low = calls[has_too_few_tokens(calls)]
    if responder.spec.check_usage and not too_low.empty:
        shortest = too_low.sort_values("words").iloc[0]
        return (
            f"for {counted(len(too_low), 'prompt')} the server reports fewer tokens than there are words. The shortest "
            f"of them has {shortest.words:,} words, and was reported as {shortest.tokens:,.0f} tokens. The server may "
            "estimate, or count only what it had not cached, or it may have cut the prompts. They are scored as they "
            "are, so check that the server's context window is large enough before you blame the model."
        )
    if calls.tokens.isna().all() and calls.status.isin(REPLIED).any():
        return "the server reports no token counts, so a silently shortened prompt would go unseen."
    return None


def _reply_notes(responder: ResolvedModel, calls: pd.DataFrame) -> Iterator[str]:
    """Yield notes on final errors, on truncated, rejected or reasoning-only replies, and on a change of model."""
    errors = calls[calls.status.isin(COULD_NOT_BE_ASKED) & ~calls.is_cut & (calls.score_check != "failed")]
    if not errors.empty:
        commonest = shortened(str(errors.detail.mode().iloc[0]), _LONGEST_QUOTE)
        yield (
            f"{counted(len(errors), 'call')} ended in a final error, most often: {commonest} "
            "(--retry-errors sends them again)."
        )
    unscored = calls[calls.score_check == "failed"]
    if not unscored.empty:
        yield (
            f"{len(unscored):,} of {counted(len(calls), 'reply', 'replies')} could not be scored. "
            f"{unscored.detail.iloc[0]}"
        )
    truncated = int((calls.status == "truncated").sum())
    if truncated:
        consequence = ", and count as wrong. Raise --max-tokens" if responder.role == "model" else ""
        yield f"{counted(truncated, 'reply', 'replies')} hit the output limit{consequence}."
    # Of the replies that carry an HTTP error, all but the refusals are the model's own output.
    rejected = int((calls.detail.str.startswith("HTTP ") & calls.status.isin(_REJECTED_OUTPUT_STATUSES)).sum())
    if rejected:
        yield (
            f"the service rejected {counted(rejected, 'reply', 'replies')} as a malformed tool call or malformed JSON. "
            "Each is scored by the tool or option that it names, and as wrong if it names none."
        )
    only_reasoning = int(calls.has_only_reasoning.sum())
    if only_reasoning:
        yield (
            f"{counted(only_reasoning, 'reply', 'replies')} held reasoning and no answer after it, and count as empty. "
            "If the answer is in that reasoning (`reasoning_content`), the server's reasoning parser does not fit the "
            "model's chat template: fix it, or turn thinking off."
        )
    served = served_names(calls)
    if len(served) > 1:
        yield f"the replies came from more than one model: {shortened(', '.join(served), _LONGEST_QUOTE)}."
