"""Writes a file whole, and keeps the files that CI reads from showing an earlier run's green."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mcq_robust.core.errors import READ_ONLY_ERRORS, InputError, Stopped

_NOTICE = "This run is not finished, so it has decided nothing."
_UNFINISHED = {
    "junit.xml": (
        '<?xml version="1.0" encoding="utf-8"?>\n<testsuites><testsuite name="mcq-robust" tests="1" errors="1">'
        f'<testcase classname="run" name="finished" time="0"><error message="{_NOTICE}">{_NOTICE}</error>'
        "</testcase></testsuite></testsuites>\n"
    ),
    "summary.md": f"UNDECIDED: {_NOTICE}\n",
    "report.html": f'<!doctype html><meta charset="utf-8"><title>Not finished</title><p>UNDECIDED: {_NOTICE}</p>\n',
    "summary.json": f'{{"format": 1, "signature": "", "cells": [], "decision": "undecided", "notes": ["{_NOTICE}"]}}\n',
}
_FOR_CI = {"junit": "junit.xml", "markdown": "summary.md"}


def write_file(path: Path, content: bytes | str | Iterator[bytes]) -> None:
    """Write a file atomically, creating its folder. If that fails, raise an error that says what to do."""
    if isinstance(content, str):
        content = content.encode()
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        os.replace(partial, path)
    except OSError as error:
        if partial.is_file():
            partial.unlink()
        if error.errno in READ_ONLY_ERRORS:
            raise Stopped(
                f"{path} cannot be written ({error.strerror}). Make it writable, and close the file if it is open."
            ) from None
        if isinstance(error, NotADirectoryError | IsADirectoryError | FileExistsError | FileNotFoundError):
            raise InputError(f"{path} cannot be written ({error.strerror}). Check the path.") from None
        raise Stopped(f"{path} cannot be written ({error.strerror}). Free some disk space.") from None


def holds_gate_report(folder: Path) -> bool:
    """Return whether the folder's report is that of a release gate, which alone has a JUnit file."""
    return (folder / _FOR_CI["junit"]).is_file()


def mark_unfinished(places: Mapping[str, Any]) -> None:
    """Overwrite the files that CI reads with "undecided", so that an earlier pass cannot stand for this run.

    `places` holds the command's options, of which junit, markdown and out are paths. The `out` folder is touched
    only if it holds a gate's result, and never in a dry run.
    """
    for option, name in _FOR_CI.items():
        if places.get(option):
            write_file(Path(places[option]), _UNFINISHED[name])
    if places.get("out") and not places.get("dry_run") and holds_gate_report(Path(places["out"])):
        for name, content in _UNFINISHED.items():
            write_file(Path(places["out"], name), content)


def copy_for_ci(folder: Path, places: Mapping[str, Any]) -> None:
    """Copy a run's JUnit and Markdown reports to the paths under "junit" and "markdown" in `places`, if any."""
    for option, name in _FOR_CI.items():
        if places.get(option) and (folder / name).is_file():
            write_file(Path(places[option]), (folder / name).read_bytes())
