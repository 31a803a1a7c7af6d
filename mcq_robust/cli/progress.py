"""Shows live progress on standard error: a bar on a terminal, and a line now and then in a log."""

import datetime
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from mcq_robust.core.text import dollars, printable
from mcq_robust.runs.execution.state import Progress

_SECONDS_BETWEEN_LINES = 15.0
_SHORTEST_DURATION = 1e-3
_BAR_WIDTH = 18


@contextmanager
def show_live_progress(progress: Progress) -> Iterator[None]:
    """Show the progress while the block runs."""
    start = time.monotonic()
    console = Console(stderr=True)
    if console.is_terminal:
        with Live(
            console=console,
            get_renderable=lambda: _draw_bar(progress, start),
            refresh_per_second=4,
            redirect_stdout=False,
        ):
            yield
    else:
        with _log_status_lines(progress, start):
            yield


def _draw_bar(progress: Progress, start: float) -> RenderableType:
    """Return the progress bar with the status line beside it."""
    row = Table.grid(padding=(0, 1))
    bar = ProgressBar(progress.total or None, progress.done, width=_BAR_WIDTH)
    row.add_row(bar, Text(_status_line(progress, start)))
    return row


@contextmanager
def _log_status_lines(progress: Progress, start: float) -> Iterator[None]:
    """Write a status line at intervals while the block runs, and once more when it has ended without an error."""
    has_ended = threading.Event()

    def write_lines() -> None:
        """Write a line after each interval, until the block ends."""
        while not has_ended.wait(_SECONDS_BETWEEN_LINES):
            print(_status_line(progress, start), file=sys.stderr, flush=True)

    threading.Thread(target=write_lines, daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()
    print(_status_line(progress, start), file=sys.stderr)


def _status_line(progress: Progress, start: float) -> str:
    """Return the trials done, their rate, the retries, the cost, and the time left or what the run is waiting for."""
    seconds = max(time.monotonic() - start, _SHORTEST_DURATION)
    rate = (progress.done - progress.reused) / seconds
    time_left = "?"
    if rate:
        time_left = str(datetime.timedelta(seconds=round((progress.total - progress.done) / rate)))
    cost = "cost unknown" if progress.has_unknown_cost else dollars(progress.cost)
    outlook = progress.activity or f"{time_left} left"
    return printable(
        f"{progress.done}/{progress.total} trials  {rate:.1f}/s  {progress.retries} retries  {cost}  {outlook}"
    )
