"""An experiment as its author describes it. Every command builds one, and an experiment file is one, key for key.

The names and the order of the fields are stored in run folders, so a new field goes at the end and has a default.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from mcq_robust.config.option import Group, Option
from mcq_robust.core.labels import AnswerBy

FORMAT = 1
MOST_OPTIONS = 1000
NONE = "none"
"""In a grid's list of fillers, perturbations or system prompts: the arm without one."""
AUTO = "auto"
"""In place of a grid's N: search for each model's effective options."""

TIMEOUT = 600.0
# The fields for these stay unset unless they are given, since a stored run must tell the two cases apart.
DEFAULT_TRIALS = 300
DEFAULT_MAX_TOKENS = 16_000
"""It is generous, because thinking counts against it."""
DEFAULT_PAD_TOKENS = 2000
DEFAULT_OUTAGE_WAIT = 600.0
DEFAULT_TOKENIZER = "o200k_base"

Count = Annotated[int, Meta(ge=1, le=10_000_000)]
OptionCount = Annotated[int, Meta(ge=2, le=MOST_OPTIONS)]
Amount = Annotated[float, Meta(gt=0, le=1e12)]
Dollars = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Api = Literal["chat", "responses"]


class TomlTable(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A table of an experiment file."""


class ModelSpec(TomlTable, frozen=True):
    """A model, with its settings and the way to its server."""

    name: str
    label: str | None = None
    """Its name in the report."""
    base_url: Annotated[
        str | None, Option("Call this server in place of the vendor's own.", Group.SERVICE, "URL", is_common=True)
    ] = None
    api_key_env: Annotated[
        str | None, Option("Send the key that this environment variable holds.", Group.SERVICE, "VARIABLE")
    ] = None
    temperature: Annotated[
        Annotated[float, Meta(ge=0, le=100)] | None,
        Option("Sample at this temperature. It is sent only when it is given.", Group.MODEL),
    ] = None
    top_p: Annotated[
        Share | None, Option("Sample from this share of the probability. It is sent only when given.", Group.MODEL)
    ] = None
    max_tokens: Annotated[
        Count | None,
        Option(
            "Limit each reply to this many tokens.",
            Group.MODEL,
            default_text=f"{DEFAULT_MAX_TOKENS}, or your server's own",
        ),
    ] = None
    max_tokens_field: Annotated[
        str | None,
        Option("For openai/ models, send the limit as max_tokens or as max_completion_tokens.", Group.MODEL, "NAME"),
    ] = None
    reasoning_effort: Annotated[
        str | None, Option("Ask for this much reasoning, such as low or high.", Group.MODEL, "LEVEL", words=("none",))
    ] = None
    extra_body: Annotated[dict[str, Any], Option("Add these fields to each request.", Group.MODEL, "JSON")] = {}
    answer_format: Annotated[
        Literal["text", "json", "score", "decision"],
        Option(
            "Get the answer as text, as structured output (json), or as a probability for each option (score "
            "and decision).",
            Group.MODEL,
        ),
    ] = "text"
    price: Annotated[
        tuple[Dollars, Dollars] | None,
        Option("Count this many dollars for a million tokens of input, and of output.", Group.PAYING, "IN,OUT"),
    ] = None
    concurrency: Annotated[
        Annotated[int, Meta(ge=1, le=4096)] | None,
        Option("Send each model this many calls at once.", Group.SERVICE, default_text="8, or 1 for py/ models"),
    ] = None
    rpm: Annotated[Amount | None, Option("Send at most this many requests a minute.", Group.SERVICE)] = None
    tpm: Annotated[Amount | None, Option("Send at most this many tokens a minute.", Group.SERVICE)] = None
    timeout: Annotated[
        Amount,
        Option(
            "Give up a call after this many seconds.",
            Group.SERVICE,
            "SECONDS",
            default_text=f"{TIMEOUT:g}, or no limit for py/ models",
        ),
    ] = TIMEOUT
    outage_wait: Annotated[
        Annotated[float, Meta(ge=0, le=1e9)] | None,
        Option(
            "Wait this many seconds for a server that has answered before and is now down.",
            Group.SERVICE,
            "SECONDS",
            default_text=f"{DEFAULT_OUTAGE_WAIT:g}",
        ),
    ] = None
    headers: Annotated[
        dict[str, str],
        Option(
            "Add a header to each request. A $VARIABLE in it is filled in.",
            Group.SERVICE,
            "'NAME: VALUE'",
            flags=("--header",),
            separator=":",
        ),
    ] = {}
    check_usage: Annotated[
        bool,
        Option(
            "The server's token counts are checked for prompts that it silently shortened. Turn this check off "
            "with --no-usage-check.",
            Group.SERVICE,
            flags=("--no-usage-check",),
        ),
    ] = True
    device: Annotated[
        str | None,
        Option(
            "Run hf/ models on cpu, cuda, cuda:1 or mps. With auto, a model that is larger than one GPU is spread over "
            "all GPUs, the main memory and the disk.",
            Group.MODEL,
            "NAME",
            default_text="cuda if there is one",
            words=("auto",),
        ),
    ] = None
    dtype: Annotated[
        Literal["float32", "bfloat16", "float16", "auto"] | None,
        Option(
            "Load the weights of hf/ models in this type.",
            Group.MODEL,
            default_text="float32 on a CPU, and otherwise the checkpoint's own",
        ),
    ] = None
    api: Annotated[
        Api | None,
        Option(
            "Ask openai/ and azure/ models through chat completions or through the Responses API.",
            Group.MODEL,
            default_text="chat, unless the model or the server needs responses",
        ),
    ] = None

    revision: Annotated[
        Annotated[str, Meta(min_length=1)] | None,
        Option(
            "Load hf/ models from this branch, tag or commit on the Hub.",
            Group.MODEL,
            "REV",
            default_text="the commit that the run folder has used, or else the newest",
            words=("main",),
        ),
    ] = None
    trust_remote_code: Annotated[
        bool, Option("Let hf/ models run the Python code that comes with them. Read that code first.", Group.MODEL)
    ] = False


class Source(TomlTable, frozen=True):
    """A dataset, and how to read it."""

    dataset: Annotated[
        str,
        Option(
            "Use this bundled dataset, a generated task such as match, a benchmark such as mmlu or mmlu:anatomy, "
            "hf:OWNER/NAME from the Hugging Face Hub, or your own file, folder or glob. You can give several.",
            Group.READING,
            "[LABEL=]NAME|PATH",
            is_common=True,
            python_type="Data",
            object_type="TaskFunction",
        ),
    ] = "ko-spelling"
    label: Annotated[str | None, Option("Give the dataset this name in the report.")] = None
    tools: Annotated[
        tuple[str, ...] | None,
        Option(
            "Offer the tools that this file defines, as a list or as an OpenAPI document. The dataset then has the "
            "columns `query` and `tool`. You can give several.",
            Group.READING,
            "FILE",
            object_type="ToolDefinition",
            is_path=True,
            splits_commas=False,
        ),
    ] = None
    mcp: Annotated[
        tuple[str, ...] | None,
        Option(
            "Offer the tools that an MCP server lists. Give its command, its URL, or a client's configuration file "
            "with several servers. No tool is called. You can give several.",
            Group.READING,
            "COMMAND|URL|FILE",
            is_path=True,
            splits_commas=False,
        ),
    ] = None
    pool: Annotated[
        str | None,
        Option(
            "Draw the options of the easy environment from these clean sentences.", Group.READING, "FILE", is_path=True
        ),
    ] = None
    lang: Annotated[
        str | None,
        Option(
            "Treat the text as this language, such as en, ko or zh.",
            Group.READING,
            "CODE",
            default_text="the file's own, or as detected",
        ),
    ] = None
    reader: Annotated[
        str | None,
        Option(
            "Read the dataset with the function read(path) in this Python file, which yields one dict for each row.",
            Group.READING,
            "[LABEL:]FILE.py",
            is_path=True,
            python_type="Reader",
            object_type="ReaderFunction",
        ),
    ] = None
    columns: Annotated[
        dict[str, str],
        Option(
            "Read a field from the column with this name, number or nested path.",
            Group.READING,
            "FIELD=COLUMN",
            flags=("--column",),
        ),
    ] = {}
    encoding: Annotated[
        str | None, Option("Read the file in this encoding.", Group.READING, "NAME", default_text="as detected")
    ] = None
    answer_base: Annotated[
        Literal[0, 1] | Literal["text"] | None,  # msgspec 0.19 cannot inspect a mixed Literal
        Option("Say whether an answer key counts the options from 0 or from 1, or is an option's text.", Group.READING),
    ] = None
    ignore_columns: Annotated[
        tuple[str, ...],
        Option(
            "Read the file as if it did not have these columns. LABEL:NAME is one dataset's column.",
            Group.READING,
            "NAME",
            flags=("--ignore-column",),
        ),
    ] = ()
    by: Annotated[
        tuple[str, ...],
        Option("Break the results down by these columns.", Group.READING, "COLUMN", default_text="subject and lang"),
    ] = ()
    queries: Annotated[bool, Option("Treat the rows as users' queries, and send them as they are.")] = False
    sample: Annotated[Count | None, Option("Use a random sample of this many queries.")] = None


class Grid(Source, frozen=True):
    """The conditions under which a dataset is asked. Every combination of its lists is run on every model."""

    prompt: Annotated[
        str | None,
        Option("Use the template in this file in place of the built-in one.", Group.ASKING, "FILE", is_path=True),
    ] = None
    n: Annotated[
        tuple[OptionCount | Literal["auto"], ...],
        Option("Ask each question with this many options.", Group.TRIALS, "N", is_common=True),
    ] = ()
    env: Annotated[
        tuple[str, ...],
        Option(
            "Draw the wrong options from these environments: easy, full, hard or levels:1-2.",
            Group.TRIALS,
            "NAME",
            default_text="full, and easy too if the dataset has a pool or groups",
            words=("easy", "full", "hard"),
        ),
    ] = ()
    filler: Annotated[
        tuple[str, ...],
        Option("Pad the prompt with each of these fillers.", Group.PADDING, "NAME", object_type="FillerFunction"),
    ] = (NONE,)
    side: Annotated[
        tuple[Literal["front", "back", "between"], ...],
        Option("Put the filler at each of these places.", Group.PADDING),
    ] = ("front", "back")
    pad_tokens: Annotated[
        tuple[Annotated[int, Meta(ge=50, le=2_000_000)], ...],
        Option(
            "Pad with this many tokens. Several lengths give a curve.",
            Group.PADDING,
            "T",
            default_text=str(DEFAULT_PAD_TOKENS),
        ),
    ] = ()
    pad_chars: Annotated[
        tuple[Annotated[int, Meta(ge=50, le=10_000_000)], ...],
        Option("Pad with this many characters, in place of --pad-tokens.", Group.PADDING, "C"),
    ] = ()
    pad_like_n: Annotated[
        OptionCount | None, Option("Pad the prompt to the length that it has with this many options.")
    ] = None
    pad_unit: Annotated[
        Literal["tokens", "characters"], Option("Measure the length for --pad-like-n in this unit.")
    ] = "tokens"
    tokenizer: Annotated[
        str | None,
        Option(
            "Count the tokens of this Hugging Face model or tokenizer.json.",
            Group.PADDING,
            "NAME|FILE",
            default_text=DEFAULT_TOKENIZER,
            is_path=True,
        ),
    ] = None
    filler_draws: Annotated[
        int, Meta(ge=1, le=1000), Option("Draw this many different texts from each filler.", Group.PADDING, "K")
    ] = 1
    perturb: Annotated[
        tuple[str, ...],
        Option(
            "Also ask each question as these operators change it.", metavar="OPERATOR", object_type="OperatorFunction"
        ),
    ] = (NONE,)
    labels: Annotated[
        tuple[Literal["ordered", "shuffled"], ...],
        Option(
            "Label the options in order, or shuffled. Shuffled labels tell a preference for a place from a "
            "preference for a number."
        ),
    ] = ("ordered",)
    answer_by: Annotated[
        tuple[AnswerBy, ...],
        Option(
            "Have the model name an option in each of these ways.",
            Group.ASKING,
            default_text="number, or tool for tools",
        ),
    ] = ()
    absent: Annotated[
        float, Meta(ge=0, lt=1), Option("Take the right option out of this share of the trials.", metavar="SHARE")
    ] = 0.0
    system: Annotated[
        tuple[str, ...],
        Option(
            "Use this system prompt, or the one in this file. Give several to compare them, and `none` to "
            "compare with no system prompt.",
            Group.ASKING,
            "TEXT|FILE",
            is_path=True,
            splits_commas=False,
            words=(NONE,),
        ),
    ] = (NONE,)
    shots: Annotated[
        tuple[Annotated[int, Meta(ge=0, le=100)], ...],
        Option("Show this many worked examples, as earlier turns.", Group.ASKING, "K"),
    ] = (0,)
    shots_from: Annotated[
        str | None,
        Option(
            "Take the worked examples from this dataset, and from the question's own subject if it has subjects.",
            Group.ASKING,
            "FILE",
            default_text="a named benchmark's few-shot split, or else items that are held out of the targets",
            is_path=True,
        ),
    ] = None
    solver: Annotated[
        tuple[str, ...],
        Option(
            "Ask in each of these ways: direct, instruct, cot, react, vote:K, final:K, tournament:K, "
            "shortlist:K, shortlist-embed:K, prior or shifts.",
            Group.ASKING,
            "NAME",
            words=("direct", "instruct", "cot", "react", "prior", "shifts"),
            object_type="SolverFunction",
        ),
    ] = ("direct",)
    rematch: Annotated[bool, Option("Ask each wrongly answered question again with only four options.")] = False
    trials: Annotated[
        Count | Literal["all"] | None,
        Option(
            "Run this many trials for each model under each condition. `all` is one trial for each item.",
            Group.TRIALS,
            "NUMBER|all",
            default_text=str(DEFAULT_TRIALS),
            is_common=True,
        ),
    ] = None
    targets: Annotated[Count | None, Option("Ask only this many of the dataset's items.", Group.TRIALS)] = None
    protocol: Annotated[
        str | None,
        Option(
            "Ask with the prompt, shots and scoring of lm-evaluation-harness: lm-eval scores the letters, as for "
            "MMLU, and lm-eval:cloze the options' texts, as for ARC. It needs an hf/ model.",
            metavar="NAME",
            words=("lm-eval", "lm-eval:cloze"),
        ),
    ] = None

    @property
    def searches_n(self) -> bool:
        """Whether the run chooses its own N, as `--n auto` asks."""
        return AUTO in self.n

    @property
    def fixed_counts(self) -> list[int]:
        """The N that are given as numbers."""
        return [n for n in self.n if isinstance(n, int)]

    @property
    def largest_n(self) -> int:
        """The most options that a question may be asked with, or 0 if it has none."""
        return MOST_OPTIONS if self.searches_n else max(self.fixed_counts, default=0)


class Experiment(TomlTable, frozen=True):
    """The models to ask, the grids to ask them, and the analyses to make."""

    format: int = FORMAT
    name: str = ""
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1), Option("Make every random draw from this seed.", Group.OTHERS)] = 0
    plugin_dirs: Annotated[
        tuple[str, ...],
        Option(
            "Also look for plugins in this folder.",
            Group.OTHERS,
            "DIR",
            flags=("--plugin-dir",),
            is_path=True,
            splits_commas=False,
        ),
    ] = ()
    margin: Annotated[
        Share, Option("Count a change in accuracy that is smaller than this as no effect.", metavar="SHARE")
    ] = 0.05
    typo_rate: Annotated[
        Annotated[float, Meta(gt=0, le=1)] | None,
        Option("Have inject_typos change this share of the words.", metavar="SHARE", default_text="1/6"),
    ] = None
    build: Annotated[
        Annotated[str, Meta(min_length=1)] | None,
        Option(
            "Name the version of the model that is tested. Stored replies are reused only under the same name. "
            "Without a name, a gate that has finished asks again.",
            metavar="ID",
        ),
    ] = None
    models: Annotated[
        tuple[ModelSpec, ...],
        Option(
            "Ask this model: openai/ID, anthropic/ID, google/ID, azure/ID, bedrock/ID, vertex/ID, hf/NAME, "
            "py/FILE.py:FUNCTION, baseline/NAME or sim/NAME. You can give several.",
            Group.MODEL,
            "NAME",
            keyword="model",
            is_common=True,
            python_type="Models",
        ),
    ] = ()
    generators: Annotated[
        tuple[ModelSpec, ...],
        Option(
            "Have this model write the rewordings, or the queries for tools.",
            metavar="MODEL",
            keyword="generator",
            python_type="Models",
        ),
    ] = ()
    judges: Annotated[
        tuple[ModelSpec, ...],
        Option(
            "Have this model check the rewordings, and the options that a question borrows from others.",
            metavar="MODEL",
            keyword="judge",
            python_type="Models",
        ),
    ] = ()
    judge_surface: Annotated[
        bool, Option("Have the judge check the surface edits too (reorder, format and distractor).")
    ] = False
    grids: tuple[Grid, ...] = ()
    analyses: dict[str, Any] = {}
    """The settings of each analysis that was asked for, as plain values. In a file they stand at the top level."""


def nest_analyses(table: Mapping[str, Any]) -> dict[str, Any]:
    """Move the top-level keys of a stored experiment that are not the experiment's own into `analyses`."""
    nested: dict[str, Any] = {"analyses": {}}
    for key, value in table.items():
        if key in Experiment.__struct_fields__ and key != "analyses":
            nested[key] = value
        else:
            nested["analyses"][key] = value
    return nested


def list_tool_sources(table: Mapping[str, Any]) -> None:
    """Turn the single texts that earlier releases stored for a grid's `tools` and `mcp` into lists, in place."""
    grids = table.get("grids")
    for grid in grids if isinstance(grids, list) else []:
        for key in ("tools", "mcp"):
            if isinstance(grid, dict) and isinstance(grid.get(key), str):
                grid[key] = [grid[key]]


def experiment_table(experiment: Experiment) -> dict[str, Any]:
    """Return the experiment as it is stored, with the settings of each analysis at the top level."""
    table: dict[str, Any] = msgspec.to_builtins(experiment)
    analyses: dict[str, Any] = table.pop("analyses", {})
    return table | analyses
