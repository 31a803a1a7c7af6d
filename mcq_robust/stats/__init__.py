"""Arrays in, estimates out. Nothing here knows of runs or files."""
