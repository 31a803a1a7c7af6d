"""A result on standard output: as JSON, or as tables and sentences."""

import json
from collections.abc import Sequence

import click
import msgspec
from rich.console import Console

from mcq_robust.core.errors import log
from mcq_robust.report import terminal
from mcq_robust.report.document import Section


def print_json(value: object) -> None:
    """In ASCII, which is valid JSON whatever the terminal's encoding."""
    click.echo(json.dumps(msgspec.to_builtins(value), indent=1, allow_nan=False))


def show(value: object, section: Section, notes: Sequence[str], *, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        terminal.show([section], Console(highlight=False))
    for note in notes:
        log.warning(note)
