"""A Korean font for figures and the page, so that Hangul shows on a machine that has none."""

import base64
import importlib.util
import io
import logging
import re
from pathlib import Path

FAMILY = "NanumGothic"
_HANGUL = re.compile("[\u1100-\u11ff\u3130-\u318f가-힣]")


def font_file() -> Path:
    """Found and not imported: importing that package would restyle the user's own matplotlib."""
    spec = importlib.util.find_spec("koreanize_matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / "fonts" / f"{FAMILY}.ttf"


def embedded_font(page: str) -> str | None:
    """The glyphs of the page's Hangul, as a data URL."""
    letters = set(_HANGUL.findall(page))
    if not letters:
        return None
    from fontTools import subset

    logging.getLogger("fontTools").setLevel(logging.ERROR)
    options = subset.Options(flavor="woff", hinting=False, layout_features=[], name_IDs=[0, 13, 14])
    options.drop_tables.append("kern")
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=map(ord, letters))
    buffer = io.BytesIO()
    with subset.load_font(str(font_file()), options, dontLoadGlyphNames=True) as font:
        subsetter.subset(font)
        subset.save_font(font, buffer, options)
    return f"data:font/woff;base64,{base64.b64encode(buffer.getvalue()).decode()}"
