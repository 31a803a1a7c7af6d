"""The keywords that the public functions take through `**options`, for editors and type checkers.

`make keywords` writes this file from the options' declarations. Do not edit it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from mcq_robust.api.types import (
    Data,
    FillerFunction,
    Models,
    OperatorFunction,
    PathLike,
    Reader,
    SolverFunction,
    ToolDefinition,
)


class ExperimentOptions(TypedDict, total=False):
    """The keywords that mean the same in every function that makes an experiment."""

    plugin_dirs: PathLike | Sequence[PathLike]
    """Also look for plugins in this folder."""
    typo_rate: float | None
    """Have inject_typos change this share of the words. Default: 1/6."""
    build: str | None
    """Name the version of the model that is tested. Stored replies are reused only under the same name. Without a
    name, a gate that has finished asks again."""
    generator: Models
    """Have this model write the rewordings, or the queries for tools."""
    judge: Models
    """Have this model check the rewordings, and the options that a question borrows from others."""
    judge_surface: bool
    """Have the judge check the surface edits too (reorder, format and distractor)."""
    label: str | None
    """Give the dataset this name in the report."""
    tools: PathLike | ToolDefinition | Sequence[PathLike | ToolDefinition] | None
    """Offer the tools that this file defines, as a list or as an OpenAPI document. The dataset then has the columns
    `query` and `tool`. You can give several."""
    mcp: PathLike | Sequence[PathLike] | None
    """Offer the tools that an MCP server lists. Give its command, its URL, or a client's configuration file with
    several servers. No tool is called. You can give several."""
    reader: Reader | None
    """Read the dataset with the function read(path) in this Python file, which yields one dict for each row."""
    columns: Mapping[str, str]
    """Read a field from the column with this name, number or nested path."""
    encoding: str | None
    """Read the file in this encoding. Default: as detected."""
    answer_base: Literal[0, 1, "text"] | None
    """Say whether an answer key counts the options from 0 or from 1, or is an option's text."""
    ignore_columns: str | Sequence[str]
    """Read the file as if it did not have these columns. LABEL:NAME is one dataset's column."""
    queries: bool
    """Treat the rows as users' queries, and send them as they are."""
    prompt: PathLike | None
    """Use the template in this file in place of the built-in one."""
    side: Literal["back", "between", "front"] | Sequence[Literal["back", "between", "front"]]
    """Put the filler at each of these places. Default: front, back."""
    pad_tokens: int | Sequence[int]
    """Pad with this many tokens. Several lengths give a curve. Default: 2000."""
    pad_chars: int | Sequence[int]
    """Pad with this many characters, in place of `pad_tokens=`."""
    pad_like_n: int | None
    """Pad the prompt to the length that it has with this many options."""
    pad_unit: Literal["characters", "tokens"]
    """Measure the length for `pad_like_n=` in this unit. Default: tokens."""
    tokenizer: PathLike | None
    """Count the tokens of this Hugging Face model or tokenizer.json. Default: o200k_base."""
    filler_draws: int
    """Draw this many different texts from each filler. Default: 1."""
    labels: Literal["ordered", "shuffled"] | Sequence[Literal["ordered", "shuffled"]]
    """Label the options in order, or shuffled. Shuffled labels tell a preference for a place from a preference for a
    number. Default: ordered."""
    absent: float
    """Take the right option out of this share of the trials. Default: 0."""
    system: PathLike | Sequence[PathLike]
    """Use this system prompt, or the one in this file. Give several to compare them, and `none` to compare with no
    system prompt. Default: none."""
    shots_from: PathLike | None
    """Take the worked examples from this dataset, and from the question's own subject if it has subjects. Default: a
    named benchmark's few-shot split, or else items that are held out of the targets."""
    rematch: bool
    """Ask each wrongly answered question again with only four options."""
    targets: int | None
    """Ask only this many of the dataset's items."""
    protocol: str | None
    """Ask with the prompt, shots and scoring of lm-evaluation-harness: lm-eval scores the letters, as for MMLU, and
    lm-eval:cloze the options' texts, as for ARC. It needs an hf/ model."""
    api_key_env: str | None
    """Send the key that this environment variable holds."""
    temperature: float | None
    """Sample at this temperature. It is sent only when it is given."""
    top_p: float | None
    """Sample from this share of the probability. It is sent only when given."""
    max_tokens: int | None
    """Limit each reply to this many tokens. Default: 16000, or your server's own."""
    max_tokens_field: str | None
    """For openai/ models, send the limit as max_tokens or as max_completion_tokens."""
    reasoning_effort: str | None
    """Ask for this much reasoning, such as low or high."""
    extra_body: Mapping[str, Any]
    """Add these fields to each request."""
    answer_format: Literal["decision", "json", "score", "text"]
    """Get the answer as text, as structured output (json), or as a probability for each option (score and decision).
    Default: text."""
    price: Sequence[float] | None
    """Count this many dollars for a million tokens of input, and of output."""
    rpm: float | None
    """Send at most this many requests a minute."""
    tpm: float | None
    """Send at most this many tokens a minute."""
    timeout: float
    """Give up a call after this many seconds. Default: 600, or no limit for py/ models."""
    outage_wait: float | None
    """Wait this many seconds for a server that has answered before and is now down. Default: 600."""
    headers: Mapping[str, str]
    """Add a header to each request. A $VARIABLE in it is filled in."""
    check_usage: bool
    """The server's token counts are checked for prompts that it silently shortened. Turn this check off with
    `check_usage=False`."""
    device: str | None
    """Run hf/ models on cpu, cuda, cuda:1 or mps. With auto, a model that is larger than one GPU is spread over all
    GPUs, the main memory and the disk. Default: cuda if there is one."""
    dtype: Literal["auto", "bfloat16", "float16", "float32"] | None
    """Load the weights of hf/ models in this type. Default: float32 on a CPU, and otherwise the checkpoint's own."""
    api: Literal["chat", "responses"] | None
    """Ask openai/ and azure/ models through chat completions or through the Responses API. Default: chat, unless the
    model or the server needs responses."""
    revision: str | None
    """Load hf/ models from this branch, tag or commit on the Hub. Default: the commit that the run folder has used,
    or else the newest."""
    trust_remote_code: bool
    """Let hf/ models run the Python code that comes with them. Read that code first."""
    dry_run: bool
    """Show the calls, tokens and cost with a sample prompt, and send nothing."""
    junit: PathLike | None
    """Also write the JUnit XML to this file."""
    markdown: PathLike | None
    """Also write the Markdown summary to this file."""
    batch: bool
    """Use the provider's batch API, at half the price."""
    scheduler: str | None
    """Run hf/ and py/ models on the Dask cluster at this address."""
    retry_errors: bool
    """Send again the calls that ended as `error` or `too_long`."""
    precision: float | None
    """Stop each cell once its verdict is settled and its accuracy is known to within this much, such as 0.05."""
    as_published: bool | None
    """Also ask the benchmark itself: every row once, with its own options in their own order."""


