"""One file an operator, loaded as users' own are: `perturb(text, lang, rng)` gives the new text, or None."""
