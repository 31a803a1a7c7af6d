"""The methods paragraph for a paper, written from a run's own settings, and the works that it cites."""

from collections.abc import Iterable, Iterator, Sequence

from mcq_robust.composer.dataset_files import bundled_datasets
from mcq_robust.composer.protocols import BENCHMARK_BY_PROTOCOL
from mcq_robust.config.design import Design, ResolvedModel
from mcq_robust.core import VERSION
from mcq_robust.core.text import counted
from mcq_robust.reports import references
from mcq_robust.reports.analysis_methods import describe_analyses, join_all
from mcq_robust.reports.built_in_models import describe_baselines, describe_simulated_models
from mcq_robust.reports.environments import describe_environments
from mcq_robust.reports.exports import code_block, markdown_text
from mcq_robust.reports.html_downloads import REFERENCES_FILE
from mcq_robust.reports.provenance import describe_selection, describe_task
from mcq_robust.reports.solver_wording import find_solver_wording
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.findings import Findings
from mcq_robust.solvers.registry import BASE_SOLVER

_ANSWER_FORMS = {
    "number": "as the option's number",
    "letter": "as the option's letter",
    "text": "as the option's text",
    "tool": "as a native tool call",
}
_PROVIDERS_WITHOUT_SAMPLING = ("sim", "baseline", "py")


def describe(findings: Findings) -> list[str]:
    """Return the methods as paragraphs of plain text: what was run, and then how it was analysed."""
    setup = _describe_run(findings, findings.design) if findings.design else _describe_stored_replies(findings)
    paragraphs = [" ".join(setup), " ".join(describe_analyses(findings))]
    return [paragraph for paragraph in paragraphs if paragraph]


def sources(findings: Findings) -> list[str]:
    """Return the works that the methods cite, each as a line in a list of references."""
    return [reference.as_text() for reference in _cited(findings)]


def as_markdown(findings: Findings) -> str:
    """Return the methods and their sources as a Markdown file."""
    blocks = ["# Methods", *map(markdown_text, describe(findings))]
    if findings.notes:
        blocks += ["## Notes on this run", "Add to your paper those that a reader needs."]
        blocks.append("\n".join(f"- {markdown_text(note)}" for note in findings.notes))
    blocks.append("## References")
    blocks.append("\n".join(f"- {markdown_text(source)}" for source in sources(findings)))
    blocks.append(f"The same works are in {REFERENCES_FILE}. Add the sources of your datasets and models.")
    blocks += ["Signature:", code_block(findings.signature)]
    return "\n\n".join(blocks) + "\n"


def as_bibtex(findings: Findings) -> str:
    """Return the works that the methods cite as a BibTeX file."""
    return "\n".join(reference.as_bibtex() for reference in _cited(findings))


def _cited(findings: Findings) -> list[references.Reference]:
    """Return this software, and then each work that the methods cite."""
    software = references.Reference(
        citation="mcq-robust",
        key="mcqrobust",
        kind="misc",
        authors=(),
        year=None,
        title="{mcq-robust}",
        venue=f"Software, version {VERSION}",
    )
    text = " ".join(describe(findings))
    candidates = dict.fromkeys([*references.ALL, *_benchmark_references(findings.design)])
    return [software, *(reference for reference in candidates if reference.citation in text)]


def _benchmark_references(design: Design | None) -> Iterator[references.Reference]:
    """Yield the paper of each named benchmark that a run has read."""
    if design is None:
        return
    for read in design.provenance:
        if read.origin and (reference := references.of_benchmark(read.origin.benchmark)):
            yield reference


def _describe_run(findings: Findings, design: Design) -> Iterator[str]:
    """Yield the sentences on a run: its models, its data, and how the questions were put."""
    models = join_all(model.label for model in design.models)
    yield (
        f"We tested {models} on {_datasets(findings, design)}, with mcq-robust {design.version} "
        f"(command {design.command}, seed {design.experiment.seed})."
    )
    if design.version != VERSION:
        yield f"The stored replies were analysed with version {VERSION}."
    yield from _describe_bundled_data(design)
    yield from _describe_hub_data(design)
    if design.experiment.build:
        yield f"The build under test was {design.experiment.build}."
    yield from _describe_built_in_models(findings)
    yield from _describe_model_settings(design.models)
    keys = [cell.key for cell in findings.cells]
    if with_options := [key for key in keys if key.condition.n]:
        yield from _describe_options(findings, with_options, design)
    yield from _describe_asking(keys, design)
    yield from _describe_trials(findings)
    if design.experiment.analyses.get("as_published"):
        yield (
            "Apart from these trials, each row of the data that could be read was asked once as published, with its "
            "own options in their own order. Those rows entered no test of position."
        )


