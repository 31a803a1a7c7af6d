"""A loaded model with its tokenizer. It turns requests into tokens, and tokens into replies."""

import functools
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from mcq_robust.config.design import ResolvedModel
from mcq_robust.config.experiment import DEFAULT_MAX_TOKENS, ModelSpec
from mcq_robust.core.calls import Reply, Request
from mcq_robust.core.errors import log
from mcq_robust.core.hashing import seed_of
from mcq_robust.models.errors import FatalError
from mcq_robust.models.providers.hf.chat_template import ChatTemplate
from mcq_robust.models.providers.hf.checkpoints import find_checkpoints
from mcq_robust.models.providers.hf.clean_exit import computing
from mcq_robust.models.providers.hf.continuations import encode_continuations
from mcq_robust.models.providers.hf.generation import generate_tokens
from mcq_robust.models.providers.hf.loading import LoadSettings, list_end_tokens, load_harness_tokenizer, load_model
from mcq_robust.models.providers.hf.scoring import compute_tree_logprobs
from mcq_robust.models.providers.hf.shared_prefixes import SharedPrefixes
from mcq_robust.models.providers.hf.slow_replies import hint_if_slow
from mcq_robust.models.providers.hf.special_tokens import find_hidden_tokens
from mcq_robust.models.providers.hf.thinking import find_open_thinking
from mcq_robust.models.scoring import meaning
from mcq_robust.models.scoring.scores import best_position, sum_logprobs
from mcq_robust.models.tool_calls import add_written_calls
from mcq_robust.models.tool_names import make_wire_names

MAX_BATCH_TOKENS = 16_384
MAX_LENGTH_RATIO = 1.5
"""A batch's longest prompt divided by its shortest. Above this, reading the padding costs more than batching saves."""
_MIN_REPLY_TOKENS = 8
"""A prompt that leaves less room than this in the context is too long."""
_MAX_UNKNOWN_SHARE = 0.05
"""The share of unknown tokens in a prompt above which the user is warned."""
_SHORT_OUTPUT_LIMIT = 512
"""The default for a model such as T5. It does not think, and with no context limit it can repeat itself for hours."""
_UNLIMITED_CONTEXT = 10**9
_MOST_OPENING_TOKENS = 40
"""How many tokens at the end of a prompt can hold a mark that opens the thinking."""
_JSON_OPENING = '{"answer": '
_JSON_CLOSING = "}"


_find_checkpoints_once = functools.cache(find_checkpoints)
"""For a model that no run has pinned, as in `choose`. It stays on one commit for as long as the process lives."""


def get_network(model: ResolvedModel) -> "Network":
    """Return the loaded network of an `hf/` model. It is loaded on first use."""
    spec = model.spec
    checkpoints = model.checkpoints or _find_checkpoints_once(model.model_id, spec.revision)
    return _load_network(LoadSettings(checkpoints, spec.device, spec.dtype, spec.trust_remote_code))


@functools.lru_cache(maxsize=2)
def _load_network(settings: LoadSettings) -> "Network":
    """Load a model and its tokenizer. Raise FatalError if that fails."""
    tokenizer, model = load_model(settings)
    return Network(settings.checkpoints[0].name, tokenizer, model, settings)


