"""Normal forms of users' and models' text."""

import re
import unicodedata

_LINE_BREAKS = re.compile(r"\s*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Replace each surrogate code point by U+FFFD, because JSON can carry a lone one and UTF-8 cannot."""
    return _SURROGATES.sub("\ufffd", text)


def normalized(text: str) -> str:
    """Return the text in NFC, with plain line ends and spaces, and with no space at either end.

    Inner spaces stay as they are, because they may be the error that an item asks about.
    """
    if type(text) is str and text.isascii() and text.isalnum():  # Most ids and numbers are, and a log has very many.
        return text
    plain = unicodedata.normalize("NFC", encodable(text)).replace("\r\n", "\n").replace("\xa0", " ")
    return plain.strip("\x00").strip().strip("\ufeff")


def one_line(text: str) -> str:
    """Replace each line break, with the space around it, by one space."""
    return _LINE_BREAKS.sub(" ", text)


def printable(text: str) -> str:
    """Spell out control characters, so that the text cannot steer a terminal or break an XML file."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), encodable(text))


def shortened(text: str, width: int) -> str:
    """Cut the text to at most `width` characters, ending in an ellipsis if it was longer."""
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 call" or "1,200 calls"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def dollars(amount: float | None) -> str:
    """Return an amount of dollars as text. A small amount keeps two significant digits."""
    if amount is None:
        return "unknown"
    if 0 < amount < 0.1:
        return f"${amount:.2g}" if amount >= 1e-4 else "<$0.0001"
    return f"${amount:,.2f}"


def capitalized(text: str) -> str:
    """Return a text with its first letter in upper case, and the others as they are."""
    return text[:1].upper() + text[1:]


def uncapitalized(text: str) -> str:
    """Return a text with its first letter in lower case, for words that do not open a sentence."""
    return text[:1].lower() + text[1:]