def _describe_stored_replies(findings: Findings) -> Iterator[str]:
    """Yield the sentences on an analysis of a log or of stored runs, whose settings the findings do not hold."""
    keys = findings.keys
    subject = "recorded replies"
    if models := join_all(key.model for key in keys):
        subject += f" of {models}"
    if datasets := join_all(key.dataset for key in keys):
        subject += f" on {datasets}"
    yield f"We analysed {subject} with mcq-robust {VERSION} (command {findings.command}), and made no new calls."
    yield from _describe_built_in_models(findings)
    if counts := _numbers(key.condition.n for key in keys if key.condition.n):
        yield f"The questions had N = {counts} options."
    yield from describe_environments(findings)
    yield from _describe_trials(findings)


def _numbers(values: Iterable[int]) -> str:
    """Return the distinct numbers in rising order, as words in a sentence."""
    return join_all(map(str, sorted(set(values))))


def _datasets(findings: Findings, design: Design) -> str:
    """Return the datasets' names, each with how many of its items were asked and its languages, where recorded."""
    asked = findings.count_items_asked()
    details = {}
    for read in design.provenance:
        items = counted(read.items, "item")
        if read.task:
            items = f"{counted(asked.get(read.name, 0), 'item')}, generated by the task {describe_task(read.task)}"
        elif asked.get(read.name, 0) < read.items:
            items = f"{asked.get(read.name, 0):,} of its {items}"
        details[read.name] = f" ({items}; language: {', '.join(read.languages)})"
    return join_all(name + details.get(name, "") for name in design.datasets)


def _describe_bundled_data(design: Design) -> Iterator[str]:
    """Yield a sentence on where the bundled datasets come from, if the run used any."""
    bundled = bundled_datasets()
    if names := join_all(grid.dataset for grid in design.experiment.grids if grid.dataset in bundled):
        yield f"The items of {names} come with the software, are model-written, and were checked by no person."


def _describe_hub_data(design: Design) -> Iterator[str]:
    """Yield a sentence for each dataset from the Hub, with its paper if it is a named benchmark, and its commit."""
    for read in design.provenance:
        if origin := read.origin:
            reference = references.of_benchmark(origin.benchmark)
            cited = f" ({reference.citation})" if reference else ""
            yield (
                f"The items of {read.name}{cited} are from {origin.repository} on the Hugging Face Hub "
                f"({describe_selection(origin)}, commit {origin.commit})."
            )


def _describe_built_in_models(findings: Findings) -> Iterator[str]:
    """Yield the sentences on what the simulated models and the baselines do, if there are any."""
    if findings.simulated:
        yield (
            f"The replies of {join_all(sorted(findings.simulated))} are simulated by a program that is given the right "
            "answer, and say nothing of any real model."
        )
    yield from describe_simulated_models(findings)
    yield from describe_baselines(findings)


def _describe_model_settings(models: Sequence[ResolvedModel]) -> Iterator[str]:
    """Yield one sentence for each group of models that were asked with the same settings."""
    groups: dict[str, list[str]] = {}
    for model in models:
        if settings := _model_settings(model):
            groups.setdefault(settings, []).append(model.label)
    for settings, labels in groups.items():
        yield f"For {join_all(labels)}, {settings}."


def _model_settings(model: ResolvedModel) -> str:
    """Return a clause on the settings that shaped a model's replies, or an empty text if it has none."""
    spec = model.spec
    if spec.answer_format in ("score", "decision") and not model.simulated:
        return "the choice was the option with the highest score, and no reply was sampled"
    if model.provider in _PROVIDERS_WITHOUT_SAMPLING:
        return ""
    is_local = model.provider == "hf"
    is_greedy = is_local and not spec.temperature and not spec.extra_body.get("do_sample")
    given = []
    if spec.temperature is not None and not is_greedy:
        given.append(f"temperature {spec.temperature:g}")
    if spec.top_p is not None and not is_greedy:
        given.append(f"top-p {spec.top_p:g}")
    if spec.max_tokens is not None:
        given.append(f"at most {counted(spec.max_tokens, 'output token')}")
    if spec.reasoning_effort and not is_local:
        given.append(f"reasoning effort {spec.reasoning_effort}")
    if spec.answer_format == "json":
        given.append("replies in JSON")
    if spec.extra_body:  # Its values may be private, so only the names are given.
        given.append(f"the extra request fields {', '.join(spec.extra_body)}")

    clauses = [f"we set {join_all(given)}"] if given else []
    if is_greedy:
        clauses.append("no token was sampled" if spec.extra_body else "decoding was greedy")
    elif not is_local and spec.temperature is None and not spec.extra_body:
        clauses.append("the temperature was the server's default")
    return ", and ".join(clauses)


