def score(first, second):
    return 1.0 if first == second else 0.25
