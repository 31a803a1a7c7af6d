"""From candidate sentences to a verified dataset: checkers, their agreement, conventions, and the audit."""
