"""Legitimate variations of a text, and measures of how far one text is from another."""
