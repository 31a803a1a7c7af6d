"""--help with its flags in groups, the common ones first."""

import click

_LATER = {
    "Reading your file": "pool lang column encoding answer-base ignore-column targets by sample",
    "Ways of asking": "prompt answer-by answer-format system shots shots-from labels generator judge",
    "The model's settings": "temperature top-p max-tokens max-tokens-field reasoning-effort extra-body device dtype",
    "The service": "api-key-env header concurrency rpm tpm timeout outage-wait no-usage-check scheduler",
    "Paying and resuming": "price max-calls yes batch retry-errors",
    "Others": "seed plugin-dir help",
}
_FIRST = ("model", "dataset", "n", "base-url", "dry-run", "max-cost", "out", "json")
_GROUP_OF = {flag: title for title, flags in _LATER.items() for flag in flags.split()}
_FEW = 14


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            max(each.opts, key=len).lstrip("-"): record
            for each in self.get_params(ctx)
            if (record := each.get_help_record(ctx))
        }
        if len(records) <= _FEW:
            super().format_options(ctx, formatter)
            return
        groups: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Common", "This command", *_LATER)}
        groups["Common"] = [records.pop(flag) for flag in _FIRST if flag in records]
        for flag, record in records.items():
            groups[_GROUP_OF.get(flag, "This command")].append(record)
        for title in filter(groups.get, groups):
            with formatter.section(title):
                formatter.write_dl(groups[title])
