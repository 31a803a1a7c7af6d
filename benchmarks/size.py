"""Time, client CPU, memory and journal size as a run grows, against a server with no latency. Reports included.

python benchmarks/size.py
"""

import tempfile
from pathlib import Path

from harness import measure, scale, server

with tempfile.TemporaryDirectory() as scratch, server(0) as url:
    start_up = measure(scale(url, 10, "start-up"), Path(scratch))
    for trials in (2000, 15_000, 150_000):
        used = measure(scale(url, trials, str(trials)), Path(scratch))
        journal, page = (Path(scratch, str(trials), name).stat().st_size for name in ("run.sqlite", "report.html"))
        cpu = 1000 * (used.cpu_seconds - start_up.cpu_seconds) / trials
        print(
            f"| {trials:,} | {used.seconds:.1f} s | {cpu:.2f} ms | {used.megabytes:.0f} MB "
            f"| {journal / trials:.0f} B | {page / 1e6:.1f} MB |"
        )
