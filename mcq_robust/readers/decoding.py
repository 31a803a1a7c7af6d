"""Bytes to text: gzip, byte-order marks, and the encodings that Windows saves Korean and Spanish in."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from mcq_robust.core.errors import InputError

MOST_BYTES = 2**30
_CHUNK = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WAY_OUT = "Save it as UTF-8, or name its encoding with --encoding."


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            if not file.seekable():
                raise InputError(f"{path} is a pipe, and it must be read twice. Save it as a file.")
            is_packed = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut short ({error}).") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None


@contextmanager
def open_text(path: Path, encoding: str | None = None, *, limited: bool = True) -> Iterator[IO[str]]:
    with open_bytes(path) as file:
        if limited:
            _check_size(path, file)
        encoding = encoding or _detect(path, file)
        file.seek(0)
        try:
            yield io.TextIOWrapper(file, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
        except LookupError as error:
            if type(error) is not LookupError:
                raise
            raise InputError(f"--encoding {encoding}: there is no such encoding. Try utf-8, cp949 or cp1252.") from None
        except UnicodeError as error:
            raise InputError(f"{path} is not valid {encoding} ({error}). {_WAY_OUT}") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return file.read()


def _check_size(path: Path, file: IO[bytes]) -> None:
    file.seek(MOST_BYTES)
    if file.read(1):
        raise InputError(f"{path} holds more than {MOST_BYTES // 2**30} GiB unpacked, which is the limit. Split it.")
    file.seek(0)


def _detect(path: Path, file: IO[bytes]) -> str:
    head = file.read(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old .xls or a password-protected workbook. Save it as .xlsx or CSV.")
    if head.startswith((b"%PDF", b"PAR1", b"\x89PNG", b"SQLite format", b"\xff\xff\xff\xff")):
        raise InputError(f"{path} is not a text file. Give CSV, TSV, JSON, JSON Lines, xlsx or plain text.")
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 50 and max(even, odd) > 3 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    file.seek(0)
    decoder, lines = codecs.getincrementaldecoder("utf-8")(), 1
    has_utf8 = False
    while chunk := file.read(_CHUNK):
        try:
            decoder.decode(chunk, final=len(chunk) < _CHUNK)
        except UnicodeDecodeError as error:
            place = f"{path}, line {lines + chunk[: error.start].count(10)}"
            return _legacy_encoding(place, chunk + file.readline(_CHUNK), has_utf8)
        has_utf8 = has_utf8 or not chunk.isascii()
        lines += chunk.count(10)
    return "utf-8"


def _legacy_encoding(place: str, sample: bytes, has_utf8: bool) -> str:
    lines = [line for line in sample.split(b"\n") if not line.isascii()]
    as_utf8 = sample.decode("utf-8", "replace")
    damaged = as_utf8.count("\ufffd")
    if has_utf8 or len(re.findall(r"[^\x00-\x7f]", as_utf8)) > 2 * damaged or _mixes_in_utf8(lines):
        raise InputError(
            f"{place}: the file is UTF-8 elsewhere, but not here. Mend the line, or save it again as UTF-8."
        )
    foreign = re.findall(r"[^\x00-\x7f]", sample.decode("cp949", "replace"))
    # Latin text can pass for CP949 by accident, but then it gives rare syllables that KS X 1001 leaves out.
    common = sum("가" <= letter <= "힣" and len(letter.encode("euc-kr")) == 2 for letter in foreign)
    if "\ufffd" not in foreign and common >= 0.7 * len(foreign):
        return "cp949"
    as_latin = sample.decode("cp1252", "replace")
    if "\ufffd" not in as_latin and "\x00" not in as_latin and not re.search(r"[^\x00-\x7f]{5}", as_latin):
        return "cp1252"
    raise InputError(f"{place}: the text is not UTF-8, UTF-16, CP949 or CP1252. {_WAY_OUT}")


def _mixes_in_utf8(lines: list[bytes]) -> bool:
    """Whether a good share of the lines beyond ASCII are valid UTF-8, which no other encoding is by chance."""
    valid = sum("\ufffd" not in line.decode("utf-8", "replace") for line in lines)
    return valid >= max(2, len(lines) / 4)
