"""From a model's name to something that can be called."""

import inspect
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from types import CodeType
from typing import Any

import msgspec

from mcq_robust.core import plugins
from mcq_robust.core.design import Price, Responder
from mcq_robust.core.errors import InputError, require_extra, unknown
from mcq_robust.core.experiment import ModelSpec
from mcq_robust.core.hashing import digest
from mcq_robust.models import endpoints
from mcq_robust.models.base import Model
from mcq_robust.models.baseline import BASELINES, BaselineModel
from mcq_robust.models.function import FunctionModel
from mcq_robust.models.simulated import SimulatedModel, profile_of

FORMS = ("openai/ID", "anthropic/ID", "google/ID", "hf/NAME", "py/FILE.py:FUNCTION", "baseline/NAME", "sim/NAME")
_SETTINGS = (
    "temperature",
    "top_p",
    "max_tokens",
    "max_tokens_field",
    "reasoning_effort",
    "extra_body",
    "answer_format",
)


def resolve(spec: ModelSpec, function: Callable[[str], Any] | None = None) -> Responder:
    """Checks all that can be checked without a call. `function` is a `py/` model that lives in no file."""
    provider, _, model_id = spec.name.partition("/")
    if not model_id or not any(form.startswith(f"{provider}/") for form in FORMS):
        examples = [f"baseline/{name}" for name in BASELINES] if spec.name in BASELINES else FORMS
        raise InputError(f"Unknown model {spec.name!r}. Write it as one of: {', '.join(examples)}.")
    if spec.answer_format == "score" and provider in (*endpoints.VENDORS, "py"):
        raise InputError(f"{spec.name}: only hf/ models can score labels. Use --answer-format json or text.")
    identity: object = spec.name
    endpoint = None
    if provider in endpoints.VENDORS:
        endpoints.check_key_variable(spec)
        endpoint = endpoints.endpoint_of(spec, provider)
    elif provider == "baseline" and model_id not in BASELINES:
        raise unknown("model", spec.name, (f"baseline/{name}" for name in BASELINES))
    elif provider == "sim":
        profile_of(model_id)
    elif provider == "hf":
        require_extra("local", spec.name, "torch", "transformers")
        identity = _weights_identity(Path(model_id)) or identity
    elif provider == "py":
        _check_takes_text(function or plugins.load_function(model_id), spec.name)
        if function is None:
            # An edited file is another model: its old replies would be wrong numbers.
            file, _, name = model_id.rpartition(":")
            identity = [Path(file).name, name, plugins.content_digest(Path(file))]
        elif code := getattr(function, "__code__", None):
            identity = [spec.name, _code_identity(code)]
    settings = {name: value for name, value in msgspec.to_builtins(spec).items() if name in _SETTINGS}
    return Responder(
        label=spec.label or spec.name,
        spec=spec,
        fingerprint=digest(identity, endpoint, settings),
        endpoint=endpoint,
        vendor=bool(endpoint and endpoints.sends_a_bill(endpoint)),
        price=Price(*spec.price) if spec.price else _listed_price(provider, model_id),
    )


def _code_identity(code: CodeType) -> object:
    """A function that is defined again, as in a notebook, is another model."""
    constants = [
        _code_identity(each) if isinstance(each, CodeType) else repr(each)
        for each in code.co_consts
        if not isinstance(each, frozenset)
    ]
    return [code.co_code, code.co_names, constants]


def _weights_identity(folder: Path) -> list[tuple[str, int, int]]:
    """A local checkpoint is often saved over, so its files' sizes and times stand for it."""
    files = sorted(path for path in folder.iterdir() if path.is_file()) if folder.is_dir() else []
    return [(path.name, path.stat().st_size, int(path.stat().st_mtime)) for path in files]


def _check_takes_text(function: Callable[..., Any], name: str) -> None:
    try:
        inspect.signature(function).bind("text")
    except TypeError as error:
        raise InputError(f"{name} must take the prompt as its one argument ({error}).") from None
    except ValueError:
        pass  # built-in callables have no signature


def _listed_price(provider: str, model_id: str) -> Price | None:
    """List prices with no discount for caching. A user's function may call a paid service, so its price is unknown."""
    if provider not in endpoints.VENDORS:
        return None if provider == "py" else Price(0.0, 0.0)
    from genai_prices import Usage, calc_price

    try:
        price = calc_price(Usage(input_tokens=1000, output_tokens=1000), model_id, provider_id=provider)
    except LookupError:
        return None
    return Price(float(price.input_price * 1000), float(price.output_price * 1000)) if price.total_price else None


def connect(
    responder: Responder, key: str | None, executor: Executor, function: Callable[[str], Any] | None = None
) -> Model:
    """Call it inside the event loop. Each SDK is imported only when it is needed."""
    match responder.provider:
        case "openai":
            from mcq_robust.models.openai import OpenAIModel

            return OpenAIModel(responder, key)
        case "anthropic":
            from mcq_robust.models.anthropic import AnthropicModel

            return AnthropicModel(responder, key)
        case "google":
            from mcq_robust.models.google import GoogleModel

            return GoogleModel(responder, key)
        case "hf":
            from mcq_robust.models.huggingface import HuggingFaceModel

            return HuggingFaceModel(responder, executor)
        case "py":
            return FunctionModel(function or plugins.load_function(responder.model_id), executor)
        case "baseline":
            return BaselineModel(responder.model_id)
        case _:
            return SimulatedModel(responder.model_id)
