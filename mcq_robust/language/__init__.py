"""What depends on the language: detection, Kiwi, difficulty, word lists and token counts."""
