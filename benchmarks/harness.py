"""A loopback server with a fixed latency, and a way to time whole processes against it."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from aiohttp import web


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: Sequence[object], folder: Path, **variables: str) -> Usage:
    start = time.perf_counter()
    with (folder / "log.txt").open("w+", encoding="utf-8") as log:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | variables, stdout=log, stderr=log
        )
        _, status, used = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read()[-3000:])
    return Usage(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def scale(url: str, trials: int, out: str) -> list[str]:
    flags = f"--n 100 --env full --trials {trials} --concurrency 64 --model openai/m --base-url {url} --out {out}"
    return [sys.executable, "-m", "mcq_robust", "scale", *flags.split()]


@contextmanager
def server(latency: float) -> Iterator[str]:
    with subprocess.Popen([sys.executable, __file__, str(latency)], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


async def serve(latency: float) -> None:
    async def complete(request: web.Request) -> web.Response:
        size = len(await request.read())
        await asyncio.sleep(latency)
        choice = {"index": 0, "message": {"role": "assistant", "content": str(size % 100 + 1)}, "finish_reason": "stop"}
        usage = {"prompt_tokens": size // 4, "completion_tokens": 1, "total_tokens": size // 4 + 1}
        return web.json_response(
            {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
        )

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
