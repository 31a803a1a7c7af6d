"""What a job gives back."""

import functools
from pathlib import Path
from typing import Any

import pandas as pd

from mcq_robust.diagnostics.findings import Findings


class Result:
    """The findings of a run or a log."""

    def __init__(self, findings: Findings, path: Path | None) -> None:
        self._findings = findings
        self.path = path
        """The folder that holds the report, if one was written."""

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return self._findings.summary()

    @property
    def signature(self) -> str:
        return self._findings.signature

    @property
    def trials(self) -> pd.DataFrame:
        """One row a trial, as in trials.csv."""
        return self._findings.frames["trials"]

    @functools.cached_property
    def cells(self) -> pd.DataFrame:
        """One row a cell. An estimate such as `accuracy` has `accuracy_low` and `accuracy_high` beside it."""
        rows = []
        for cell in self.summary["cells"]:
            row: dict[str, Any] = {}
            for name, value in cell.items():
                if isinstance(value, dict) and "value" in value:
                    parts = {name: value["value"], f"{name}_low": value.get("low"), f"{name}_high": value.get("high")}
                    row |= {column: float("nan") if part is None else part for column, part in parts.items()}
                elif name == "statuses":
                    row |= value
                elif not isinstance(value, dict | list) and name not in ("label", "without_gold"):
                    row[name] = value
            rows.append(row)
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        from mcq_robust.report.sections import sections_of

        return "\n".join(
            [*(line for section in sections_of(self._findings) for line in section.sentences), self.signature]
        )
