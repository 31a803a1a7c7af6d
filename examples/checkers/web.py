"""A checker behind an HTTP service of your own, at CHECKER_URL.

It posts {"text", "language"}, and expects {"matches": [{"offset", "length"}, ...]}.
"""

import json
import os
import urllib.request

COVERS = ("spelling", "missing-space", "extra-space", "grammar")


def check(sentences: list[str], lang: str) -> list[list[tuple[int, int, str]] | None]:
    return [_ask(sentence, lang) for sentence in sentences]


def _ask(sentence: str, lang: str) -> list[tuple[int, int, str]] | None:
    body = json.dumps({"text": sentence, "language": lang}).encode()
    request = urllib.request.Request(os.environ["CHECKER_URL"], body, {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request, timeout=10) as response:
            matches = json.load(response)["matches"]
    except (OSError, ValueError):
        return None  # no vote, which is not the same as a pass
    return [(match["offset"], match["offset"] + match["length"], "spelling") for match in matches]
