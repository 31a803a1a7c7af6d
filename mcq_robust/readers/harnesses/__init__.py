"""The logs that other harnesses write, read without the harnesses."""
