"""The flags that several commands share."""

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
Flags = dict[str, Any]
PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, dir_okay=False)


class _Listed(click.Option):
    """Takes `a,b` as well as the flag given twice."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        return super().type_cast_value(ctx, [part.strip() for entry in value or () for part in str(entry).split(",")])


class _Finite(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value!r} is not a number.", param, ctx)


class _OptionCount(click.IntRange):
    name = "n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (str(value).isascii() and str(value).isdecimal() and 2 <= int(value) <= 1000):
            self.fail(
                f"{value!r} is no option count. Give whole numbers from 2 to 1000, such as --n 4,10,50,100.", param, ctx
            )
        return int(value)


OPTION_COUNT = _OptionCount(2, 1000)
SHARE = _Finite(0, 1)


def listed(*names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, cls=_Listed, multiple=True, **settings)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def assignments(_: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [
        value.partition("=") for entry in values for value in (entry.split(",") if entry.count("=") > 1 else [entry])
    ]
    if not all(name and value for name, _, value in pairs):
        raise click.BadParameter(f"write it as {parameter.metavar}.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _json_object(_: click.Context, __: click.Parameter, value: str | None) -> Any:
    try:
        parsed = json.loads(value or "{}")
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"this is not valid JSON ({error}).") from None
    if not isinstance(parsed, dict):
        raise click.BadParameter("give a JSON object, such as '{\"top_k\": 20}'.")
    return parsed


def _headers(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    matches = [re.fullmatch(r"\s*([\w.-]+)\s*[:=]\s*(.*?)\s*", value) for value in values]
    if not all(matches):
        raise click.BadParameter("write it as 'NAME: VALUE'.")
    return {match[1]: match[2] for match in matches if match}


def _price(_: click.Context, __: click.Parameter, value: str | None) -> tuple[float, float] | None:
    try:
        inputs, outputs = map(float, (value or "0,0").split(","))
    except ValueError:
        raise click.BadParameter("give dollars for a million tokens in and out, such as --price 3,15.") from None
    return (inputs, outputs) if value else None


as_json = click.option("--json", "as_json", is_flag=True, help="Print the summary alone, as JSON.")
out = click.option("--out", type=PATH, metavar="DIR", help="Where to write.  [default: runs/COMMAND-HASH]")
plugin_dirs = click.option(
    "--plugin-dir", "plugin_dirs", multiple=True, metavar="DIR", help="Another folder of plugins."
)
lang = click.option("--lang", metavar="CODE", help="Such as en, ko or zh.  [default: the file's own, or detected]")
answer_base = click.option(
    "--answer-base", type=click.IntRange(0, 1), help="Whether numeric answers count from 0 or 1."
)
answer_key = together(
    click.option(
        "--answer-base",
        type=click.Choice(["0", "1", "text"]),
        callback=lambda _, __, value: int(value) if value in ("0", "1") else value,
        help="Whether a key counts the options from 0 or 1, or is an option's text.",
    ),
    listed("--ignore-column", "ignore_columns", metavar="NAME,...", help="Leave out a column of long text."),
)
by = listed("--by", metavar="COLUMN,...", help="Break results down by these.  [default: subject and lang]")
reading = together(
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=COLUMN",
        callback=assignments,
        help="Map a column by name, number or nested path.",
    ),
    click.option("--encoding", metavar="NAME", help="The file's encoding.  [default: detected]"),
)
system = click.option(
    "--system",
    multiple=True,
    metavar="TEXT|FILE",
    help="A system prompt. Repeat it to compare several, or with `none`.",
)
asking = together(
    listed(
        "--answer-by",
        metavar="number,letter,text,tool",
        help="What names an option.  [default: number; for tools, a call]",
    ),
    system,
    listed(
        "--shots", type=int, metavar="K,...", help="Worked examples, as earlier turns. Not for `cure`.  [default: 0]"
    ),
    click.option("--shots-from", metavar="FILE", help="Their source.  [default: items held out of the targets]"),
)
tools = together(
    click.option("--tools", metavar="FILE", help="Tool definitions. The dataset then has `query` and `tool`."),
    click.option("--mcp", metavar="COMMAND", help="List an MCP server's tools instead. None is called."),
)
items = together(
    click.option(
        "--dataset",
        multiple=True,
        metavar="[LABEL=]NAME|PATH",
        help="A bundled dataset, or your own file, folder or glob. Repeatable.  [default: ko-spelling]",
    ),
    tools,
    click.option("--pool", metavar="FILE", help="Clean sentences, for the easy environment."),
    lang,
    reading,
    answer_key,
    click.option("--prompt", metavar="FILE", help="A template in place of the built-in one."),
    asking,
    click.option("--targets", type=int, help="Use only this many items as targets."),
)
dataset = together(
    items,
    by,
    listed(
        "--solver",
        metavar="NAME,...",
        help="direct, instruct, cot, react, vote:K, final:K, tournament:K, shortlist:K, prior, shifts.",
    ),
)
models = together(
    click.option(
        "--model",
        multiple=True,
        metavar="NAME",
        help="openai/ID, anthropic/ID, google/ID, azure/, bedrock/, vertex/, hf/NAME, py/FILE.py:FUNCTION, "
        "baseline/NAME or sim/NAME. Repeatable.",
    ),
    click.option("--base-url", metavar="URL", help="The server, in place of the vendor's own."),
    click.option("--api-key-env", metavar="VARIABLE", help="The variable whose key goes to that server."),
    click.option(
        "--answer-format",
        type=click.Choice(["text", "json", "score", "decision"]),
        help="json: structured output. score, decision: a probability for each option.",
    ),
    click.option("--temperature", type=float, help="Sent only when given."),
    click.option("--top-p", type=float, help="Sent only when given."),
    click.option("--max-tokens", type=int, help="The output limit.  [default: 16000, or your server's own]"),
    click.option("--max-tokens-field", metavar="NAME", help="For openai/: max_tokens or max_completion_tokens."),
    click.option(
        "--header",
        "headers",
        multiple=True,
        metavar="'NAME: VALUE'",
        callback=_headers,
        help="For each request. $VARIABLE is filled in.",
    ),
    click.option("--reasoning-effort", metavar="LEVEL", help="Such as low or high."),
    click.option("--extra-body", metavar="JSON", callback=_json_object, help="More fields for each request."),
    click.option(
        "--device", metavar="NAME", help="For hf/: cpu, cuda, cuda:1 or mps.  [default: cuda if there is one]"
    ),
    click.option(
        "--dtype",
        type=click.Choice(["float32", "bfloat16", "float16", "auto"]),
        help="For hf/.  [default: float32 on a CPU, else the checkpoint's own]",
    ),
    click.option("--price", metavar="IN,OUT", callback=_price, help="Dollars for a million tokens."),
    click.option("--concurrency", type=int, help="Calls at once, for each model.  [default: 8; 1 for py/]"),
    click.option("--rpm", type=float, help="Requests a minute."),
    click.option("--tpm", type=float, help="Tokens a minute."),
    click.option("--timeout", type=float, metavar="SECONDS", help="For one whole call.  [default: 600; none for py/]"),
    click.option(
        "--outage-wait", type=float, metavar="SECONDS", help="How long to wait out an outage.  [default: 600]"
    ),
    click.option(
        "--no-usage-check",
        "check_usage",
        flag_value=False,
        default=True,
        help="Do not look for silently shortened prompts.",
    ),
    click.option("--seed", type=int, default=0, show_default=True),
    plugin_dirs,
)
rewriting = together(
    click.option(
        "--generator", multiple=True, metavar="MODEL", help="A model that writes rewordings, or queries for tools."
    ),
    click.option(
        "--judge",
        multiple=True,
        metavar="MODEL",
        help="A model that checks rewrites, and the options that `hard` borrows.",
    ),
)
controls = together(
    click.option("--dry-run", is_flag=True, help="Show calls, tokens, cost and a prompt, and send nothing."),
    click.option("--max-cost", type=_Finite(0), metavar="DOLLARS", help="Stop, resumably, before spending more."),
    click.option("--max-calls", type=click.IntRange(0), help="Stop, resumably, after this many requests."),
    click.option("--yes", "-y", is_flag=True, help="Do not ask before a large or unknown bill."),
    click.option("--batch", is_flag=True, help="Use the provider's batch API, at half price."),
    click.option("--scheduler", metavar="ADDRESS", help="Run hf/ and py/ models on this Dask cluster."),
    click.option("--retry-errors", is_flag=True, help="Send again what ended as error or too_long."),
    out,
    as_json,
)
precision = click.option(
    "--precision", type=SHARE, help="Stop each cell once its accuracy is known to ± this, such as 0.05."
)
absent = click.option(
    "--absent", type=SHARE, metavar="SHARE", help="Take the right option out of this share of trials."
)
rematch = click.option("--rematch", is_flag=True, help="Ask each error again among four options.")
checkers = listed("--checker", "checkers", metavar="NAME,...", help="In place of the language's own; or none.")
for_ci = together(
    click.option("--junit", type=FILE, metavar="FILE", help="Also write the JUnit XML here."),
    click.option("--markdown", type=FILE, metavar="FILE", help="Also write the Markdown summary here."),
)
build = click.option(
    "--build", metavar="ID", help="Reuse the replies stored under this ID. Without one, a finished gate asks afresh."
)
typo_rate = click.option(
    "--typo-rate", type=SHARE, help="The share of words that inject_typos changes.  [default: 1/6]"
)
gap_analysis = together(
    click.option(
        "--answers",
        type=click.Choice(["exact", "normalized"]),
        help="Compare as strings, or by value.  [default: normalized]",
    ),
    click.option("--count-rejected", is_flag=True, help="Count a rejected variant as a changed answer."),
    click.option("--draws", type=int, help="Of each bootstrap.  [default: 9999]"),
    click.option("--embeddings", is_flag=True, help="Also match on embedding distance (extra `embed`)."),
    click.option(
        "--held-out", multiple=True, metavar="MODEL", help="Keep this model out of the panel, and report it beside."
    ),
    click.option(
        "--family",
        "families",
        multiple=True,
        metavar="MODEL=FAMILY",
        callback=assignments,
        help="[default: the letters that its name starts with]",
    ),
    click.option("--probe-items", type=int, help="The size of the probe's sample.  [default: 10]"),
    click.option("--align-threshold", type=SHARE, help="The TF-IDF cosine at which two steps match.  [default: 0.5]"),
)


def environments(default: str) -> Callable[[F], F]:
    return listed("--env", metavar="NAME,...", help=f"easy, full, hard or levels:1-2.  [default: {default}]")
