"""What to do about the verdict on a model's card."""

from collections.abc import Iterator, Sequence

from mcq_robust.config.experiment import ModelSpec
from mcq_robust.core.outcomes import COULD_NOT_BE_ASKED, MISSING, NO_USABLE_ANSWER
from mcq_robust.diagnostics.common_advice import LOOK_FOR_A_FIX, RETRY_ERRORS, higher_output_limit
from mcq_robust.diagnostics.effective.wording import find_entry
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.position import verdicts
from mcq_robust.diagnostics.position.doubts import cells_that_may_be_misread
from mcq_robust.diagnostics.position.findings import TRIALS_TO_DECIDE
from mcq_robust.diagnostics.position.series import Series
from mcq_robust.diagnostics.position.verdicts import FEW_ERRORS, SHOWN_BIASES
from mcq_robust.diagnostics.ranking.origins import find_source
from mcq_robust.reports.document import NextStep
from mcq_robust.reports.wording import listed
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.findings import Findings
from mcq_robust.solvers import rematch

_NOTABLE_SHARE_UNANSWERED = 0.05
"""With a larger share of trials that have no answer, a model is not advised to try longer lists."""
_MODEL_PLACEHOLDER = "YOUR_MODEL"
_DATASET_PLACEHOLDER = "YOUR_DATASET"


