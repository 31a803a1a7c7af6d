"""The report's section on the position gate, which is the headline of `check`."""

from mcq_robust.diagnostics.gate.cards import WITHHELD, choose_deciding_gate, make_card, verdict_of
from mcq_robust.diagnostics.gate.next_steps import next_steps
from mcq_robust.diagnostics.gate.result import GATES, GateFinding
from mcq_robust.diagnostics.position.wording import SettingNames
from mcq_robust.diagnostics.second_answers.cards import with_doubtful_options, withheld_card
from mcq_robust.reports.document import Section
from mcq_robust.reports.wording import Names
from mcq_robust.results.findings import Findings

_TITLE = "Does the model pass the release gate?"
_INTRODUCTION = (
    "Each question was shown with N options in random order, of which one is right. To pass, the model must be shown "
    "to have no large position bias, and its accuracy must be above {baseline}. It must also give enough usable "
    "answers. The gate tests this after every trial, and stops once it has a verdict. Its tests are designed for "
    "that, so stopping early does not make the verdict less reliable."
)


def section(findings: Findings, names: Names) -> Section:
    """Return a card for each model. The table of all checks has the decision on each cell."""
    gates = findings.get(GATES)
    if not gates:
        return Section()
    setting_names = SettingNames([gate.key for gate in gates], names)
    gates_by_model: dict[str, list[GateFinding]] = {}
    for gate in gates:
        gates_by_model.setdefault(gate.key.model, []).append(gate)
    cards = []
    for model_gates in gates_by_model.values():
        deciding = choose_deciding_gate(model_gates)
        if verdict_of(deciding) == WITHHELD:
            cards.append(withheld_card(findings, deciding.key, WITHHELD, setting_names.setting(deciding.key)))
        else:
            card = make_card(model_gates, setting_names, next_steps(model_gates, findings))
            cards.append(with_doubtful_options(card, findings, deciding.key))
    has_minimum = any(gate.min_accuracy is not None for gate in gates)
    baseline = "chance and above the minimum (--min-accuracy)" if has_minimum else "chance"
    return Section(name="gate", title=_TITLE, introduction=_INTRODUCTION.format(baseline=baseline), cards=cards)
