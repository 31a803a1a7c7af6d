"""From an experiment to its plan, through the calls and the journal, to the table of trials."""
