"""The `mcq-robust` command."""

import atexit
import gc
import io
import itertools
import logging
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Any

import click

from mcq_robust.cli import (
    check,
    compare,
    cure,
    dataset,
    diagnose,
    export,
    fillers,
    gap,
    pad,
    perturb,
    rank,
    report,
    run,
    scale,
)
from mcq_robust.core import VERSION
from mcq_robust.core.errors import InputError, Stopped, log
from mcq_robust.core.text import printable, shortened
from mcq_robust.reports.writing import mark_unfinished

BAD_INPUT, WORK_LEFT, CRASH = 2, 4, 5
_WORDS = "mcq_robust.words"


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Note: {printable(record.getMessage())}", file=sys.stderr, flush=True)


def _mark_reports(words: list[str]) -> None:
    """Before the flags are parsed, since a mistyped one must not leave the last green report in place."""
    gate = words[0] if words and words[0] in ("check", "perturb", "run", "compare") else None
    if gate and {"-h", "--help"}.isdisjoint(words):
        parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
        given = {flag[2:]: value for flag, value in itertools.pairwise(parts) if flag[:2] == "--" != value[:2]}
        mark_unfinished(given | {"dry_run": "--dry-run" in words or gate == "compare"})


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_WORDS] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        log.handlers, log.propagate = [_Warnings()], False
        log.setLevel(logging.WARNING)  # whatever a library or a plugin does to the root logger
        try:
            _mark_reports(ctx.meta[_WORDS])
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(BAD_INPUT)
        except (Stopped, KeyboardInterrupt, click.Abort) as error:
            reason = printable(str(error)) or "Interrupted."
            way_on = error.way_on if isinstance(error, Stopped) else Stopped.way_on
            click.echo(f"Stopped: {reason}\nEvery stored reply is kept. {way_on}", err=True)
            ctx.exit(WORK_LEFT)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            if os.environ.get("MCQ_ROBUST_TRACEBACK"):
                traceback.print_exc()
            click.echo(
                f"Crashed: {printable(shortened(f'{type(error).__name__}: {error}', 600))}\nThis is a fault in "
                "mcq-robust, and says nothing of the model. Every stored reply is kept. To report it, run again with "
                "MCQ_ROBUST_TRACEBACK=1.",
                err=True,
            )
            ctx.exit(CRASH)
        finally:
            log.handlers, log.propagate = [], True


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(VERSION, prog_name="mcq-robust")
def commands() -> None:
    """Shows what a four-option benchmark hides.

    \b
    Example:
      mcq-robust scale --n 4,10,50,100

    \b
    Exit codes: 0 done or passed, 1 a gate failed, 2 bad input, 3 a gate could
    not decide, 4 stopped with work left (the same command resumes), 5 a crash.

    \b
    Shell completion (bash; likewise zsh_source and fish_source):
      eval "$(_MCQ_ROBUST_COMPLETE=bash_source mcq-robust)"
    """


for module in (scale, pad, cure, check, diagnose, export, compare, rank, perturb, gap, dataset, fillers, run, report):
    commands.add_command(module.command)


def _keep_standard_output() -> None:
    """The result gets a descriptor of its own. Whatever a user's function or its child writes to 1 goes to errors."""
    with suppress(OSError, AttributeError, ValueError):
        own = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding)
        os.dup2(2, 1)
        sys.stdout = own


def main() -> None:
    _keep_standard_output()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Imports and tables make millions of objects and no cycles, and the default threshold rescans them all the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # CI cancels a job with SIGTERM, which deserves the same care as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        commands(prog_name="mcq-robust")
    finally:
        with suppress(OSError):  # a failure to write has been reported already
            sys.stdout.flush()
        sys.stdout = sys.stderr  # for what a user's function prints at exit
