"""Writes what editors and type checkers need of the options' declarations. Run it with `make keywords`.

They read source text and run nothing, so two things are generated and checked in:

- `mcq_robust/api/keywords.py`, with a TypedDict for the `**options` of each public function;
- the `Args:` part of each public function's docstring, for the arguments that its signature names.
"""

import ast
import importlib
import inspect
import json
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import MagicMock

from msgspec import inspect as types

from mcq_robust.api.public import COMMAND_OF_FUNCTION, describe_argument, further_keywords, list_arguments
from mcq_robust.config.command import EVERY_OPTION, Command
from mcq_robust.config.option import DeclaredOption
from mcq_robust.diagnostics.catalog import python_options

API_FOLDER = Path(__file__).resolve().parent.parent / "mcq_robust" / "api"
KEYWORDS_MODULE = "mcq_robust.api.keywords"
SHARED_CLASS = "ExperimentOptions"
LINE_LENGTH = 120

HEADER = '''"""The keywords that the public functions take through `**options`, for editors and type checkers.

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
'''
PLAIN_TYPES = {
    types.AnyType: "Any",
    types.BoolType: "bool",
    types.CustomType: "PathLike",
    types.FloatType: "float",
    types.IntType: "int",
    types.StrType: "str",
}


class Key(NamedTuple):
    """One key of a TypedDict."""

    name: str
    annotation: str
    docstring: str


def write_type(value_type: types.Type, *, is_path: bool, object_type: str = "") -> str:
    """Return the annotation for what a Python caller may give as a value of this type."""
    match value_type:
        case types.VarTupleType(item_type=entry_type):
            entry = write_type(entry_type, is_path=is_path)
            if object_type:
                entry += f" | {object_type}"
            return f"{entry} | Sequence[{entry}]"
        case types.TupleType(item_types=part_types):
            return f"Sequence[{write_type(part_types[0], is_path=is_path)}]"
        case types.DictType(value_type=entry_type):
            return f"Mapping[str, {write_type(entry_type, is_path=is_path)}]"
        case types.LiteralType(values=values):
            return f"Literal[{', '.join(map(json.dumps, values))}]"
        case types.UnionType(types=members):
            return " | ".join(write_type(member, is_path=is_path) for member in members)
        case types.StrType() if is_path:
            return "PathLike"
        case types.StrType() if object_type:
            return f"str | {object_type}"
    return PLAIN_TYPES[type(value_type)]


def make_key(option: DeclaredOption, command: Command) -> Key:
    """Return the TypedDict key of an option in a command."""
    details = option.details
    annotation = details.python_type or write_type(
        option.value_type, is_path=details.is_path, object_type=details.object_type
    )
    if option.default is None:
        annotation += " | None"
    return Key(option.name, annotation, describe_argument(option, command))


def write_class(name: str, base: str, docstring: str, keys: list[Key]) -> str:
    """Return the source of one TypedDict, laid out as the formatter would."""
    lines = [f"class {name}({base}, total=False):", f'    """{docstring}"""', ""]
    for key in keys:
        lines.append(f"    {key.name}: {key.annotation}")
        wrapped = textwrap.wrap(key.docstring, LINE_LENGTH - len('    """"""'), break_on_hyphens=False)
        lines.append('    """' + "\n    ".join(wrapped) + '"""')
    return "\n".join(lines) + "\n"


def write_keywords_module() -> str:
    """Return the source of `keywords.py`. The keys that all experiments share are in one base class."""
    keys_by_function = {}
    experiments = []
    for function, command in sorted(COMMAND_OF_FUNCTION.items(), key=lambda entry: entry[0].__name__):
        if options := further_keywords(function, command):
            keys_by_function[function.__name__] = [make_key(option, command) for option in options]
        if command.python_only == EVERY_OPTION:
            experiments.append(function.__name__)
    shared_keys = keys_by_function[experiments[0]]
    for name in experiments:
        shared_keys = [key for key in shared_keys if key in keys_by_function[name]]

    about_shared = "The keywords that mean the same in every function that makes an experiment."
    classes = [write_class(SHARED_CLASS, "TypedDict", about_shared, shared_keys)]
    for name, keys in keys_by_function.items():
        base = "TypedDict"
        if name in experiments:
            base = SHARED_CLASS
            keys = [key for key in keys if key not in shared_keys]
        class_name = name.title().replace("_", "") + "Options"
        classes.append(write_class(class_name, base, f"The keywords of `{name}`.", keys))
    return "\n\n".join([HEADER, *classes])


def rewrite_docstring(source: str, function: Callable[..., Any], command: Command) -> str:
    """Return a module's source with the `Args:` part of this function's docstring up to date."""
    declared = python_options(command)
    named = [declared[name] for name in inspect.signature(function).parameters if name in declared]
    if not named:
        return source
    definitions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    docstring = next(node.body[0] for node in definitions if node.name == function.__name__)
    lines = source.splitlines()
    old_text = "\n".join(lines[docstring.lineno - 1 : docstring.end_lineno])
    prose = old_text.removesuffix('"""').partition("    Args:")[0].rstrip()
    new_lines = [prose, "", "    Args:", *list_arguments(named, command), '    """']
    lines[docstring.lineno - 1 : docstring.end_lineno] = new_lines
    return "\n".join(lines) + "\n"


def generate() -> dict[Path, str]:
    """Return the text that each generated file must have."""
    for path in sorted(API_FOLDER.glob("[!_]*.py")):
        importlib.import_module(f"mcq_robust.api.{path.stem}")
    texts = {API_FOLDER / "keywords.py": write_keywords_module()}
    for function, command in COMMAND_OF_FUNCTION.items():
        path = API_FOLDER / f"{function.__module__.rpartition('.')[2]}.py"
        source = texts.get(path) or path.read_text(encoding="utf-8")
        texts[path] = rewrite_docstring(source, function, command)
    return texts


def main() -> None:
    """Write the generated files."""
    # A new function imports a TypedDict that is not written yet, so the old module must not be needed.
    sys.modules[KEYWORDS_MODULE] = MagicMock()
    for path, text in generate().items():
        path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
