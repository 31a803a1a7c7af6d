def answer(prompt):
    return "Final answer: 5"


def rewrite(prompt):
    return "Put another way: " + prompt.rpartition("<text>")[2].partition("</text>")[0].strip()


def judge(prompt):
    return "yes"