class Network:
    """A transformers model with its tokenizer, which answers requests by generating or by scoring."""

    def __init__(self, name: str, tokenizer: Any, model: Any, settings: LoadSettings | None = None) -> None:
        """`settings` are those with which the model was loaded, unless it was built in memory."""
        self.name = name
        self._settings = settings
        self._template = ChatTemplate(tokenizer) if tokenizer.chat_template else None
        self.tokenizer = tokenizer
        self.model = model
        self._is_seq2seq: bool = model.config.is_encoder_decoder
        config = model.config if self._is_seq2seq else model.config.get_text_config()
        # Models with relative positions, such as T5, and state-space models state no limit.
        self._context_length: int = getattr(config, "max_position_embeddings", None) or _UNLIMITED_CONTEXT
        self._has_warned = False
        self._prefixes = SharedPrefixes()

    def answer_batch(self, spec: ModelSpec, requests: Mapping[object, Request]) -> dict[object, Reply]:
        """Answer the first request, and any others that can share its batch. The replies have the requests' keys."""
        first_key, first_request = next(iter(requests.items()))
        try:
            with computing, torch.inference_mode():
                if first_request.continuation:
                    return {first_key: self._answer_by_continuing(spec, first_request)}
                prompt = self.encoded(spec, first_request)
                if self._count_room_for_reply(prompt) < _MIN_REPLY_TOKENS:
                    return {first_key: _make_too_long_reply(prompt)}
                if _is_scored(spec, first_request):
                    endings = self.endings(spec, first_request)
                    return {first_key: self._answer_by_scoring(spec, first_request, prompt, endings)}
                prompts = self._fill_batch(spec, {first_key: prompt}, requests)
                seed = seed_of(first_request.text, first_request.step)
                generated = self._answer_by_generating(spec, list(prompts.values()), seed)
        except torch.OutOfMemoryError:
            raise FatalError(
                "The device is out of memory. Try --concurrency 1, --dtype bfloat16 or --device auto."
            ) from None
        replies = {}
        for key, reply in zip(prompts, generated, strict=True):
            if requests[key].offered:
                reply = add_written_calls(reply, requests[key].offered)
            replies[key] = reply
        return replies

    def _fill_batch(
        self, spec: ModelSpec, batch: dict[object, list[int]], requests: Mapping[object, Request]
    ) -> dict[object, list[int]]:
        """Add to a batch of prompts those of the other requests that can be generated with it, and return it."""
        if spec.temperature or spec.extra_body.get("do_sample"):
            return batch  # A sampled reply is seeded by its own request, so it is made alone.
        for key, request in requests.items():
            if key in batch or _is_scored(spec, request):
                continue
            prompt = self.encoded(spec, request)
            if self._can_share_batch(spec, [*batch.values(), prompt]):
                batch[key] = prompt
        return batch

    def _can_share_batch(self, spec: ModelSpec, prompts: Sequence[list[int]]) -> bool:
        """Return whether it is both faster and safe to generate after these prompts in one padded batch."""
        longest = max(map(len, prompts))
        shortest = min(map(len, prompts))
        if longest * len(prompts) > MAX_BATCH_TOKENS or longest > MAX_LENGTH_RATIO * shortest:
            return False
        # Padding must not change a reply. So the model must have room for it, and mask it in the standard way.
        needed_room = spec.max_tokens or _MIN_REPLY_TOKENS
        if min(map(self._count_room_for_reply, prompts)) < needed_room:
            return False
        return self._is_seq2seq or bool(self.model.is_backend_compatible())

    def encoded(self, spec: ModelSpec, request: Request) -> list[int]:
        """Return the tokens of a request's prompt, up to the place where the answer starts."""
        if self._template:
            text = self._template.write_prompt(spec, request)
            if _is_scored(spec, request):
                self._template.check_answer_can_follow(text)
        elif self._is_seq2seq:
            text = request.text
        else:
            text = request.text + "\n"
        if request.offered and not all(name in text for name in make_wire_names(request.offered)):
            raise FatalError(
                "The model has no chat template that takes tools. To list them as text, give --answer-by number."
            )
        if _answers_in_json(spec, request) and not self._is_seq2seq:
            text += _JSON_OPENING
        tokens: list[int] = self.tokenizer.encode(text, add_special_tokens=not self._template)
        self._warn_if_unreadable(tokens)
        return tokens

    def _warn_if_unreadable(self, prompt: list[int]) -> None:
        """Warn, once for each model, if much of a prompt became the tokenizer's unknown token."""
        unknown_token = self.tokenizer.unk_token_id
        # Some tokenizers use one token both for unknown text and for the start or end, so its count says nothing.
        if self._has_warned or unknown_token in (self.tokenizer.eos_token_id, self.tokenizer.bos_token_id):
            return
        count = prompt.count(unknown_token)
        if count > _MAX_UNKNOWN_SHARE * len(prompt):
            self._has_warned = True
            log.warning(f"{self.name} cannot read this text: {count} of a prompt's {len(prompt)} tokens are unknown.")

    def endings(self, spec: ModelSpec, request: Request) -> list[list[int]]:
        """Return the tokens of each answer that can follow the prompt, with an end mark after each.

        Without the end mark, "1" would get the probability of "10" and "100" too.
        """
        answers = _format_answers(spec, request)
        in_json = _answers_in_json(spec, request)
        if self._is_seq2seq:
            # The decoder writes the whole reply, and the tokenizer adds the end mark.
            if in_json:
                answers = [_JSON_OPENING + answer + _JSON_CLOSING for answer in answers]
            return list(self.tokenizer(text_target=answers).input_ids)
        end_mark = self.tokenizer.encode(_JSON_CLOSING, add_special_tokens=False) if in_json else [self._end_of_turn]
        return [tokens + end_mark for tokens in self.tokenizer(answers, add_special_tokens=False).input_ids]

    @functools.cached_property
    def _end_of_turn(self) -> int:
        """The token that closes an answer: the chat template's own, or else a new line, or else the end of text.

        The chat template's token is not always the tokenizer's end of text.
        """
        if self._template:
            chat = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "7"}]
            text = self._template.render(chat)
            after_answer = text.rpartition("7")[2].strip()
            closing_tokens = self.tokenizer.encode(after_answer, add_special_tokens=False)
            if closing_tokens:
                return int(closing_tokens[0])
        new_line_tokens = self.tokenizer.encode("\n", add_special_tokens=False)
        if new_line_tokens:
            return int(new_line_tokens[-1])
        return int(self.tokenizer.eos_token_id)

    def _count_room_for_reply(self, prompt: Sequence[int]) -> int:
        """Return how many tokens of a reply fit in the model's context after this prompt."""
        if not self._is_seq2seq:
            return self._context_length - len(prompt)
        if len(prompt) > self._context_length:
            return 0
        return self._context_length - 1  # A separate decoder has the whole context again, less its start token.

    @functools.cached_property
    def _harness_tokenizer(self) -> Any:
        """The tokenizer for requests under a protocol."""
        return load_harness_tokenizer(self._settings) if self._settings else self.tokenizer

    def _answer_by_continuing(self, spec: ModelSpec, request: Request) -> Reply:
        """Score the answers as continuations of the plain prompt, as another harness's protocol says."""
        encoded = encode_continuations(self._harness_tokenizer, request, is_seq2seq=self._is_seq2seq)
        self._warn_if_unreadable(encoded.prompt)
        try:
            return self._answer_by_scoring(spec, request, encoded.prompt, encoded.endings, encoded.shared_length)
        except torch.OutOfMemoryError:
            if not self._prefixes.give_up():
                raise
        return self._answer_by_scoring(spec, request, encoded.prompt, encoded.endings)

    def _answer_by_scoring(
        self, spec: ModelSpec, request: Request, prompt: list[int], endings: list[list[int]], shared_length: int = 0
    ) -> Reply:
        """Compute the log-probability of every answer after the prompt, and reply with the likeliest one."""
        if max(map(len, endings)) > self._count_room_for_reply(prompt):
            return _make_too_long_reply(prompt)
        tree = compute_tree_logprobs(self.model, prompt, endings, shared_length, self._prefixes)
        scores = [sum_logprobs(ending, tree) for ending in endings]
        if any(map(math.isnan, scores)):
            raise FatalError("The model's probabilities are not numbers. Try --dtype float32 or bfloat16.")
        best_index = best_position(request, scores) - 1
        text = _format_answers(spec, request)[best_index]
        if _answers_in_json(spec, request):
            text = _JSON_OPENING + text + _JSON_CLOSING
        reply = Reply(
            text=text,
            input_tokens=len(prompt),
            output_tokens=len(endings[best_index]),
            served=self.name,
            scores=tuple(scores),
            score_check="passed",
        )
        # A continuation, and a model with no chat template, have small scores by nature, which are only compared.
        if self.tokenizer.chat_template and not request.continuation and meaning.holds_almost_nothing(endings, tree):
            wanted_text = self.tokenizer.decode(meaning.find_wanted_tokens(endings, tree))
            return meaning.refuse_scores(reply, spec, wanted_text, meaning.sum_openings(endings, tree))
        return reply

    def _answer_by_generating(self, spec: ModelSpec, prompts: Sequence[list[int]], seed: int) -> list[Reply]:
        """Generate a reply after each prompt, all in one batch."""
        room = min(map(self._count_room_for_reply, prompts))
        default_limit = _SHORT_OUTPUT_LIMIT if self._is_seq2seq and not self._template else DEFAULT_MAX_TOKENS
        output_limit = min(spec.max_tokens or default_limit, room)
        with hint_if_slow(self.name, output_limit):
            outputs = generate_tokens(self.model, spec, prompts, output_limit, seed)
        replies = []
        for prompt, output in zip(prompts, outputs, strict=True):
            reply = Reply(
                text=self._decode_reply(prompt, output.tokens),
                stop="truncated" if output.is_truncated else "finished",
                input_tokens=len(prompt),
                output_tokens=len(output.tokens),
                served=self.name,
            )
            replies.append(reply)
        return replies

    def _decode_reply(self, prompt: Sequence[int], tokens: Sequence[int]) -> str:
        """Return a reply's text, with the special tokens that the parsers need.

        If the chat template opened the model's thinking, the text starts with that mark. Otherwise thinking that never
        ends would be read as an answer.
        """
        text: str = self.tokenizer.decode([token for token in tokens if token not in self._hidden_tokens])
        if not self._template:
            return text
        return find_open_thinking(self.tokenizer.decode(prompt[-_MOST_OPENING_TOKENS:])) + text

    @functools.cached_property
    def _hidden_tokens(self) -> set[int]:
        """The special tokens that are left out of a reply's text."""
        end_tokens = list_end_tokens(self.model.generation_config.eos_token_id)
        return find_hidden_tokens(self.tokenizer, end_tokens)


def _make_too_long_reply(prompt: Sequence[int]) -> Reply:
    """Return the failed reply for a prompt that leaves no room for an answer."""
    return Reply(stop="too_long", detail=f"{len(prompt)} tokens and an answer do not fit the model's context.")


def _is_scored(spec: ModelSpec, request: Request) -> bool:
    """Return whether the request is answered by scoring its options, and not by generating text."""
    return request.label_only and spec.answer_format != "text"


def _answers_in_json(spec: ModelSpec, request: Request) -> bool:
    """Return whether the request's answer is written inside a JSON object."""
    return request.label_only and spec.answer_format == "json"


def _format_answers(spec: ModelSpec, request: Request) -> list[str]:
    """Return the request's answers as the model would write them. In JSON, letters and texts are quoted."""
    if _answers_in_json(spec, request) and request.answer_by != "number":
        return [json.dumps(answer, ensure_ascii=False) for answer in request.answers]
    return request.answers
