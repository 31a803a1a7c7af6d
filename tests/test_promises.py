"""What a release has promised. Lines may be added to `public_api.txt`, and none changed or removed."""

import dataclasses
import inspect
import json
import shutil
from pathlib import Path

import mcq_robust
from mcq_robust.cli.main import commands

HERE = Path(__file__).parent


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {place}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"{name}({parameter.name}{default}){position}"


def python_surface():
    for name in mcq_robust.__all__:
        yield name
        value = getattr(mcq_robust, name)
        if dataclasses.is_dataclass(value):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))
        elif value is mcq_robust.Result:
            yield from (f"{name}.{member}" for member in vars(value) if not member.startswith("_"))
        elif value is mcq_robust.RobustnessRunner:
            yield from (*parameters(name, value), *parameters(f"{name}.run", value.run))
        elif inspect.isfunction(value):
            yield from parameters(name, value)


def flags(command, name):
    yield name
    yield from (f"{name} {flag}" for parameter in command.params for flag in parameter.opts if flag.startswith("-"))
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {word}")


def test_the_public_api_and_flags_are_the_promised_ones():
    promised = (HERE / "public_api.txt").read_text(encoding="utf-8").splitlines()
    assert sorted([*python_surface(), *flags(commands, "mcq-robust")]) == promised


def test_a_run_folder_of_format_1_opens_whole_and_resumes_with_no_call(cli):
    shutil.copytree(HERE / "format-1", "old")
    stored = json.loads(Path("old/summary.json").read_text(encoding="utf-8"))
    opened = mcq_robust.load_run("old").summary
    for name in ("model", "n", "solver", "filler", "perturbation", "statuses", "accuracy"):
        assert [cell[name] for cell in opened["cells"]] == [cell[name] for cell in stored["cells"]]
    assert cli("report old --json").json == opened
    assert cli("run old/experiment.toml --out old --max-calls 0 --json").json == opened
