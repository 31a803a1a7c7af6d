"""The event loop runs in a thread of its own, and the caller's thread runs the user's function.

So a notebook's loop is no obstacle, a function may use `asyncio.run` or an object bound to its thread, and Ctrl-C
never lands in the middle of a write to the journal.
"""

import asyncio
import queue
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from mcq_robust.core.errors import Stopped, log
from mcq_robust.runs.execution.state import StopSignal, Unsent

INTERRUPTED = "Interrupted."
_GRACE = 5.0
_runner: ContextVar[asyncio.Runner | None] = ContextVar("runner", default=None)


class Workers(Executor):
    """A queue of jobs. Its threads are daemons, so that a function that hangs cannot keep the process alive."""

    def __init__(self, threads: int = 0) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._is_open = True
        for _ in range(threads):
            threading.Thread(target=self.serve, daemon=True).start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Queue a function call, and return the future of its result."""
        future: Future[Any] = Future()
        self._jobs.put((future, lambda: fn(*args, **kwargs)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Tell the threads to end after their present job, without waiting for them."""
        self._is_open = False
        self.submit(lambda: None)  # wakes a thread that is waiting for a job

    def serve(self) -> None:
        """Run jobs on the calling thread until the queue is shut down."""
        while self._is_open:
            with suppress(queue.Empty):
                future, job = self._jobs.get(timeout=0.2)
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(job())
                    except BaseException as error:
                        future.set_exception(error if isinstance(error, Exception) else Unsent())
                        if isinstance(error, KeyboardInterrupt):
                            raise


class ThreadACall(Executor):
    """Runs each call on a thread of its own, so that a function that outlasts its time-out holds up no other call."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Start a function call on a new thread, and return the future of its result."""
        worker = Workers(1)
        future = worker.submit(fn, *args, **kwargs)
        future.add_done_callback(lambda _: worker.shutdown())
        return future


@contextmanager
def one_event_loop() -> Iterator[None]:
    """Make every `run_to_end` in the block use the same event loop, and close that loop afterwards.

    A user's solver runs in the estimate and in each stage of a run. A semaphore or a client that it keeps between
    trials works on one loop only.
    """
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)
        # Closing runs the loop once more, which a thread cannot do while it runs a loop of its own, as in a notebook.
        closing = threading.Thread(target=runner.close, daemon=True)
        closing.start()
        closing.join()


def run_without_calls(main: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run work that calls no model, such as an estimate. Raise Stopped after Ctrl-C, since its result is incomplete."""
    stop = StopSignal()
    run_to_end(lambda _: main(), stop)
    if stop.reason:
        raise Stopped(stop.reason)


def run_to_end(main: Callable[[Workers], Coroutine[Any, Any, None]], stop: StopSignal) -> None:
    """Run `main` on an event loop in another thread, while this thread runs the jobs that `main` hands to it.

    Ctrl-C gives the calls in flight a few seconds to come back. A second Ctrl-C does not wait.
    """
    runner = _runner.get()
    if runner is None:
        with one_event_loop():
            run_to_end(main, stop)
        return
    callers_thread = Workers()
    errors: list[BaseException] = []
    loop = runner.get_loop()
    task = loop.create_task(main(callers_thread))

    def run() -> None:
        """Run the event loop until `main` ends, and keep any exception for the caller's thread."""
        try:
            with suppress(asyncio.CancelledError):
                loop.run_until_complete(task)
        except BaseException as error:
            errors.append(error)
        finally:
            callers_thread.shutdown()

    def interrupt() -> None:
        """Stop the run, and cancel its calls after the grace period, or at once the second time."""
        loop.call_later(0 if stop.reason == INTERRUPTED else _GRACE, task.cancel)
        stop.set(INTERRUPTED)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    is_interrupted = False
    while True:
        try:
            callers_thread.serve()
            thread.join()
            break
        except KeyboardInterrupt:
            log.warning("Stopping. Waiting a moment for the calls in flight; Ctrl-C again to leave them.")
            loop.call_soon_threadsafe(interrupt)
            is_interrupted = True
    if is_interrupted:
        stop.set(INTERRUPTED)  # `main` may have ended before the loop came to `interrupt`.
    if errors:
        raise errors[0]