class Adviser:
    """Writes the next steps for the cards of one report."""

    def __init__(self, findings: Findings) -> None:
        self._command = findings.command
        self._findings = findings

    def next_steps(self, quoted: Series, all_series: Sequence[Series]) -> list[NextStep]:
        """Return the steps for one model, the most useful first."""
        steps = list(self._steps_for_verdict(quoted))
        misread = cells_that_may_be_misread(all_series)
        if misread:
            step = self._get_plain_replies(misread[-1])
            if all(earlier.purpose != step.purpose for earlier in steps):
                steps.append(step)
        return [_explain_placeholders(step) for step in steps]

    def _steps_for_verdict(self, series: Series) -> Iterator[NextStep]:
        """Yield the steps that follow from the verdict itself."""
        cell = series.deciding_cell
        verdict = series.verdict
        if verdict == verdicts.LABEL_BIAS:
            purpose = "Have it answer with the option's text, so that it needs no label."
            yield self._measure_again(purpose, cell, answer_by="text")
        elif verdict in SHOWN_BIASES:
            # A bias that is already there with four options does not come from a long prompt.
            if not any(other.bias_holds and other.key.condition.n <= rematch.SIZE for other in series.cells):
                yield from self._pad(cell)
            yield from self._cure(cell)
        elif verdict == verdicts.ACCURACY_FALLS:
            yield from self._rematch(cell)
            yield from self._cure(cell)
        elif verdict == verdicts.AT_CHANCE:
            yield self._check_the_task(series)
        elif verdict == verdicts.TOO_FEW_ANSWERS:
            yield self.get_answers(cell)
        elif verdict in (verdicts.POSSIBLE_BIAS, verdicts.TOO_FEW_TRIALS) and has_many_failed_calls(cell):
            purpose = "Some of its calls failed. Remove the cause, and run the same command to send only those again."
            yield NextStep(purpose, self._repeat(cell))
        elif verdict in (verdicts.POSSIBLE_BIAS, verdicts.TOO_FEW_TRIALS):
            yield from self._more_trials(cell)
        elif verdict == verdicts.NOT_TESTED:
            yield NextStep("Give `diagnose` the run's folder, which holds the single calls, instead of its trials.csv.")
        elif cell.unanswered > _NOTABLE_SHARE_UNANSWERED * cell.trials:
            yield self.get_answers(cell)
        elif cell.place.errors < FEW_ERRORS and not self._has_found_limit(cell):
            yield NextStep("To find its limit, test it on longer lists (--n) or on harder questions.")

    def _has_found_limit(self, cell: CellFinding) -> bool:
        """Return whether the model's effective options in this cell's condition lie among the N that were asked."""
        entry = find_entry(self._findings, cell.key)
        return entry is not None and entry.value is not None

    def _measure(self, command: str, cell: CellFinding, **options: object) -> str:
        """Return another command on the cell's model and data. A log names neither, so it gets placeholders."""
        run, key = find_source(self._findings, cell.key)
        if run.design is None:
            return NextCommands(run).stored(command, model=_MODEL_PLACEHOLDER, dataset=_DATASET_PLACEHOLDER, **options)
        return NextCommands(run).measure(command, key, **options)

    def _repeat(self, cell: CellFinding, **changes: object) -> str:
        """Return the command that made the cell's run, with these changes."""
        run, _ = find_source(self._findings, cell.key)
        return NextCommands(run).again(**changes)

    def _model_spec(self, cell: CellFinding) -> ModelSpec | None:
        """Return the settings with which the cell's model was run, if they are known."""
        run, key = find_source(self._findings, cell.key)
        if run.design is None:
            return None
        return next((model.spec for model in run.design.models if model.label == key.model), None)

    def _measure_again(self, purpose: str, cell: CellFinding, **options: object) -> NextStep:
        """Return a step that runs `scale` on the cell's model and data, at the cell's N unless another is given."""
        options.setdefault("n", cell.key.condition.n)
        return NextStep(purpose, self._measure("scale", cell, **options))

    def _review_prompt(self, aim: str, cell: CellFinding) -> NextStep:
        """Return a step that shows one of the cell's prompts, and costs nothing."""
        return self._measure_again(f"{aim}: read a prompt, and some of its replies.", cell, dry_run=True)

    def _pad(self, cell: CellFinding) -> Iterator[NextStep]:
        """Yield the advice to run `pad`, which tests whether prompt length causes a bias, if N is above four."""
        n = cell.key.condition.n
        if self._command != "pad" and n > rematch.SIZE:
            purpose = f"{_introduce_cause(cell)} `pad` tests whether the prompt's length is to blame."
            yield NextStep(purpose, self._measure("pad", cell, n=n))

    def _cure(self, cell: CellFinding) -> Iterator[NextStep]:
        """Yield the advice to search for a better way of asking (`cure`), unless this run was that search."""
        if self._command != "cure":
            yield NextStep(LOOK_FOR_A_FIX, self._measure("cure", cell, n=cell.key.condition.n))

    def _rematch(self, cell: CellFinding) -> Iterator[NextStep]:
        """Yield the advice to ask each error again among four options, unless this run already looked for the cause."""
        n = cell.key.condition.n
        can_rematch = n > rematch.SIZE and NextCommands(self._findings).can_ask_sublists(cell.key.dataset)
        if self._command != "pad" and cell.rematch is None and can_rematch:
            purpose = (
                f"{_introduce_cause(cell)} `--rematch` tests whether the long list is to blame, by asking each missed "
                "question again with 4 options."
            )
            run, key = find_source(self._findings, cell.key)
            if run.design is None:
                yield self._measure_again(purpose, cell, n=[rematch.SIZE, n], rematch=True)
            else:
                yield NextStep(purpose, NextCommands(run).rematch(key))

    def _check_the_task(self, series: Series) -> NextStep:
        """Return the step for a model that may be guessing: a short list if none was tried, or else its replies."""
        if series.cells[0].key.condition.n > rematch.SIZE:
            purpose = "Check that it can do the task at all, with four options."
            return self._measure_again(purpose, series.deciding_cell, n=rematch.SIZE)
        return self._review_prompt("Check that it understood the task", series.deciding_cell)

    def get_answers(self, cell: CellFinding) -> NextStep:
        """Return the remedy for the commonest reason why the cell's trials have no usable answer."""
        commonest = max((*NO_USABLE_ANSWER, *COULD_NOT_BE_ASKED), key=lambda status: cell.statuses[status])
        match commonest:
            case "truncated":
                purpose = "Its replies were cut off, so raise the output limit."
                return self._measure_again(purpose, cell, max_tokens=self._higher_output_limit(cell))
            case "too_long":
                purpose = "The prompts did not fit, so try a shorter list, or serve it with a longer context."
                return self._measure_again(purpose, cell, n=max(2, cell.key.condition.n // 2))
            case "error":
                return NextStep(RETRY_ERRORS, self._repeat(cell, retry_errors=True))
            case "unparsed" if self._has_users_solver(cell):
                return NextStep(
                    f"Find out whether the solver {cell.key.solver} returned None, or the replies were hard to read. "
                    "The page report.html shows the calls of its trials."
                )
            case "unparsed":
                return self._get_plain_replies(cell)
        return self._review_prompt("Find out why it declined or sent no text", cell)

    def _has_users_solver(self, cell: CellFinding) -> bool:
        """Return whether the cell was asked by a solver that the user wrote."""
        run, key = find_source(self._findings, cell.key)
        planned_cells = run.design.cells if run.design else ()
        return any(planned.solver == key.solver and planned.solver_version for planned in planned_cells)

    def _higher_output_limit(self, cell: CellFinding) -> int:
        """Return at least twice the output limit with which the cell's model was run."""
        spec = self._model_spec(cell)
        return higher_output_limit(spec.max_tokens if spec else None)

    def _get_plain_replies(self, cell: CellFinding) -> NextStep:
        """Return the step for replies that are hard to read: to ask for JSON, where that is possible and untried."""
        spec = self._model_spec(cell)
        if cell.key.condition.answer_by == "tool" or (spec and spec.answer_format == "json"):
            return self._review_prompt("Find out why its replies are hard to read", cell)
        purpose = "Ask for the answer as JSON, which is harder to misread."
        return self._measure_again(purpose, cell, answer_format="json")

    def _more_trials(self, cell: CellFinding) -> Iterator[NextStep]:
        """Yield the step that says how many trials would decide. For a log, yield both ways to get them."""
        run, key = find_source(self._findings, cell.key)
        n = cell.key.condition.n
        trials = next((entry.trials for entry in run.get(TRIALS_TO_DECIDE) if entry.key == key), None)
        if trials is None:
            trials = 2 * cell.trials
            purpose = "Run this model again with more trials (--trials)."
        else:
            purpose = f"About {trials:,} trials at N={n} should decide whether it has a bias."
        if run.design is not None:
            yield NextStep(purpose, self._repeat(cell, trials=trials))
            return
        yield self._measure_again(purpose, cell, trials=trials)
        purpose = "Or export the trials (--to inspect or lm-eval), run them there, and give `diagnose` the new log."
        command = NextCommands(run).stored("export", to="inspect", dataset=_DATASET_PLACEHOLDER, n=n, trials=trials)
        yield NextStep(purpose, command)


def has_many_failed_calls(cell: CellFinding) -> bool:
    """Return whether so many of the cell's calls met a temporary fault that they should be sent again first."""
    return cell.statuses[MISSING] > _NOTABLE_SHARE_UNANSWERED * cell.trials


def _introduce_cause(cell: CellFinding) -> str:
    """Return the opening of a step that looks for a fault's cause. A simulated fault has none to find."""
    return "For a real model," if cell.simulated else "Find the cause:"


def _explain_placeholders(step: NextStep) -> NextStep:
    """Return the step with a sentence that names the placeholders of its command, if it has any."""
    placeholders = [name for name in (_MODEL_PLACEHOLDER, _DATASET_PLACEHOLDER) if name in step.command.split()]
    if not placeholders:
        return step
    return NextStep(f"{step.purpose} Replace {listed(placeholders)} with your own.", step.command)
