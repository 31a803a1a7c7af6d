import ast
import importlib
import inspect

import pytest

import mcq_robust
from mcq_robust.api.public import COMMAND_OF_FUNCTION
from mcq_robust.diagnostics.catalog import python_options

FUNCTIONS = [getattr(mcq_robust, name) for name in mcq_robust.__all__]
COMMAND_FUNCTIONS = [function for function in FUNCTIONS if function in COMMAND_OF_FUNCTION]


def test_each_public_name_is_the_object_that_type_checkers_are_shown():
    statements = ast.walk(ast.parse(inspect.getsource(mcq_robust)))
    declared = {}
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("mcq_robust."):
            for alias in statement.names:
                declared[alias.asname or alias.name] = getattr(importlib.import_module(statement.module), alias.name)
    assert {name: getattr(mcq_robust, name) for name in mcq_robust.__all__} == declared


def test_help_lists_an_argument_with_its_meaning_and_the_commands_default():
    text = " ".join(inspect.getdoc(mcq_robust.pad).split())
    assert "n: Explain the accuracy at this many options. Default: 100." in text
    assert "what a still longer prompt does. Default: ko-prose, en-prose, symbols, ko-list." in text
    assert "in place of `pad_tokens=`" in text


@pytest.mark.parametrize("function", COMMAND_FUNCTIONS, ids=lambda function: function.__name__)
def test_help_lists_every_argument(function):
    text = inspect.getdoc(function)
    assert [name for name in python_options(COMMAND_OF_FUNCTION[function]) if f"\n    {name}: " not in text] == []


@pytest.mark.parametrize("function", COMMAND_FUNCTIONS, ids=lambda function: function.__name__)
def test_a_default_in_a_signature_is_the_declared_one(function):
    declared = python_options(COMMAND_OF_FUNCTION[function])
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.default not in (parameter.empty, None):
            option = declared[name]
            assert option.default in (parameter.default, (parameter.default,)) or (
                option.describe_default() == str(parameter.default)
            )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mcq_robust.pad(fillr="symbols"), "pad: Unknown argument 'fillr'. Did you mean 'filler'?"),
        (lambda: mcq_robust.compare("a", "b", tolerence=0.1), "Did you mean 'tolerance'?"),
        (lambda: mcq_robust.scale(max_calls="5"), "`max_calls=`: Expected `int`, got '5'."),
        (lambda: mcq_robust.scale(dry_run="no"), "`dry_run=`: Expected `bool`"),
        (lambda: mcq_robust.scale(out=5), "`out=`: Expected a path"),
        (lambda: mcq_robust.scale(model={"name": "sim/uniform", "rpm": 0}), "`rpm=`: 0 is out of range"),
        (lambda: mcq_robust.scale(model={"name": "sim/uniform", "rmp": 1}), "`model=`: Unknown key 'rmp'"),
        (lambda: mcq_robust.check(), 'such as `model="py/bot.py:answer"`.'),
        (lambda: mcq_robust.check(junit=5), "`junit=`: Expected a path"),
        (lambda: mcq_robust.run("e.toml", max_cost="1"), "`max_cost=`: Expected `float`"),
        (lambda: mcq_robust.compare("a", "b", margin=2), "`margin=`: 2 is out of range. Give a number from 0 to 1."),
        (lambda: mcq_robust.diagnose(5), "`frame=`: Expected a path"),
        (lambda: mcq_robust.load_run(None), "`path=`: Expected a path"),
        (lambda: mcq_robust.rank(), "rank needs `runs=`"),
        (lambda: mcq_robust.fillers(chars="many"), "`chars=`: Expected `int`"),
        (lambda: mcq_robust.export("inspct"), "`to=`: Unknown value 'inspct'. Did you mean 'inspect'?"),
        (lambda: mcq_robust.dataset_build("a.csv", model=str.lower), "is given by its name"),
        (lambda: mcq_robust.choose("Which?", ["a"], model="any", task="tols"), "`task=`: Unknown value 'tols'"),
        (lambda: mcq_robust.build_report([], stability_target=2), "`stability_target=`: 2 is out of range"),
    ],
)
def test_a_mistake_is_an_input_error_that_names_the_keyword(call, message):
    with pytest.raises(mcq_robust.InputError) as raised:
        call()
    assert message in str(raised.value)
