"""How a report says whether its numbers at several N rest on the same questions."""

from collections.abc import Iterable

from mcq_robust.core.text import counted
from mcq_robust.results.cells import CellFinding


def name_set_aside(items: int) -> str:
    """Return a clause such as "40 questions are set aside". With none, only repeats of questions were left out."""
    if not items:
        return "some repeats are set aside"
    return f"{counted(items, 'question')} {'is' if items == 1 else 'are'} set aside"


def same_items_note(cells: Iterable[CellFinding]) -> str:
    """Return what a table or a figure of these cells' `curve_accuracy` must add. It is empty or starts with a space."""
    with_other_items = [cell for cell in cells if cell.same_items]
    counts = {cell.same_items.items_set_aside for cell in with_other_items if cell.same_items and cell.is_on_curve}
    note = ""
    if counts:
        limit = "up to " if len(counts) > 1 else ""
        set_aside = f"{limit}{name_set_aside(max(counts))}"
        note += f" A question counts only if the model was asked it, and replied, at every N. So {set_aside}."
    sizes = sorted({cell.key.condition.n for cell in with_other_items if not cell.is_on_curve})
    if sizes:
        note += (
            f" A result at N={', '.join(map(str, sizes))} may rest on other questions than the rest, so a difference "
            "from another N need not come from N."
        )
    return note
