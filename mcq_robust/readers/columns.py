"""Which column is which, whatever its letter case, spacing or language."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mcq_robust.core.errors import InputError, unknown
from mcq_robust.core.text import normalized, shortened


def simplified(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold()
    return unicodedata.normalize("NFC", "".join(letter for letter in letters if letter.isalnum()))


@dataclass(frozen=True)
class Columns:
    aliases: Mapping[str, str]
    """For each field, its other names in order of preference, separated by spaces."""
    layouts: Sequence[Sequence[str]]
    """A table is of use if it has every field of one of these."""
    overrides: Mapping[str, str] = field(default_factory=dict)
    """From --column: for a field, the name or number of its column."""
    plain: str | None = None
    """The field that each line of a plain text file fills."""
    _renamed: dict[tuple[tuple[str, ...], bool], list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.overrides:
            if name not in self.aliases:
                raise unknown("field", name, self.aliases, place="--column")

    def rename(self, header: tuple[str, ...], file: str, *, strict: bool = True) -> list[str]:
        """The header with each known column under its field's name. `strict` refuses an ambiguous one."""
        if (header, strict) not in self._renamed:
            if len(self._renamed) > 1000:
                self._renamed.clear()
            self._renamed[header, strict] = self._rename(header, file, strict)
        return self._renamed[header, strict]

    def _rename(self, header: tuple[str, ...], file: str, strict: bool) -> list[str]:
        simple = [simplified(name) for name in header]
        fields: dict[int, str] = {}
        for name in sorted(self.aliases, key=lambda name: name not in self.overrides):
            wanted = [self.overrides[name]] if name in self.overrides else [name, *self.aliases[name].split()]
            for alias in map(simplified, wanted):
                matches = [index for index, column in enumerate(simple) if column == alias and index not in fields]
                if strict and len(matches) > 1:
                    raise InputError(f"{file}: two columns are named {header[matches[0]]!r}. Rename or remove one.")
                if matches:
                    fields[matches[0]] = name
                    break
            else:
                if name in self.overrides and (index := _column_number(self.overrides[name], len(header))) is not None:
                    fields[index] = name
                elif strict and name in self.overrides:
                    raise unknown("column", self.overrides[name], header, place=f"{file}, --column {name}")
        others = [f"{name} (unused)" if name in self.aliases else name for name in map(normalized, header)]
        return [fields.get(index, name) for index, name in enumerate(others)]

    def fits(self, names: Sequence[str]) -> bool:
        """Whether these are a header's names. Columns that are all given by number have no header."""
        by_number = {name for name, column in self.overrides.items() if column.isdecimal()}
        return any(set(layout) <= set(names) and not set(layout) <= by_number for layout in self.layouts)

    def is_a_heading(self, cell: str) -> bool:
        """Of a table's one column: such as `user_query`, which is no sentence."""
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold())
        known = [self.plain or "", *self.aliases.get(self.plain or "", "").split()]
        is_a_name = re.fullmatch(r"[a-z\d]+(_[a-z\d]+)+", cell.strip(), re.IGNORECASE)
        names_it = len(words) <= 2 and any(re.sub("s$", "", word.replace("ies", "y")) in known for word in words[-1:])
        return bool(is_a_name or (names_it and cell.strip()[-1].isalnum()))

    def known_among(self, names: Sequence[str]) -> int:
        return sum(name in self.aliases for name in names)

    def without_header(self, sample: Sequence[Sequence[str]]) -> list[str] | None:
        width = max(map(len, sample))
        if self.overrides:
            numbered = {_column_number(column, width): name for name, column in self.overrides.items()}
            names = [numbered.get(index, f"column {index + 1}") for index in range(width)]
            return names if any(set(layout) <= set(names) for layout in self.layouts) else None
        return [self.plain] if self.plain and width == 1 else None

    @property
    def expectation(self) -> str:
        return "It needs the columns " + "; or ".join(", ".join(layout) for layout in self.layouts) + "."

    def mismatch(self, place: str, found: Sequence[str]) -> InputError:
        shown = ", ".join(repr(shortened(normalized(name), 25)) for name in found[:8])
        names = self.rename(tuple(found), place, strict=False)
        lacking = min(
            ([name for name in layout if name not in names] for layout in self.layouts if set(layout) & set(names)),
            key=len,
            default=[],
        )
        if lacking:
            return InputError(
                f"{place}: there is no column for {' or '.join(lacking)} among {shown}. {self.expectation} "
                f"Add it, or map it with --column {lacking[0]}=NAME."
            )
        return InputError(
            f"{place}: no known columns among {shown}. {self.expectation} "
            f"Map yours with --column {self.layouts[0][0]}=NAME, or by number when there is no header."
        )


def _column_number(column: str, width: int) -> int | None:
    return int(column) - 1 if column.isdecimal() and 1 <= int(column) <= width else None
