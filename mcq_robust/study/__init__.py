"""Whole jobs, from an experiment or a log to a result. The command line and the Python API both stand on this."""