def _describe_options(findings: Findings, keys: Sequence[CellKey], design: Design) -> Iterator[str]:
    """Yield the sentences on how the lists of options were made."""
    conditions = [key.condition for key in keys]
    yield (
        f"The questions were shown with N = {_numbers(condition.n for condition in conditions)} options, adapting the "
        f"protocol of scaling the number of options ({references.HUNDRED_OPTIONS.citation})."
    )
    yield from describe_environments(findings)
    if any(cell.screening for cell in design.cells):
        judges = join_all(judge.label for judge in design.in_role("judge"))
        yield (
            f"Borrowed options that were also right, as judged by {judges}, were replaced. A question for which most "
            "of them were right was not asked with borrowed options."
        )
    yield (
        "The options were shuffled in every trial. The right answer was spread evenly over the positions: no "
        "position was assigned to it again until all had been used."
    )
    if shares := join_all(f"{condition.absent:.0%}" for condition in conditions if condition.absent):
        yield f"The right option was left out of {shares} of the trials, which were scored apart."
    if any(condition.labels == "shuffled" for condition in conditions):
        yield "In the conditions with shuffled labels, the labels were shuffled apart from the positions."
    forms = dict.fromkeys(_ANSWER_FORMS[condition.answer_by] for condition in conditions)
    if all(grid.protocol for grid in design.experiment.grids):
        return
    if len(forms) > 1:
        yield f"Depending on the condition, the prompt asked for the answer {' or '.join(forms)}."
    elif any(model.provider != "baseline" for model in design.models):
        yield f"The prompt asked for the answer {next(iter(forms))}."


def _describe_asking(keys: Sequence[CellKey], design: Design) -> Iterator[str]:
    """Yield the sentences on the prompt and the solvers, where they are not the plain ones."""
    if any(grid.prompt for grid in design.experiment.grids):
        yield "The prompt template was our own."
    if protocols := [grid.protocol for grid in design.experiment.grids if grid.protocol]:
        tasks = join_all(BENCHMARK_BY_PROTOCOL[protocol].upper() for protocol in protocols)
        yield (
            f"Under the protocol {join_all(protocols)}, we asked as lm-evaluation-harness 0.4.13 asks {tasks}: "
            "there was no chat template, "
            "any examples were the first of the question's subject, and each answer was scored as a continuation (a "
            "letter by its log-probability, and a cloze option by its log-probability per character)."
        )
    if any(key.condition.shots for key in keys):
        shots = " or ".join(map(str, sorted({key.condition.shots for key in keys})))
        yield f"The number of solved examples in a prompt was {shots}."
    if systems := {key.condition.system for key in keys if key.condition.system}:
        also_none = ", and also none" if any(not key.condition.system for key in keys) else ""
        yield f"We used {counted(len(systems), 'system prompt')}{also_none}."
    if any(key.solver != BASE_SOLVER for key in keys):
        own_solvers = {cell.solver for cell in design.cells if cell.solver_version}
        solvers = []
        for key in keys:
            wording = None if key.solver in own_solvers else find_solver_wording(key.solver)
            solvers.append(f"{key.solver} ({wording.in_methods})" if wording else key.solver)
        yield f"We asked the questions by {join_all(solvers)}."


def _describe_trials(findings: Findings) -> Iterator[str]:
    """Yield the sentences on how many trials there were, and on any that are still to do."""
    sizes = [cell.trials_with_absent for cell in findings.cells]
    sizes = [size for size in sizes if size]
    if len(sizes) == 1:
        yield f"The results rest on {counted(sizes[0], 'trial')}."
    elif sizes:
        size = f"{min(sizes):,}" if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,}"
        at_one_n = ", at one N" if any(key.condition.n for key in findings.keys) else ""
        yield (
            f"In all there were {counted(sum(sizes), 'trial')}: {size} in each of {len(sizes):,} cells. A cell is one "
            f"model on one dataset under one condition{at_one_n}."
        )
    if findings.work_left:
        yield f"The run is not finished: it lacks {counted(findings.work_left, 'trial')}."
