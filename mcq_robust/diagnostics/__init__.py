"""From a table of trials to findings."""
