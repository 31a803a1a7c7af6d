import click


@click.group("dataset")
def command() -> None:
    pass
