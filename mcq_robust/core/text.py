"""Normal forms of users' and models' text."""

import re
import unicodedata

_LINE_BREAKS = re.compile(r"\s*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def encodable(text: str) -> str:
    """JSON can carry half a surrogate pair, which UTF-8 cannot."""
    return _SURROGATES.sub("\ufffd", text)


def normalized(text: str) -> str:
    """NFC with plain line ends and spaces, and no outer space. Inner spaces stay: they may be the error."""
    plain = unicodedata.normalize("NFC", encodable(text)).replace("\r\n", "\n").replace("\xa0", " ")
    return plain.strip("\x00").strip().strip("\ufeff")


def one_line(text: str) -> str:
    return _LINE_BREAKS.sub(" ", text)


def printable(text: str) -> str:
    """Spells out control characters, so that text cannot steer a terminal or break an XML file."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), encodable(text))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.1:
        return f"${amount:.2g}" if amount >= 1e-4 else "<$0.0001"
    return f"${amount:,.2f}"
