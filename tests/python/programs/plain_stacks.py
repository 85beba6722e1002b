"""Launches from each kind of frame that Python has. A marked line launches as often as it says."""

import asyncio
import threading
import time

from fake_gpu import launch


class Größe:
    def __init__(self):
        launch()  # 1 constructor

    def méthode_世界(self):
        launch()  # 1 method


def generator():
    for _ in range(3):
        launch()  # 3 generator
        yield


async def coroutine():
    await asyncio.sleep(0)
    launch()  # 1 coroutine


def recurse(depth):
    return recurse(depth - 1) if depth else launch()  # 1 deep


def in_thread():
    for _ in range(500):
        launch()  # 500 hot


def think():
    end = time.monotonic() + 0.004
    while time.monotonic() < end: pass  # thinks  # noqa: E701  # fmt: skip


Größe().méthode_世界()
list(generator())
asyncio.run(coroutine())
recurse(600)
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
for number in range(20):
    # The code of each is freed, and the next takes its address.
    exec(compile("\n" * number + "launch()", f"made_{number}.py", "exec"))
for _ in range(20):
    think()
    launch()  # 20 after