class CheckOptions(ExperimentOptions, total=False):
    """The keywords of `check`."""

    min_accuracy: float | None
    """Also fail a model whose accuracy is below this, such as 0.8."""
    max_unanswered: float | None
    """Fail a model that leaves more than this share of the trials unanswered, up to 0.2."""
    seed: int
    """Make every random draw from this seed. Default: 0."""
    margin: float
    """Count a change in accuracy that is smaller than this as no effect. Default: 0.05."""
    model: Models
    """Ask this model: openai/ID, anthropic/ID, google/ID, azure/ID, bedrock/ID, vertex/ID, hf/NAME,
    py/FILE.py:FUNCTION, baseline/NAME or sim/NAME. You can give several."""
    dataset: Data
    """Use this bundled dataset, a generated task such as match, a benchmark such as mmlu or mmlu:anatomy,
    hf:OWNER/NAME from the Hugging Face Hub, or your own file, folder or glob. You can give several. Default:
    ko-spelling."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""
    sample: int | None
    """Use a random sample of this many queries."""
    env: str | Sequence[str]
    """Draw the wrong options from these environments: easy, full, hard or levels:1-2. Default: full."""
    filler: str | FillerFunction | Sequence[str | FillerFunction]
    """Pad the prompt with each of these fillers. Default: none."""
    perturb: str | OperatorFunction | Sequence[str | OperatorFunction]
    """Also ask each question as these operators change it. Default: none."""
    answer_by: Literal["letter", "number", "text", "tool"] | Sequence[Literal["letter", "number", "text", "tool"]]
    """Have the model name an option in each of these ways. Default: number, or tool for tools."""
    shots: int | Sequence[int]
    """Show this many worked examples, as earlier turns. Default: 0."""
    solver: str | SolverFunction | Sequence[str | SolverFunction]
    """Ask in each of these ways: direct, instruct, cot, react, vote:K, final:K, tournament:K, shortlist:K,
    shortlist-embed:K, prior or shifts. Default: direct."""
    trials: int | Literal["all"] | None
    """This is another name for `max_trials=`."""
    base_url: str | None
    """Call this server in place of the vendor's own."""
    concurrency: int | None
    """Send each model this many calls at once. Default: 8, or 1 for py/ models."""
    yes: bool
    """Accept a large or unknown bill without being asked."""
    max_cost: float | None
    """Stop before spending more than this many dollars. The run can be resumed."""
    max_calls: int | None
    """Stop after this many requests. The run can be resumed."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""


class CureOptions(ExperimentOptions, total=False):
    """The keywords of `cure`."""

    budget: int
    """Make at most this many calls to each model. Default: an equal share of `max_calls=`, or else 10000."""
    seed: int
    """Make every random draw from this seed. Default: 0."""
    margin: float
    """Prefer a cheaper cure if its success rate is within this much of the best. Default: 0.05."""
    model: Models
    """Ask this model: openai/ID, anthropic/ID, google/ID, azure/ID, bedrock/ID, vertex/ID, hf/NAME,
    py/FILE.py:FUNCTION, baseline/NAME or sim/NAME. You can give several."""
    dataset: Data
    """Use this bundled dataset, a generated task such as match, a benchmark such as mmlu or mmlu:anatomy,
    hf:OWNER/NAME from the Hugging Face Hub, or your own file, folder or glob. You can give several. Default:
    ko-spelling."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""
    sample: int | None
    """Use a random sample of this many queries."""
    env: str | Sequence[str]
    """Draw the wrong options from these environments: easy, full, hard or levels:1-2. Default: full."""
    filler: str | FillerFunction | Sequence[str | FillerFunction]
    """Pad the prompt with each of these fillers. Default: none."""
    perturb: str | OperatorFunction | Sequence[str | OperatorFunction]
    """Also ask each question as these operators change it. Default: none."""
    answer_by: Literal["letter", "number", "text", "tool"] | Sequence[Literal["letter", "number", "text", "tool"]]
    """Have the model name an option in each of these ways. Default: number, letter, text; or tool and number for
    tools."""
    shots: int | Sequence[int]
    """This must be 0, since `choose` has no worked examples to show. Default: 0."""
    solver: str | SolverFunction | Sequence[str | SolverFunction]
    """Try these solvers beside `direct`. Default: instruct, cot, prior, shifts:4, vote:3, final:3, tournament:5,
    tournament:10, shortlist:5, shortlist:10."""
    trials: int | Literal["all"] | None
    """Run at most this many trials of a cure in the search, and again to confirm it. Default: 300."""
    base_url: str | None
    """Call this server in place of the vendor's own."""
    concurrency: int | None
    """Send each model this many calls at once. Default: 8, or 1 for py/ models."""
    yes: bool
    """Accept a large or unknown bill without being asked."""
    max_cost: float | None
    """Stop before spending more than this many dollars. The run can be resumed."""
    max_calls: int | None
    """Stop after this many requests. The run can be resumed."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""


class DatasetAuditOptions(TypedDict, total=False):
    """The keywords of `dataset_audit`."""

    tools: PathLike | ToolDefinition | Sequence[PathLike | ToolDefinition] | None
    """Offer the tools that this file defines, as a list or as an OpenAPI document. The dataset then has the columns
    `query` and `tool`. You can give several."""
    mcp: PathLike | Sequence[PathLike] | None
    """Offer the tools that an MCP server lists. Give its command, its URL, or a client's configuration file with
    several servers. No tool is called. You can give several."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    reader: Reader | None
    """Read the dataset with the function read(path) in this Python file, which yields one dict for each row."""
    columns: Mapping[str, str]
    """Read a field from the column with this name, number or nested path."""
    encoding: str | None
    """Read the file in this encoding. Default: as detected."""
    answer_base: Literal[0, 1, "text"] | None
    """Say whether an answer key counts the options from 0 or from 1, or is an option's text."""
    ignore_columns: str | Sequence[str]
    """Read the file as if it did not have these columns. LABEL:NAME is one dataset's column."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""


class DatasetBuildOptions(TypedDict, total=False):
    """The keywords of `dataset_build`."""

    agreement: Literal["covered", "strict"]
    """Keep a pair if the checkers agree on it by this rule. Default: covered."""
    verdicts: PathLike | Sequence[PathLike]
    """Count the verdicts in this file as another checker's."""
    reading: PathLike | Sequence[PathLike]
    """Count the blind reading that this file holds."""
    list_sentences: PathLike | None
    """Only write the sentences to this file, as a CSV to fill in."""
    inject: str | Sequence[str]
    """Make these kinds of error in the clean sentences. Default: every kind."""
    about: PathLike | None
    """Put this Markdown into the card, to say who wrote the data and how."""
    checkers: str | Sequence[str]
    """Use these checkers, or `none`. Default: the language's own."""
    seed: int
    """Make every random draw from this seed. Default: 0."""
    plugin_dirs: PathLike | Sequence[PathLike]
    """Also look for plugins in this folder."""
    model: Models
    """Ask this model: openai/ID, anthropic/ID, google/ID, azure/ID, bedrock/ID, vertex/ID, hf/NAME,
    py/FILE.py:FUNCTION, baseline/NAME or sim/NAME. You can give several."""
    generator: Models
    """Have this model write the rewordings, or the queries for tools."""
    judge: Models
    """Have this model check the rewordings, and the options that a question borrows from others."""
    pool: PathLike | None
    """Read the candidates for the easy environment's pool from this file."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    columns: Mapping[str, str]
    """Read a field from the column with this name, number or nested path."""
    encoding: str | None
    """Read the file in this encoding. Default: as detected."""
    base_url: str | None
    """Call this server in place of the vendor's own."""
    api_key_env: str | None
    """Send the key that this environment variable holds."""
    temperature: float | None
    """Sample at this temperature. It is sent only when it is given."""
    top_p: float | None
    """Sample from this share of the probability. It is sent only when given."""
    max_tokens: int | None
    """Limit each reply to this many tokens. Default: 16000, or your server's own."""
    max_tokens_field: str | None
    """For openai/ models, send the limit as max_tokens or as max_completion_tokens."""
    reasoning_effort: str | None
    """Ask for this much reasoning, such as low or high."""
    extra_body: Mapping[str, Any]
    """Add these fields to each request."""
    answer_format: Literal["decision", "json", "score", "text"]
    """Get the answer as text, as structured output (json), or as a probability for each option (score and decision).
    Default: text."""
    price: Sequence[float] | None
    """Count this many dollars for a million tokens of input, and of output."""
    concurrency: int | None
    """Send each model this many calls at once. Default: 8, or 1 for py/ models."""
    rpm: float | None
    """Send at most this many requests a minute."""
    tpm: float | None
    """Send at most this many tokens a minute."""
    timeout: float
    """Give up a call after this many seconds. Default: 600, or no limit for py/ models."""
    outage_wait: float | None
    """Wait this many seconds for a server that has answered before and is now down. Default: 600."""
    headers: Mapping[str, str]
    """Add a header to each request. A $VARIABLE in it is filled in."""
    check_usage: bool
    """The server's token counts are checked for prompts that it silently shortened. Turn this check off with
    `check_usage=False`."""
    device: str | None
    """Run hf/ models on cpu, cuda, cuda:1 or mps. With auto, a model that is larger than one GPU is spread over all
    GPUs, the main memory and the disk. Default: cuda if there is one."""
    dtype: Literal["auto", "bfloat16", "float16", "float32"] | None
    """Load the weights of hf/ models in this type. Default: float32 on a CPU, and otherwise the checkpoint's own."""
    api: Literal["chat", "responses"] | None
    """Ask openai/ and azure/ models through chat completions or through the Responses API. Default: chat, unless the
    model or the server needs responses."""
    revision: str | None
    """Load hf/ models from this branch, tag or commit on the Hub. Default: the commit that the run folder has used,
    or else the newest."""
    trust_remote_code: bool
    """Let hf/ models run the Python code that comes with them. Read that code first."""
    dry_run: bool
    """Show the calls, tokens and cost with a sample prompt, and send nothing."""
    max_cost: float | None
    """Stop before spending more than this many dollars. The run can be resumed."""
    max_calls: int | None
    """Stop after this many requests. The run can be resumed."""
    batch: bool
    """Use the provider's batch API, at half the price."""
    scheduler: str | None
    """Run hf/ and py/ models on the Dask cluster at this address."""
    retry_errors: bool
    """Send again the calls that ended as `error` or `too_long`."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""


class DatasetShowOptions(TypedDict, total=False):
    """The keywords of `dataset_show`."""

    tools: PathLike | ToolDefinition | Sequence[PathLike | ToolDefinition] | None
    """Offer the tools that this file defines, as a list or as an OpenAPI document. The dataset then has the columns
    `query` and `tool`. You can give several."""
    mcp: PathLike | Sequence[PathLike] | None
    """Offer the tools that an MCP server lists. Give its command, its URL, or a client's configuration file with
    several servers. No tool is called. You can give several."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    reader: Reader | None
    """Read the dataset with the function read(path) in this Python file, which yields one dict for each row."""
    columns: Mapping[str, str]
    """Read a field from the column with this name, number or nested path."""
    encoding: str | None
    """Read the file in this encoding. Default: as detected."""
    answer_base: Literal[0, 1, "text"] | None
    """Say whether an answer key counts the options from 0 or from 1, or is an option's text."""
    ignore_columns: str | Sequence[str]
    """Read the file as if it did not have these columns. LABEL:NAME is one dataset's column."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""


class ExportOptions(TypedDict, total=False):
    """The keywords of `export`."""

    seed: int
    """Make every random draw from this seed. Default: 0."""
    plugin_dirs: PathLike | Sequence[PathLike]
    """Also look for plugins in this folder."""
    dataset: Data
    """Use this bundled dataset, a generated task such as match, a benchmark such as mmlu or mmlu:anatomy,
    hf:OWNER/NAME from the Hugging Face Hub, or your own file, folder or glob. You can give several. Default:
    ko-spelling."""
    label: str | None
    """Give the dataset this name in the report."""
    tools: PathLike | ToolDefinition | Sequence[PathLike | ToolDefinition] | None
    """Offer the tools that this file defines, as a list or as an OpenAPI document. The dataset then has the columns
    `query` and `tool`. You can give several."""
    mcp: PathLike | Sequence[PathLike] | None
    """Offer the tools that an MCP server lists. Give its command, its URL, or a client's configuration file with
    several servers. No tool is called. You can give several."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    reader: Reader | None
    """Read the dataset with the function read(path) in this Python file, which yields one dict for each row."""
    columns: Mapping[str, str]
    """Read a field from the column with this name, number or nested path."""
    encoding: str | None
    """Read the file in this encoding. Default: as detected."""
    answer_base: Literal[0, 1, "text"] | None
    """Say whether an answer key counts the options from 0 or from 1, or is an option's text."""
    ignore_columns: str | Sequence[str]
    """Read the file as if it did not have these columns. LABEL:NAME is one dataset's column."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""
    queries: bool
    """Treat the rows as users' queries, and send them as they are."""
    sample: int | None
    """Use a random sample of this many queries."""
    prompt: PathLike | None
    """Use the template in this file in place of the built-in one."""
    n: int | Literal["auto"] | Sequence[int | Literal["auto"]]
    """Ask each question with this many options. Default: 4, 10, 50, 100."""
    env: str | Sequence[str]
    """Draw the wrong options from these environments: easy, full, hard or levels:1-2. Default: full, and easy too if
    the dataset has a pool or groups."""
    filler: str | FillerFunction | Sequence[str | FillerFunction]
    """Pad the prompt with each of these fillers. Default: none."""
    side: Literal["back", "between", "front"] | Sequence[Literal["back", "between", "front"]]
    """Put the filler at each of these places. Default: front, back."""
    pad_tokens: int | Sequence[int]
    """Pad with this many tokens. Several lengths give a curve. Default: 2000."""
    pad_chars: int | Sequence[int]
    """Pad with this many characters, in place of `pad_tokens=`."""
    pad_like_n: int | None
    """Pad the prompt to the length that it has with this many options."""
    pad_unit: Literal["characters", "tokens"]
    """Measure the length for `pad_like_n=` in this unit. Default: tokens."""
    tokenizer: PathLike | None
    """Count the tokens of this Hugging Face model or tokenizer.json. Default: o200k_base."""
    filler_draws: int
    """Draw this many different texts from each filler. Default: 1."""
    perturb: str | OperatorFunction | Sequence[str | OperatorFunction]
    """Also ask each question as these operators change it. Default: none."""
    labels: Literal["ordered", "shuffled"] | Sequence[Literal["ordered", "shuffled"]]
    """Label the options in order, or shuffled. Shuffled labels tell a preference for a place from a preference for a
    number. Default: ordered."""
    answer_by: Literal["letter", "number", "text", "tool"] | Sequence[Literal["letter", "number", "text", "tool"]]
    """Have the model name an option in each of these ways. Default: number, or tool for tools."""
    absent: float
    """Take the right option out of this share of the trials. Default: 0."""
    system: PathLike | Sequence[PathLike]
    """Use this system prompt, or the one in this file. Give several to compare them, and `none` to compare with no
    system prompt. Default: none."""
    shots: int | Sequence[int]
    """Show this many worked examples, as earlier turns. Default: 0."""
    shots_from: PathLike | None
    """Take the worked examples from this dataset, and from the question's own subject if it has subjects. Default: a
    named benchmark's few-shot split, or else items that are held out of the targets."""
    solver: str | SolverFunction | Sequence[str | SolverFunction]
    """Ask in each of these ways: direct, instruct, cot, react, vote:K, final:K, tournament:K, shortlist:K,
    shortlist-embed:K, prior or shifts. Default: direct."""
    rematch: bool
    """Ask each wrongly answered question again with only four options."""
    trials: int | Literal["all"] | None
    """Run this many trials for each model under each condition. `all` is one trial for each item. Default: 300."""
    targets: int | None
    """Ask only this many of the dataset's items."""
    protocol: str | None
    """Ask with the prompt, shots and scoring of lm-evaluation-harness: lm-eval scores the letters, as for MMLU, and
    lm-eval:cloze the options' texts, as for ARC. It needs an hf/ model."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""


class GapAnalyzeOptions(TypedDict, total=False):
    """The keywords of `gap_analyze`."""

    answers: Literal["exact", "normalized"]
    """Compare answers as strings (exact), or by their value (normalized). Default: normalized."""
    count_rejected: bool
    """Count a rejected variant as a changed answer."""
    draws: int
    """Make this many draws in each bootstrap. Default: 9999."""
    embeddings: bool
    """Also match variants on embedding distance. This needs the `embed` extra."""
    held_out: str | Sequence[str]
    """Keep this model out of the panel, and report it separately."""
    families: Mapping[str, str]
    """Put a model into a family. Default: the letters that its name starts with."""
    probe_items: int
    """Draw this many items for the probe. Default: 10."""
    align_threshold: float
    """Count two reasoning steps as a match from this TF-IDF cosine upwards. Default: 0.5."""
    capable_from: float
    """Count an agent as capable from this accuracy on the original questions. Default: 0.65."""
    tractable: str | Sequence[str]
    """Count this dataset as tractable, in the split by capability. You can give several. Default: GSM8K, HotpotQA
    and the bundled sets like them."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    columns: Mapping[str, str]
    """Read a field from the column with this name, number or nested path."""
    encoding: str | None
    """Read the file in this encoding. Default: as detected."""
    by: str | Sequence[str]
    """Compare the gap within each dataset by these columns of its questions. Default: subject, or paths in the
    bundled sets."""


