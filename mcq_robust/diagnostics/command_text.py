"""Writes a command with its options as a user would type it: on the command line, or in Python."""

import json
import shlex
from collections.abc import Container, Mapping, Sequence
from typing import Any

from mcq_robust.config.command import Command
from mcq_robust.config.option import DeclaredOption, as_list
from mcq_robust.core import in_memory
from mcq_robust.diagnostics.catalog import flag_options

PROGRAM = "mcq-robust"


def write_command(command: Command, values: Mapping[str, Any]) -> str:
    """Return a command line with those of the option values that the command takes and that are not its defaults.

    If it needs an object that exists only in memory, this is a Python call instead.
    """
    declared = flag_options(command)
    arguments = [argument.name for argument in command.arguments]
    given = {}
    for name, value in values.items():
        # Positional arguments are written separately, below.
        if name in declared and name not in arguments and not _is_default(value, declared[name]):
            given[name] = value
    all_values = {name: values[name] for name in arguments} | given
    # A positional argument here is a dataset, which can be a task's function.
    taking_objects = {*arguments, *(name for name in given if declared[name].details.object_type)}
    has_object = any(_names_an_object(all_values[name]) for name in taking_objects)
    if has_object or any(map(is_function_in_memory, values["model"])):
        return _write_python(command, all_values, taking_objects)

    words = [PROGRAM, *command.name.split()]
    for name in arguments:
        words += values[name]
    for name, value in given.items():
        words += _flag_words(declared[name], value)
    return shlex.join(words)


def write_command_on_files(command: Command, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    """Return a command line with these positional arguments, and with each option that is not None, False or empty."""
    declared = flag_options(command)
    words = [PROGRAM, *command.name.split(), *arguments]
    for name, value in options.items():
        if value is not None and value is not False and value != "":
            words += _flag_words(declared[name], value)
    return shlex.join(words)


def _is_default(value: Any, option: DeclaredOption) -> bool:
    """Return whether giving this value would be the same as leaving the option out."""
    if isinstance(value, list | tuple):
        default = option.default if isinstance(option.default, tuple) else (option.default,)
        return not value or tuple(value) == default
    return bool(value is None or value == option.default)


def is_function_in_memory(model_name: str) -> bool:
    """Return whether a model was given as a Python function, rather than as `py/FILE.py:FUNCTION`."""
    return model_name.startswith("py/") and ":" not in model_name


def _is_labelled_function(dataset: str) -> bool:
    """Return whether a dataset is written as `LABEL=NAME`, with the name of a task's function."""
    return in_memory.is_name(dataset.partition("=")[2])


def _names_an_object(value: Any) -> bool:
    """Return whether an option's value names a plugin or tools that were given as a Python object."""
    return any(in_memory.is_name(name) or _is_labelled_function(name) for name in as_list(value))


def _flag_words(option: DeclaredOption, value: Any) -> list[str]:
    """Return the words of the command line that give an option this value."""
    flag = option.flag
    if isinstance(value, bool):
        return [flag]
    if isinstance(value, dict) and option.details.metavar == "JSON":
        return [flag, json.dumps(value, ensure_ascii=False)]
    if isinstance(value, dict):
        separator = ": " if option.details.separator == ":" else option.details.separator
        entries = [f"{name}{separator}{entry}" for name, entry in value.items()]
    elif not isinstance(value, list | tuple):
        entries = [_format_value(value)]
    elif option.details.python_type or not option.details.splits_commas:
        entries = list(map(_format_value, value))
    else:
        entries = [",".join(map(_format_value, value))]
    words = []
    for entry in entries:
        words += [flag, entry]
    return words


def _format_value(value: object) -> str:
    """Return one value as a user would type it."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _write_python(command: Command, values: Mapping[str, Any], taking_objects: Container[str]) -> str:
    """Return the call of a command's Python function. A function among its arguments is named as it was defined.

    `taking_objects` has the names of the options that can be given a Python object.
    """
    arguments = []
    for name, value in values.items():
        entries = as_list(value)
        if name == "dataset" and any(map(_is_labelled_function, entries)):
            labelled = [entry.partition("=") for entry in entries]
            pairs = [f"{label!r}: {name_in_python(dataset or label)}" for label, _, dataset in labelled]
            arguments.append(f"dataset={{{', '.join(pairs)}}}")
            continue
        if name == "model":
            texts = list(map(model_in_python, entries))
        elif name in taking_objects:
            texts = list(map(name_in_python, entries))
        else:
            texts = list(map(repr, entries))
        arguments.append(f"{name}={texts[0]}" if len(texts) == 1 else f"{name}=[{', '.join(texts)}]")
    return f"mcq_robust.{command.name.replace(' ', '_')}({', '.join(arguments)})"


def model_in_python(model_name: str) -> str:
    """Return a model as Python code names it: by a variable if it is a function in memory, and else by a string."""
    return in_memory.as_python(model_name) if is_function_in_memory(model_name) else repr(model_name)


def name_in_python(name: str) -> str:
    """Return a plugin, a dataset or the tools as Python code names them: by a variable, or else by a string."""
    return in_memory.as_python(name) if in_memory.is_name(name) else repr(name)
