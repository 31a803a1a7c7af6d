"""A meaningless Korean list. Its markers are dashes and letters, so that no line can be taken for an option."""

import random

SUBJECTS = ("임의의", "가상의", "별도의", "여분의", "일반", "보조", "기타", "예비")
NOUNS = ("문장", "항목", "기록", "내용", "자료", "목록", "문구", "설명")


def filler(rng: random.Random) -> str:
    return f"- 항목 {rng.choice('가나다라마바사아자차카타파하')}: {rng.choice(SUBJECTS)} {rng.choice(NOUNS)}입니다."
