"""What to do about the gate's decision on a model."""

from collections.abc import Sequence

from mcq_robust.diagnostics.common_advice import CHECK_THE_TASK, LOOK_FOR_A_FIX
from mcq_robust.diagnostics.gate import cards
from mcq_robust.diagnostics.gate.messages import ASKS_AFRESH, describe_prospects
from mcq_robust.diagnostics.gate.result import GateFinding
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.position.next_steps import Adviser
from mcq_robust.reports.document import NextStep
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.findings import Findings
from mcq_robust.solvers import rematch


def next_steps(gates: Sequence[GateFinding], findings: Findings) -> list[NextStep]:
    """Return advice on the position gate's decision, given all of one model's results. The most useful is first."""
    commands = NextCommands(findings)
    deciding = cards.choose_deciding_gate(gates)
    key = deciding.key
    match cards.verdict_of(deciding):
        case cards.BIASED:
            return steps_for_bias(key, commands)
        case cards.INACCURATE:
            return steps_for_low_accuracy(key, commands)
        case cards.SILENT | cards.NEEDS_ANSWERS:
            cell = next(cell for cell in findings.cells if cell.key == key)
            return [Adviser(findings).get_answers(cell)]
        case cards.UNFINISHED if not deciding.can_resume:
            return [NextStep(ASKS_AFRESH, commands.again())]
        case cards.UNFINISHED:
            return [NextStep("Resume the run. It keeps the replies that it has.", commands.again())]
        case cards.NEEDS_ITEMS:
            return [NextStep("Run the gate on more items: give a larger dataset, or raise --targets if you set it.")]
        case cards.NEEDS_TRIALS:
            # The limit is one for the whole run, so it must do for every cell that is undecided.
            trials = max(gate.trials_to_decide or 0 for gate in gates)
            purpose = f"Run it again with up to {trials:,} trials. {describe_prospects(gates)}"
            purpose += " The run stops earlier if it reaches a verdict."
            if findings.experiment and not findings.experiment.build and key.model not in findings.simulated:
                purpose += " It asks from the start again, because this run has no --build."
            return [NextStep(purpose, commands.again(max_trials=trials, trials=None))]
        case cards.NEAR_LIMIT:
            purpose = "More trials are unlikely to decide. Measure the accuracy with its interval, and judge by that."
            return [NextStep(purpose, commands.measure("scale", key, trials=2 * deciding.trials))]
    suspected = next((gate for gate in gates if gate.crowding), deciding)
    purpose = "To look for a smaller bias, run `scale`, which does not stop early."
    return [NextStep(purpose, commands.measure("scale", suspected.key))]


def steps_for_bias(key: CellKey, commands: NextCommands) -> list[NextStep]:
    """Return the steps that find the cause of a position bias, and a fix. `pad` needs more than four options."""
    steps = []
    if key.condition.n > rematch.SIZE:
        purpose = "Look for the cause: the command `pad` tests whether many options or a long prompt is to blame."
        steps.append(NextStep(purpose, commands.measure("pad", key)))
    return [*steps, _search_for_fix_step(key, commands)]


def steps_for_low_accuracy(key: CellKey, commands: NextCommands) -> list[NextStep]:
    """Return the steps that find out whether the long list is to blame for the errors, and a fix."""
    if key.condition.n > rematch.SIZE and commands.can_ask_sublists(key.dataset):
        purpose = (
            "Test whether the long list is to blame. The flag --rematch asks each missed question again with four "
            "options, which include the right one and the one that the model chose."
        )
        command = commands.rematch(key)
    else:
        purpose = CHECK_THE_TASK
        command = commands.measure("scale", key, dry_run=True)
    return [NextStep(purpose, command), _search_for_fix_step(key, commands)]


def _search_for_fix_step(key: CellKey, commands: NextCommands) -> NextStep:
    """Return the advice to run `cure`, which searches for a way of asking that works better."""
    return NextStep(LOOK_FOR_A_FIX, commands.measure("cure", key))