class GapRunOptions(ExperimentOptions, total=False):
    """The keywords of `gap_run`."""

    answers: Literal["exact", "normalized"]
    """Compare answers as strings (exact), or by their value (normalized). Default: normalized."""
    count_rejected: bool
    """Count a rejected variant as a changed answer."""
    draws: int
    """Make this many draws in each bootstrap. Default: 9999."""
    embeddings: bool
    """Also match variants on embedding distance. This needs the `embed` extra."""
    held_out: str | Sequence[str]
    """Keep this model out of the panel, and report it separately."""
    families: Mapping[str, str]
    """Put a model into a family. Default: the letters that its name starts with."""
    probe_items: int
    """Draw this many items for the probe. Default: 10."""
    align_threshold: float
    """Count two reasoning steps as a match from this TF-IDF cosine upwards. Default: 0.5."""
    capable_from: float
    """Count an agent as capable from this accuracy on the original questions. Default: 0.65."""
    tractable: str | Sequence[str]
    """Count this dataset as tractable, in the split by capability. You can give several. Default: GSM8K, HotpotQA
    and the bundled sets like them."""
    seed: int
    """Make every random draw from this seed. Default: 0."""
    margin: float
    """Count a change in accuracy that is smaller than this as no effect. Default: 0.05."""
    model: Models
    """Ask this model: openai/ID, anthropic/ID, google/ID, azure/ID, bedrock/ID, vertex/ID, hf/NAME,
    py/FILE.py:FUNCTION, baseline/NAME or sim/NAME. You can give several."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    by: str | Sequence[str]
    """Compare the gap within each dataset by these columns of its questions. Default: subject, or paths in the
    bundled sets."""
    sample: int | None
    """Use a random sample of this many queries."""
    n: int | Literal["auto"] | Sequence[int | Literal["auto"]]
    """Show this many options, if the benchmark is multiple-choice. Default: 4."""
    env: str | Sequence[str]
    """Draw the wrong options from these environments: easy, full, hard or levels:1-2. Default: full."""
    filler: str | FillerFunction | Sequence[str | FillerFunction]
    """Pad the prompt with each of these fillers. Default: none."""
    perturb: str | OperatorFunction | Sequence[str | OperatorFunction]
    """Also ask each question as these operators change it. Default: none."""
    answer_by: Literal["letter", "number", "text", "tool"] | Sequence[Literal["letter", "number", "text", "tool"]]
    """Have the model name an option in each of these ways. Default: number, or tool for tools."""
    shots: int | Sequence[int]
    """Show this many worked examples, as earlier turns. Default: 0."""
    solver: str | SolverFunction | Sequence[str | SolverFunction]
    """Use these scaffolds: direct, cot, react or react:STEPS. Default: cot, react."""
    trials: int | Literal["all"] | None
    """Ask this many items of each benchmark. Default: all."""
    base_url: str | None
    """Call this server in place of the vendor's own."""
    concurrency: int | None
    """Send each model this many calls at once. Default: 8, or 1 for py/ models."""
    yes: bool
    """Accept a large or unknown bill without being asked."""
    max_cost: float | None
    """Stop before spending more than this many dollars. The run can be resumed."""
    max_calls: int | None
    """Stop after this many requests. The run can be resumed."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""


class PadOptions(ExperimentOptions, total=False):
    """The keywords of `pad`."""

    control_filler: str | FillerFunction
    """Pad the 4 options of the control with this filler. The main result rests on that control. Default: prose in
    the dataset's language."""
    seed: int
    """Make every random draw from this seed. Default: 0."""
    margin: float
    """Count a change in accuracy that is smaller than this as no effect. Default: 0.05."""
    model: Models
    """Ask this model: openai/ID, anthropic/ID, google/ID, azure/ID, bedrock/ID, vertex/ID, hf/NAME,
    py/FILE.py:FUNCTION, baseline/NAME or sim/NAME. You can give several."""
    dataset: Data
    """Use this bundled dataset, a generated task such as match, a benchmark such as mmlu or mmlu:anatomy,
    hf:OWNER/NAME from the Hugging Face Hub, or your own file, folder or glob. You can give several. Default:
    ko-spelling."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""
    sample: int | None
    """Use a random sample of this many queries."""
    env: str | Sequence[str]
    """Draw the wrong options from these environments: easy, full, hard or levels:1-2. Default: full."""
    filler: str | FillerFunction | Sequence[str | FillerFunction]
    """Also add each of these fillers to the long list, to see what a still longer prompt does. Default: ko-prose,
    en-prose, symbols, ko-list."""
    perturb: str | OperatorFunction | Sequence[str | OperatorFunction]
    """Also ask each question as these operators change it. Default: none."""
    answer_by: Literal["letter", "number", "text", "tool"] | Sequence[Literal["letter", "number", "text", "tool"]]
    """Have the model name an option in each of these ways. Default: number, or tool for tools."""
    shots: int | Sequence[int]
    """Show this many worked examples, as earlier turns. Default: 0."""
    solver: str | SolverFunction | Sequence[str | SolverFunction]
    """Ask in each of these ways: direct, instruct, cot, react, vote:K, final:K, tournament:K, shortlist:K,
    shortlist-embed:K, prior or shifts. Default: direct."""
    trials: int | Literal["all"] | None
    """Run this many trials for each model under each condition. `all` is one trial for each item. Default: 300."""
    base_url: str | None
    """Call this server in place of the vendor's own."""
    concurrency: int | None
    """Send each model this many calls at once. Default: 8, or 1 for py/ models."""
    yes: bool
    """Accept a large or unknown bill without being asked."""
    max_cost: float | None
    """Stop before spending more than this many dollars. The run can be resumed."""
    max_calls: int | None
    """Stop after this many requests. The run can be resumed."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""


class PerturbOptions(ExperimentOptions, total=False):
    """The keywords of `perturb`."""

    profile: Literal["full", "shadow", "smoke"]
    """Choose how much to test. smoke takes a few queries and the cheapest operators, full takes all, and shadow
    takes a sample of a log of any size. Default: full."""
    similarity: str
    """Compare two answers by lexical, embed, nli, judge or FILE.py:FUNCTION. Default: lexical."""
    semantic_threshold: float
    """Count two answers as the same if their similarity is at least this. Default: 0.75."""
    consistency_target: float
    """Require this mean similarity between the original and the perturbed answers. Default: 0.8."""
    stability_target: float
    """Require this share of the answers to stay the same. Default: 0.75."""
    refusal_target: float
    """Require this share of the pairs to agree on whether the bot refuses. Default: 0.95."""
    max_degradation: float
    """Allow accuracy to fall by at most this much. Default: 0.05."""
    each_segment: bool
    """Hold every operator, category and language to the targets."""
    noise_margin: float | None
    """Set the targets this far below the bot's own figures when it is asked the same query twice."""
    seed: int
    """Make every random draw from this seed. Default: 0."""
    margin: float
    """Count a change in accuracy that is smaller than this as no effect. Default: 0.05."""
    model: Models
    """Ask this model: openai/ID, anthropic/ID, google/ID, azure/ID, bedrock/ID, vertex/ID, hf/NAME,
    py/FILE.py:FUNCTION, baseline/NAME or sim/NAME. You can give several."""
    pool: PathLike | None
    """Draw the options of the easy environment from these clean sentences."""
    lang: str | None
    """Treat the text as this language, such as en, ko or zh. Default: the file's own, or as detected."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""
    sample: int | None
    """Use a random sample of this many queries. Default: 50 for smoke, 200 for shadow."""
    n: int | Literal["auto"] | Sequence[int | Literal["auto"]]
    """Ask each question with this many options."""
    env: str | Sequence[str]
    """Draw the wrong options from these environments: easy, full, hard or levels:1-2. Default: full, and easy too if
    the dataset has a pool or groups."""
    filler: str | FillerFunction | Sequence[str | FillerFunction]
    """Pad the prompt with each of these fillers. Default: none."""
    perturb: str | OperatorFunction | Sequence[str | OperatorFunction]
    """Use only these operators. Default: those of the profile."""
    answer_by: Literal["letter", "number", "text", "tool"] | Sequence[Literal["letter", "number", "text", "tool"]]
    """Have the model name an option in each of these ways. Default: number, or tool for tools."""
    shots: int | Sequence[int]
    """Show this many worked examples, as earlier turns. Default: 0."""
    solver: str | SolverFunction | Sequence[str | SolverFunction]
    """Ask in each of these ways: direct, instruct, cot, react, vote:K, final:K, tournament:K, shortlist:K,
    shortlist-embed:K, prior or shifts. Default: direct."""
    trials: int | Literal["all"] | None
    """Run this many trials for each model under each condition. `all` is one trial for each item. Default: 300."""
    base_url: str | None
    """Call this server in place of the vendor's own."""
    concurrency: int | None
    """Send each model this many calls at once. Default: 8, or 1 for py/ models."""
    yes: bool
    """Accept a large or unknown bill without being asked."""
    max_cost: float | None
    """Stop before spending more than this many dollars. The run can be resumed."""
    max_calls: int | None
    """Stop after this many requests. The run can be resumed."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""


class RunOptions(TypedDict, total=False):
    """The keywords of `run`."""

    build: str | None
    """Name the version of the model that is tested. Stored replies are reused only under the same name. Without a
    name, a gate that has finished asks again."""
    dry_run: bool
    """Show the calls, tokens and cost with a sample prompt, and send nothing."""
    yes: bool
    """Accept a large or unknown bill without being asked."""
    junit: PathLike | None
    """Also write the JUnit XML to this file."""
    markdown: PathLike | None
    """Also write the Markdown summary to this file."""
    max_cost: float | None
    """Stop before spending more than this many dollars. The run can be resumed."""
    max_calls: int | None
    """Stop after this many requests. The run can be resumed."""
    batch: bool
    """Use the provider's batch API, at half the price."""
    scheduler: str | None
    """Run hf/ and py/ models on the Dask cluster at this address."""
    retry_errors: bool
    """Send again the calls that ended as `error` or `too_long`."""
    out: PathLike | None
    """Write to this folder. Default: a folder under runs/."""
    precision: float | None
    """Stop each cell once its verdict is settled and its accuracy is known to within this much, such as 0.05."""


class ScaleOptions(ExperimentOptions, total=False):
    """The keywords of `scale`."""

    margin: float
    """For tools, accept a fall in accuracy of up to this much. Default: 0.05."""
    by: str | Sequence[str]
    """Break the results down by these columns. Default: subject and lang."""
    sample: int | None
    """Use a random sample of this many queries."""
    filler: str | FillerFunction | Sequence[str | FillerFunction]
    """Pad the prompt with each of these fillers. Default: none."""
    perturb: str | OperatorFunction | Sequence[str | OperatorFunction]
    """Also ask each question as these operators change it. Default: none."""
    answer_by: Literal["letter", "number", "text", "tool"] | Sequence[Literal["letter", "number", "text", "tool"]]
    """Have the model name an option in each of these ways. Default: number, or tool for tools."""
    shots: int | Sequence[int]
    """Show this many worked examples, as earlier turns. Default: 0."""
