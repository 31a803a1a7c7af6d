"""Ways of putting a trial to a model, and of reading its reply. A solver does no I/O: it is given `ask`."""
