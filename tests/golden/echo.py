"""A model that keeps every prompt, and answers so that each solver goes through several rounds."""

import json
import re


def answer(prompt):
    with open("prompts.jsonl", "a", encoding="utf-8") as file:
        file.write(json.dumps(prompt) + "\n")
    if "<text>" in prompt:
        return "Put another way: " + re.findall(r"<text>(.*?)</text>", prompt, re.DOTALL)[-1].strip()
    if "Action:" in prompt and "Observation: 2" not in prompt:
        return "Thought: Add.\nAction: Calculate[1+1]"
    return "Action: Finish[2]" if "Action:" in prompt else "2"


def judge(prompt):
    answer(prompt)
    return "yes"
