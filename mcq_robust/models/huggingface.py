"""A Hugging Face causal language model, in process. It generates, or scores the labels."""

import asyncio
import functools
import heapq
import inspect
import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from mcq_robust.core.design import Responder
from mcq_robust.core.hashing import seed_of
from mcq_robust.core.text import one_line, shortened
from mcq_robust.core.types import Reply, Request
from mcq_robust.models.base import DEFAULT_MAX_TOKENS, Halt, Model

_one_at_a_time = threading.Lock()


@functools.lru_cache(maxsize=2)
def _load(name: str) -> tuple[Any, Any]:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        # Half precision is many times slower on most CPUs.
        dtype = "auto" if torch.cuda.is_available() else torch.float32
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
    except Exception as error:
        raise Halt(f"{name} could not be loaded ({shortened(one_line(str(error)), 300)}).") from None
    return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu").eval()


class HuggingFaceModel(Model):
    def __init__(self, responder: Responder, executor: Executor) -> None:
        self._name, self._spec = responder.model_id, responder.spec
        self._executor = executor

    async def reply(self, request: Request) -> Reply:
        return await asyncio.get_running_loop().run_in_executor(self._executor, self._reply, request)

    def _reply(self, request: Request) -> Reply:
        import torch

        with _one_at_a_time, torch.inference_mode():
            tokenizer, model = _load(self._name)
            answer_format = self._spec.answer_format if request.label_only else "text"
            opening = '{"answer": ' if answer_format == "json" else ""
            text = request.prompt + "\n"
            if tokenizer.chat_template:
                chat = [{"role": "user", "content": request.prompt}]
                options = self._spec.extra_body.get("chat_template_kwargs", {})
                text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False, **options)
            prompt = tokenizer.encode(text + opening, add_special_tokens=not tokenizer.chat_template)
            room = getattr(model.config, "max_position_embeddings", 10**9) - len(prompt)
            if room < 8:
                return Reply(stop="too_long", detail=f"{len(prompt)} tokens do not fit the model's context.")
            if answer_format == "text":
                return self._generate(tokenizer, model, prompt, room, request)
            # Without an end mark, "1" would own all the probability of "10" and "100" too.
            end = tokenizer.encode("}", add_special_tokens=False) if opening else [_end_of_turn(tokenizer, model)]
            labels = sorted(request.labels)
            endings = [tokenizer.encode(str(label), add_special_tokens=False) + end for label in labels]
            best = likeliest(model, prompt, endings)
            answer = f"{opening}{labels[best]}}}" if opening else str(labels[best])
            return Reply(answer, input_tokens=len(prompt), output_tokens=len(endings[best]), served=self._name)

    def _generate(self, tokenizer: Any, model: Any, prompt: list[int], room: int, request: Request) -> Reply:
        import torch

        spec = self._spec
        limit = min(spec.max_tokens or DEFAULT_MAX_TOKENS, room)
        settings: dict[str, Any] = {"do_sample": bool(spec.temperature)}
        if spec.temperature:
            settings |= {"temperature": spec.temperature, "top_p": spec.top_p or 1.0}
            torch.manual_seed(seed_of(request.prompt, request.step))
        settings |= {name: value for name, value in spec.extra_body.items() if name != "chat_template_kwargs"}
        inputs = torch.tensor([prompt], device=model.device)
        try:
            output = model.generate(inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=limit, **settings)
        except ValueError as error:
            raise Halt(f"The model refused these settings ({error}).") from None
        new = output[0, len(prompt) :].tolist()
        is_cut = len(new) >= limit and new[-1] not in tokenizer.all_special_ids
        return Reply(
            text=tokenizer.decode(new, skip_special_tokens=True),
            stop="truncated" if is_cut else "finished",
            input_tokens=len(prompt),
            output_tokens=len(new),
            served=self._name,
        )


def _end_of_turn(tokenizer: Any, model: Any) -> int:
    """The token with which the chat template closes an answer. It is not always the tokenizer's end of text."""
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "7"}]
        closing = tokenizer.apply_chat_template(chat, tokenize=False).rpartition("7")[2].strip()
        if ids := tokenizer.encode(closing, add_special_tokens=False):
            return int(ids[0])
    return int(tokenizer.encode("\n", add_special_tokens=False)[-1])


def likeliest(model: Any, prompt: list[int], endings: Sequence[list[int]]) -> int:
    """The index of the ending with the highest probability after the prompt, which is read only once.

    A longer prefix is never likelier than a shorter one, so the first whole ending that a best-first search meets
    is the exact maximum, and most endings are never scored.
    """
    import torch

    first = model(torch.tensor([prompt], device=model.device), use_cache=True, logits_to_keep=1)
    # transformers is renaming this argument, one architecture at a time.
    cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
    cache = first.get(cache_name) or first.past_key_values
    whole = {tuple(ending): index for index, ending in enumerate(endings)}
    frontier: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    while (prefix := frontier[0][1]) not in whole:
        cost, _ = heapq.heappop(frontier)
        output = first
        if prefix:
            output = model(torch.tensor([prefix], device=model.device), **{cache_name: cache})
            cache.crop(-len(prefix))
        log_chances = torch.log_softmax(output.logits[0, -1].float(), dim=-1)
        for token in {ending[len(prefix)] for ending in whole if ending[: len(prefix)] == prefix}:
            heapq.heappush(frontier, (cost - float(log_chances[token]), (*prefix, token)))
    return whole[prefix]
