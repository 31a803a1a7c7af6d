"""Installs the example package of plugins into a temporary folder and uses it, and runs the example notebook."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest
import yaml

import mcq_robust

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="module")
def site_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example-package")
    source = shutil.copytree(EXAMPLES / "plugin-package", folder / "source")
    build = "import setuptools.build_meta as backend; backend.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = (source / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def installed(site_folder, monkeypatch):
    monkeypatch.syspath_prepend(site_folder)


def test_the_package_offers_fillers_and_an_operator(installed):
    dna, protein = mcq_robust.fillers("dna", "protein", chars=200).summary
    assert set(dna["preview"]) == set("ACGT\n") < set(protein["preview"])
    assert dna["hash"] != protein["hash"]
    assert mcq_robust.apply_perturbation("no_spaces", "Where is it?", lang="en") == "Whereisit?"


def test_the_package_offers_a_task_and_a_solver_with_a_parameter(installed, cli, trials):
    prompts = []

    def first_option(prompt):
        prompts.append(prompt)
        return "1"

    mcq_robust.scale(
        9, dataset="complement:length=8", lang="en", solver="heats:3", trials=4, model=first_option, out="run"
    )
    assert set(trials("run").solver) == {"heats:3"}
    assert len(prompts) == 4 * (3 + 1)
    assert "Find the complement of a DNA strand." in [
        entry.get("description") for entry in cli("dataset list --json").json
    ]


def test_the_package_offers_a_solver_that_needs_scores(installed):
    def by_length(prompt):
        return [float(len(line)) - 100 for line in prompt.splitlines() if line[:1].isdigit()]

    options = ["a", "the longest", "longer", "long"]
    asked = {"model": by_length, "solver": "rescore:2", "lang": "en"}
    assert mcq_robust.choose("Which?", options, answer_format="score", **asked) == "the longest"
    with pytest.raises(mcq_robust.InputError, match="rescore:2 needs probabilities"):
        mcq_robust.choose("Which?", options, **asked)


def test_the_notebook_runs_and_shows_what_it_says(cli):
    namespace = {"__name__": "__main__"}
    for cell in json.loads((EXAMPLES / "plugins.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    accuracy = namespace["stored"].cells.set_index("solver").accuracy
    assert accuracy["direct"] < 0.6
    assert accuracy["py/heats(size=10)"] == 1
    assert set(namespace["padded"].cells.filler.dropna()) >= {"py/dna"}
    assert list(namespace["routed"].cells.accuracy) == [1]


def test_the_workflows_limit_on_the_cost_lets_its_gate_ask_every_trial(cli):
    workflow = yaml.safe_load((EXAMPLES / "ci" / "gate.yml").read_text(encoding="utf-8"))
    (step,) = [step for step in workflow["jobs"]["position-bias"]["steps"] if step.get("name") == "Check"]
    words = shlex.split(step["run"].replace("${MODEL_URL:?}", "http://127.0.0.1:1/v1"))
    bill = cli("", *words[1:], "--dry-run", "--json").json
    assert 0 < bill["cost"] < float(words[words.index("--max-cost") + 1])


def test_the_workflows_comparison_asks_both_models_and_passes_two_that_answer_alike(server):
    workflow = yaml.safe_load((EXAMPLES / "ci" / "gate.yml").read_text(encoding="utf-8"))
    (step,) = [step for step in workflow["jobs"]["position-bias"]["steps"] if "Compare" in step.get("name", "")]
    script = f'mcq-robust() {{ "{sys.executable}" -m mcq_robust "$@"; }}\n{step["run"]}'
    variables = {"MODEL_URL": f"{server.url}/v1", "MODEL_KEY": "dummy", "RELEASED_MODEL": "old"}
    ended = subprocess.run(["bash", "-e", "-c", script], env=os.environ | variables, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert Counter(call.body["model"] for call in server.calls) == {"old": 300, "candidate": 300}
    assert "PASS" in Path("summary-of-comparison.md").read_text(encoding="utf-8")
