"""From requests to tokens, and from tokens to replies."""

import pytest

from mcq_robust.config.experiment import ModelSpec
from mcq_robust.core.calls import Message, Request

pytest.importorskip("torch", reason="needs the `local` extra")
transformers = pytest.importorskip("transformers", reason="needs the `local` extra")

from mcq_robust.models.providers.hf import network  # noqa: E402
from mcq_robust.models.providers.hf.generation import GeneratedTokens  # noqa: E402


@pytest.mark.parametrize("family", ["llama", "exaone4", "lfm2", "mamba", "t5"])
def test_replies_made_in_a_batch_are_those_made_alone(tiny, family):
    loaded = network.Network(family, tiny.tokenizer(adds_end_token=family == "t5"), tiny.model(family))
    spec = ModelSpec("hf/x", max_tokens=6)
    requests = {key: Request.of("which one" + "?" * key) for key in range(4)}
    together = loaded.answer_batch(spec, requests)
    assert len(together) == (1 if family == "mamba" else 4)
    assert together == {key: loaded.answer_batch(spec, {key: requests[key]})[key] for key in together}


def encode_conversation(tiny, template):
    """Return the text that a model with this chat template reads for a system prompt, a shot and a question."""
    turns = (Message("system", "S"), Message("user", "Q1"), Message("assistant", "A1"), Message("user", "Q2"))
    loaded = network.Network("llama", tiny.tokenizer(template), tiny.model("llama"))
    return loaded.tokenizer.decode(loaded.encoded(ModelSpec("hf/x"), Request(turns)))


def test_a_system_prompt_and_shots_go_through_the_chat_template(tiny):
    expected = "[system]S</s>[user]Q1</s>[assistant]A1</s>[user]Q2</s>[assistant]"
    assert encode_conversation(tiny, tiny.chat_template) == expected


def test_a_model_with_no_chat_template_reads_the_turns_as_plain_text(tiny):
    assert encode_conversation(tiny, None) == "S\n\nQ1\nA1\n\nQ2\n"


def test_a_length_limit_is_found_in_a_nested_config(tiny):
    text = tiny.settings("gemma3_text") | {"max_position_embeddings": 20}
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.Gemma3Config(text_config=text, vision_config=vision)
    )
    replies = network.Network("gemma", tiny.tokenizer(), model).answer_batch(
        ModelSpec("hf/x"), {0: Request.of("x" * 30)}
    )
    assert replies[0].stop == "too_long"


@pytest.mark.parametrize(
    ("family", "max_tokens", "limit"), [("t5", None, 512), ("t5", 2_000, 2_000), ("mamba", None, 16_000)]
)
def test_only_a_plain_encoder_decoder_has_a_short_default_output_limit(tiny, monkeypatch, family, max_tokens, limit):
    limits = []

    def generate(model, spec, prompts, output_limit, seed):
        limits.append(output_limit)
        return [GeneratedTokens([5], is_truncated=False)]

    monkeypatch.setattr(network, "generate_tokens", generate)
    loaded = network.Network(family, tiny.tokenizer(), tiny.model(family))
    loaded.answer_batch(ModelSpec("hf/x", max_tokens=max_tokens), {0: Request.of("which one")})
    assert limits == [limit]
