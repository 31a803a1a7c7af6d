"""One file a checker, loaded as users' own are: `check(sentences, lang)` gives the flagged spans of each sentence."""
