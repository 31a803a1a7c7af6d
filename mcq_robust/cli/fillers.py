import click

from mcq_robust.cli import options


@click.command("fillers")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--check", is_flag=True, help="Render each filler, as a run would, and report any fault.")
@click.option(
    "--chars", type=click.IntRange(50, 10_000_000), default=400, show_default=True, help="The length of a preview."
)
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=0, show_default=True)
@options.plugin_dirs
@options.as_json
def command(
    names: tuple[str, ...], check: bool, chars: int, seed: int, plugin_dirs: tuple[str, ...], as_json: bool
) -> None:
    """List the fillers, preview one, or check them.

    A plain listing runs no plugin.

    \b
    Examples:
      mcq-robust fillers
      mcq-robust fillers ko-list
      mcq-robust fillers --check --plugin-dir my-fillers
    """
    from mcq_robust.cli.output import print_json, print_text
    from mcq_robust.composer.padding import FILLERS, render_filler
    from mcq_robust.core.errors import InputError
    from mcq_robust.core.plugins import content_digest

    paths = {name: FILLERS.locate(name, plugin_dirs) for name in names} or FILLERS.find(plugin_dirs)
    entries, faults = [], []
    for name, path in paths.items():
        is_built_in = path.parent.resolve() == FILLERS.built_in
        entry = {"name": name, "hash": content_digest(path)[:8], "file": "built in" if is_built_in else str(path)}
        try:
            if check:
                render_filler(name, 30_000, len, seed, plugin_dirs)
                entry["check"] = "ok"
            elif names:
                entry["preview"] = render_filler(name, chars, len, seed, plugin_dirs)
        except InputError as error:
            entry["check"] = "faulty"
            faults.append(str(error))
        entries.append(entry)
    for entry in [] if as_json else entries:
        print_text(f"{entry['name']:<14} {entry['hash']}  {entry['file']}  {entry.get('check', '')}".rstrip())
        if "preview" in entry:
            print_text(f"\n{entry['preview']}\n")
    if as_json:
        print_json(entries)
    if faults:
        raise InputError("\n".join(faults))
