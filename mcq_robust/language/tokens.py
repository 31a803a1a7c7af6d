"""Token counts, for padding and for estimates of cost."""

import functools
import math
import os
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mcq_robust.core.errors import InputError, log
from mcq_robust.core.plugins import content_digest
from mcq_robust.core.text import one_line, shortened

ENCODING = "o200k_base"
ESTIMATE = "utf8-bytes/4"
_PATIENCE = 5.0
_CACHE_FILE = "fb374d419588a4632f3f557e76b4b70aebbca790"
"""tiktoken's name for that vocabulary."""


@dataclass(frozen=True)
class TokenCounter:
    unit: str
    count: Callable[[str], int]


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode()) / 4)


def _is_cached() -> bool:
    usual = os.environ.get("DATA_GYM_CACHE_DIR", os.path.join(tempfile.gettempdir(), "data-gym-cache"))
    folder = os.environ.get("TIKTOKEN_CACHE_DIR", usual)
    return bool(folder) and os.path.isfile(os.path.join(folder, _CACHE_FILE))


@functools.cache
def token_counter(unit: str | None = None) -> TokenCounter:
    """tiktoken's count if its vocabulary is to be had, else the estimate.

    A run that began with the estimate keeps it.
    """
    if unit == ESTIMATE:
        return TokenCounter(ESTIMATE, estimate_tokens)
    import tiktoken

    loaded: list[tiktoken.Encoding] = []
    problems: list[str] = []

    def load() -> None:
        try:
            loaded.append(tiktoken.get_encoding(ENCODING))
        except Exception as error:
            problems.append(type(error).__name__)

    # tiktoken downloads with no time-out, so it runs in a thread that can be left behind.
    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    thread.join(None if _is_cached() else _PATIENCE)
    if loaded:
        return TokenCounter(ENCODING, lambda text: len(loaded[0].encode_ordinary(text)))
    log.warning(
        f"tiktoken's {ENCODING} vocabulary is neither cached nor reachable "
        f"({problems[0] if problems else 'timed out'}), "
        "so a token is taken as 4 bytes of UTF-8. Set TIKTOKEN_CACHE_DIR to a folder that holds it."
    )
    return token_counter(ESTIMATE)


def _tokenizer_file(name: str) -> Path | None:
    return next((path for path in (Path(name), Path(name, "tokenizer.json")) if os.path.isfile(path)), None)


def tokenizer_unit(name: str) -> str:
    """A file is known by its content, wherever it lies."""
    return f"tokenizer#{content_digest(path)[:8]}" if (path := _tokenizer_file(name)) else name


@functools.cache
def model_counter(name: str) -> TokenCounter:
    """Takes a model's name on Hugging Face, its folder, or its tokenizer.json."""
    from tokenizers import Tokenizer

    try:
        path = _tokenizer_file(name)
        tokenizer = Tokenizer.from_file(str(path)) if path else Tokenizer.from_pretrained(name.removeprefix("hf/"))
    except Exception as error:
        raise InputError(
            f"--tokenizer {name} could not be loaded ({shortened(one_line(str(error)), 200)}). Give a model's name on "
            "Hugging Face, or its tokenizer.json."
        ) from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return TokenCounter(tokenizer_unit(name), lambda text: len(tokenizer.encode(text, add_special_tokens=False)))
