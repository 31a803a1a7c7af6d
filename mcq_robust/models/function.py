"""The user's own function, sync or async: text in, text out."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from mcq_robust.core.types import Reply, Request
from mcq_robust.models.base import Model


class FunctionModel(Model):
    def __init__(self, function: Callable[[str], Any], executor: Executor) -> None:
        self._function = function
        self._executor = executor

    def _call(self, prompt: str) -> Any:
        try:
            return self._function(prompt)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return _failure(error)

    async def reply(self, request: Request) -> Reply:
        result = await asyncio.get_running_loop().run_in_executor(self._executor, self._call, request.prompt)
        if inspect.isawaitable(result):
            try:
                result = await result
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
                result = _failure(error)
        if isinstance(result, Reply):
            return result
        if result is None or isinstance(result, str | int | float):
            return Reply("" if result is None else str(result))
        return Reply(stop="error", detail=f"The function returned a {type(result).__name__}, where text is expected.")


def _failure(error: BaseException) -> Reply:
    return Reply(stop="error", detail=f"{type(error).__name__}: {error}")
