"""Writes tools in the form that each provider takes, and says what it changed."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from mcq_robust.core.json_schema import RepairedSchema, Schema
from mcq_robust.core.types import MAX_NAME_LENGTH, Tool
from mcq_robust.models import schema_dialects
from mcq_robust.models.tool_names import make_wire_names

CHARACTERS_REPLACED = (
    "Providers take only ASCII letters, digits, `_` and `-` in a name, so any other character is sent as `_`."
)
_NAME_IN_DESCRIPTION = "The description opens with the whole name."
_CACHED_SCHEMAS = 4096


@dataclass(frozen=True)
class ToolFormat:
    """How a provider takes tools."""

    schema_field: str = "parameters"
    """The key of a tool's definition under which its schema stands."""
    adapt_schema: Callable[[Schema, list[str]], Schema] = schema_dialects.keep_schema
    why_not_strict: str = ""
    """Why `strict` is never sent. It is empty if it is sent."""


PLAIN_TOOLS = ToolFormat(why_not_strict="this kind of model cannot enforce it")
OPENAI_TOOLS = ToolFormat(adapt_schema=schema_dialects.adapt_for_openai)
ANTHROPIC_TOOLS = ToolFormat(
    "input_schema",
    schema_dialects.adapt_for_anthropic,
    why_not_strict="Anthropic takes only a few strict tools in a call, and every N must be asked in the same way",
)
GEMINI_TOOLS = ToolFormat(
    "parameters_json_schema", schema_dialects.adapt_for_gemini, why_not_strict="Gemini has no such setting for a tool"
)


class _AdaptedSchema(NamedTuple):
    """A schema as one provider takes it."""

    schema: Schema
    changes: tuple[str, ...]
    can_be_strict: bool


def build_tool_definitions(tools: Sequence[Tool], tool_format: ToolFormat) -> list[dict[str, Any]]:
    """Return each tool's name, description and parameters as the provider takes them.

    A name that is too long, or not ASCII, cannot be sent whole, so it is put at the start of the description.
    """
    definitions = []
    for name, tool in zip(make_wire_names(tools), tools, strict=True):
        description = tool.description
        if tool.has_long_name or not tool.name.isascii():
            description = f"{tool.name}: {description}"
        adapted = _adapt(msgspec.json.encode(tool.parameters), tool_format)
        definition: dict[str, Any] = {
            "name": name,
            "description": description,
            tool_format.schema_field: adapted.schema,
        }
        if tool.strict and not tool_format.why_not_strict and adapted.can_be_strict:
            definition["strict"] = True
        definitions.append(definition)
    return definitions


def build_openai_tools(tools: Sequence[Tool], tool_format: ToolFormat = OPENAI_TOOLS) -> list[dict[str, Any]]:
    """Return the tools in the form of OpenAI's chat completions, which chat templates take too."""
    return [{"type": "function", "function": definition} for definition in build_tool_definitions(tools, tool_format)]


@functools.lru_cache(maxsize=_CACHED_SCHEMAS)
def _adapt(schema_json: bytes, tool_format: ToolFormat) -> _AdaptedSchema:
    """Return a schema as the provider takes it. Every call offers the same tools again, so the result is kept."""
    changes: list[str] = []
    schema = tool_format.adapt_schema(msgspec.json.decode(schema_json), changes)
    return _AdaptedSchema(schema, tuple(dict.fromkeys(changes)), schema_dialects.can_be_strict(schema))


def without_unsent_strict(tools: Sequence[Tool], tool_format: ToolFormat) -> tuple[Tool, ...]:
    """Return the tools without `strict` where it would not be sent, so that it does not change a call's key."""
    sent_tools = []
    for tool in tools:
        if tool.strict and _find_why_not_strict(tool, tool_format):
            tool = replace(tool, strict=False)
        sent_tools.append(tool)
    return tuple(sent_tools)


def _find_why_not_strict(tool: Tool, tool_format: ToolFormat) -> str:
    """Return why a tool cannot be sent with `strict`, or "" if it can."""
    if tool_format.why_not_strict or _adapt(msgspec.json.encode(tool.parameters), tool_format).can_be_strict:
        return tool_format.why_not_strict
    return (
        "OpenAI would refuse it: every parameter must have a type and be required, every object needs "
        '`"additionalProperties": false`, and keywords such as `oneOf` are not allowed'
    )


def list_common_changes(tool: Tool, wire_name: str) -> list[str]:
    """Return a sentence for each way in which every provider gets the tool otherwise than it was written."""
    changes = []
    if tool.has_long_name:
        changes.append(
            f"A name may have {MAX_NAME_LENGTH} characters, so it is sent as `{wire_name}`. {_NAME_IN_DESCRIPTION}"
        )
    elif not tool.name.isascii():
        changes.append(f"A name must be ASCII, so each other character is sent as `_`. {_NAME_IN_DESCRIPTION}")
    elif wire_name != tool.name:
        changes.append(CHARACTERS_REPLACED)
    if isinstance(tool.parameters, RepairedSchema):
        changes += tool.parameters.changes
    return changes


def list_provider_changes(tool: Tool, tool_format: ToolFormat) -> list[str]:
    """Return a sentence for each further change that this provider needs."""
    changes = list(_adapt(msgspec.json.encode(tool.parameters), tool_format).changes)
    if tool.strict and (reason := _find_why_not_strict(tool, tool_format)):
        changes.append(f"`strict` is not sent, because {reason}.")
    return changes
