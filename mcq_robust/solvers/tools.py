"""An agent's tools: a bounded calculator, and search and look-up over an item's passages."""

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from rapidfuzz import fuzz

from mcq_robust.core.types import Passage

Number = Fraction | float

_LONGEST = 300
_MOST_BITS = 4000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": math.sqrt,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda value, digits=0: round(value, max(-50, min(50, int(digits)))),
    "min": min,
    "max": max,
}


def calculate(expression: str) -> str:
    """Exact where it can be. The length of the expression and the size of every value are bounded, and so is time."""
    if len(expression) > _LONGEST:
        return f"Error: the expression is longer than {_LONGEST} characters."
    text = expression.translate({ord("×"): "*", ord("÷"): "/", ord("−"): "-", ord("^"): "**", ord("$"): None})
    text = re.sub(r"%(?!\s*[\d(])", "/100", text.strip().rstrip("= "))
    if not re.search(r"(?:min|max|round)\(", text):
        text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    try:
        value = _evaluate(ast.parse(text, mode="eval").body)
        return str(int(value)) if value == int(value) else f"{float(value):.10g}"
    except ZeroDivisionError:
        return "Error: division by zero."
    except OverflowError:
        return "Error: the number is too large."
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return "Error: use only numbers, + - * / ^ ( ) and " + ", ".join(_FUNCTIONS) + "."


def _evaluate(node: ast.expr) -> Number:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            result: Any = Fraction(str(value))
        case ast.Name(id="pi"):
            result = math.pi
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_evaluate(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            first, second = _evaluate(left), _evaluate(right)
            if isinstance(op, ast.Pow) and max(second, -second) * (_bits(first) - 1 or 1) > _MOST_BITS:
                raise OverflowError
            result = _OPERATORS[type(op)](first, second)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            result = _FUNCTIONS[name](*map(_evaluate, arguments))
        case _:
            raise ValueError
    number: Number = result if isinstance(result, float) else Fraction(result)
    if _bits(number) > _MOST_BITS:
        raise OverflowError
    return number


def _bits(number: Number) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length()) if isinstance(number, Fraction) else 2


class Passages:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._open: Passage | None = None
        self._times_asked: dict[str, int] = {}

    def search(self, query: str) -> str:
        wanted = query.casefold().strip("\"' ")
        words = set(re.findall(r"\w{3,}|[가-힣]{2}", wanted))

        def closeness(passage: Passage) -> tuple[float, int]:
            title = fuzz.ratio(wanted, passage.title.casefold())
            text = f"{passage.title} {' '.join(passage.sentences)}".casefold()
            return title if title >= 80 else 0, sum(word in text for word in words)

        best = max(self._passages, key=closeness)
        if not any(closeness(best)):
            return "Nothing found. The titles are: " + "; ".join(passage.title for passage in self._passages)
        self._open, self._times_asked = best, {}
        return f"{best.title}: {' '.join(best.sentences)}"

    def lookup(self, word: str) -> str:
        """The next sentence with the word: in the open passage, or in any while none is open."""
        word = word.casefold().strip("\"' ")
        scope = [self._open] if self._open else self._passages
        found = [sentence for passage in scope for sentence in passage.sentences if word in sentence.casefold()]
        index = self._times_asked[word] = self._times_asked.get(word, -1) + 1
        return f"({index + 1}/{len(found)}) {found[index]}" if index < len(found) else "No more results."
