"""The kinds of error, and the broad class of each. A checker declares what it covers in either."""

from mcq_robust.builder.edits import Edit
from mcq_robust.builder.injection import INJECTORS

SPELLING, MISSING_SPACE, EXTRA_SPACE, GRAMMAR = CLASSES = ("spelling", "missing-space", "extra-space", "grammar")

_KINDS = {
    SPELLING: "misspelling loanword i-hi conjugation doubling vowel ie-ei silent-letter suffix inflection apostrophe "
    "transposition accent extra-accent b-v h g-j c-s-z ll-y consonant",
    MISSING_SPACE: "joined-words dependent-noun counter-spacing negation-spacing",
    EXTRA_SPACE: "split-word particle-spacing",
    # A dictionary cannot be relied on for these: the wrong form is often a word, or can be built like one.
    GRAMMAR: "doe-dwae an-anh ending waen-wen copula saisiot article modal-of",
}
CLASS_OF = {kind: broad for broad, kinds in _KINDS.items() for kind in kinds.split()}


def kind_of(error: str, correct: str, edit: Edit, label: str, lang: str) -> str:
    """The row's own label if it is a known kind that fits the edit; or else the kind whose injection gives the edit."""
    spacing = edit.is_spacing and (MISSING_SPACE if len(edit.wrong) < len(edit.right) else EXTRA_SPACE)
    if CLASS_OF.get(label) in ((spacing,) if spacing else (SPELLING, GRAMMAR)):
        return label
    for kind, inject in INJECTORS.get(lang, {}).items():
        if error in inject(correct):
            return kind
    return {MISSING_SPACE: "joined-words", EXTRA_SPACE: "split-word"}.get(spacing or "", "misspelling")
