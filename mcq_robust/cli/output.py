"""A result on standard output: as JSON, or as tables and sentences."""

import io
import json
import os
import sys
from collections.abc import Sequence

import click
import msgspec
from rich.console import Console

from mcq_robust.core.errors import Stopped, log
from mcq_robust.core.text import printable
from mcq_robust.reports import terminal
from mcq_robust.reports.document import Outline, Section


def print_json(value: object) -> None:
    """In ASCII, which is valid JSON whatever the terminal's encoding."""
    print_text(json.dumps(msgspec.to_builtins(value), indent=1, allow_nan=False))


def print_text(text: str) -> None:
    _write(printable(text) + "\n")


def print_sections(sections: Sequence[Section]) -> None:
    screen, text = Console(), io.StringIO()
    terminal.show(sections, Console(file=text, highlight=False, force_terminal=screen.is_terminal, width=screen.width))
    _write(text.getvalue())


def _write(text: str) -> None:
    """Both click and rich answer a closed pipe with exit 1, which here would mean that a gate failed."""
    try:
        click.echo(text, nl=False, color=True)
    except OSError as error:
        # Or Python would fail on the same bytes as it exits, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise Stopped(f"Standard output cannot be written ({error.strerror}).") from None


def show(outline: Outline, *, as_json: bool) -> None:
    if as_json:
        print_json(outline.value)
    else:
        print_sections([outline.section])
    for note in outline.notes:
        log.warning(note)
