"""Findings for people: the terminal, the HTML page, figures, tables and files for CI."""
