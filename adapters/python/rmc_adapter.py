"""The adapter's side of the protocol of `rmc conform` (docs/adapter-protocol.md).

Subclass `Adapter` and pass the class to `serve`. Needs Python 3.10 and nothing else.
"""

import asyncio
import functools
import inspect
import itertools
import json
import os
import queue
import sys
import threading
import traceback
from collections.abc import Awaitable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

__all__ = [
    "Adapter",
    "Harness",
    "Outcome",
    "Result",
    "described",
    "done",
    "inspected",
    "parked",
    "refused",
    "requires",
    "serve",
    "unsupported",
]

_PROTOCOL = 1

# The fields of the request that each operation's method takes, in order.
_ARGUMENTS = {
    "start": (),
    "resume": ("answer", "address"),
    "recover": ("branch",),
    "fork": ("answer", "address", "branch"),
    "inspect": (),
    "resolve": ("step", "fired", "branch"),
}

Result = dict[str, Any]
Outcome = Result | Awaitable[Result]


def parked(address: object = None) -> Result:
    """The run waits for an answer. `address` is any JSON that names this pause."""
    return {"status": "parked"} if address is None else {"status": "parked", "address": address}


def done() -> Result:
    """The run is finished, by this call or an earlier one."""
    return {"status": "done"}


def refused(reason: str | Exception, code: str | None = None) -> Result:
    """The framework declined, or failed the run. Give it only for errors that you recognise."""
    message = reason if isinstance(reason, str) else f"{type(reason).__name__}: {reason}"
    return {"status": "refused", "message": message} | ({"code": code} if code else {})


def inspected(amounts: Iterable[object]) -> Result:
    """Every value of `amount` in the store."""
    return {"status": "inspected", "amounts": list(amounts)}


def unsupported(message: str) -> Result:
    """The framework has no such operation."""
    return {"status": "unsupported", "message": message}


def described(framework: str, packages: Iterable[str], *, store: str, storage: str, **fields: object) -> Result:
    """The answer to `describe`, with the installed versions of `packages`. `fields` keep the protocol's names."""
    versions = {name: metadata.version(name) for name in packages}
    versions["python"] = ".".join(map(str, sys.version_info[:3]))
    about = {"protocol": _PROTOCOL, "framework": framework, "versions": versions, "store": store, "storage": storage}
    return {"status": "described"} | about | fields


class _Channel:
    """Numbered messages out and their replies in, for any number of threads."""

    def __init__(self) -> None:
        # The protocol moves to descriptors of its own, where a framework's logs and prompts cannot reach it.
        self._input = os.fdopen(os.dup(0), encoding="utf-8")
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

        line = self._input.readline()
        if not line:
            sys.exit("No request on stdin. This is an adapter: run it with `rmc conform`.")
        self.request: dict[str, Any] = json.loads(line)
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._replies: dict[int, queue.SimpleQueue[str]] = {}
        self._result_id: int | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: dict[str, Any]) -> queue.SimpleQueue[str]:
        """Returns the queue on which the type of each reply arrives."""
        with self._lock:
            number = next(self._ids)
            line = json.dumps(message | {"id": number}, allow_nan=False)
            replies = self._replies[number] = queue.SimpleQueue()
            if message["type"] == "result":
                self._result_id = number
            self._output.write(f"\n@rmc {line}\n")
            self._output.flush()
        return replies

    def exchange(self, message: dict[str, Any]) -> None:
        _until_go(self.send(message))

    async def aexchange(self, message: dict[str, Any]) -> None:
        replies = self.send(message)
        # The first reply blocks the loop, so that a kill lands exactly here.
        if replies.get() != "go":
            await asyncio.to_thread(_until_go, replies)

    def _listen(self) -> None:
        try:
            for line in self._input:
                reply = json.loads(line)
                self._replies[reply["id"]].put(reply["type"])
                if reply["type"] == "go" and reply["id"] == self._result_id:
                    return
        except Exception:
            traceback.print_exc()
        os._exit(1)  # The harness is gone, and every thread that waits for it would wait for ever.


@functools.cache
def _channel() -> _Channel:
    """A process has one stdin, so it has one channel."""
    return _Channel()


def _until_go(replies: queue.SimpleQueue[str]) -> None:
    while replies.get() != "go":
        pass


class Harness:
    """The request, and the calls with which a step reports to the harness. Any thread may make them."""

    def __init__(self, channel: _Channel) -> None:
        self._channel = channel
        self.request = channel.request
        self.run: str = self.request["run"]
        self.dir = Path(self.request["store"]["dir"])
        self.postgres: str | None = self.request["store"]["postgres"]
        self.settings: dict[str, str] = self.request["settings"]
        self.amount: Any = self.request.get("invalid") or 100
        """What `quote` must put in the state: 100, or a string when the harness asks for an invalid state."""

    def point(self, name: str) -> None:
        """Passes a named place. The harness may hold the process here, or kill it."""
        self._channel.exchange({"type": "point", "name": name})

    def effect(self, step: str, value: str | None = None) -> None:
        """Fires a step's outside effect."""
        self._channel.exchange(_effect(step, value))

    async def apoint(self, name: str) -> None:
        """`point` for a coroutine: other tasks, such as a lease's heartbeat, run while it is held."""
        await self._channel.aexchange({"type": "point", "name": name})

    async def aeffect(self, step: str, value: str | None = None) -> None:
        """`effect` for a coroutine."""
        await self._channel.aexchange(_effect(step, value))


def _effect(step: str, value: str | None) -> dict[str, Any]:
    return {"type": "effect", "step": step} | ({} if value is None else {"value": value})


class Adapter:
    """One method for each operation. All but `describe` and `open` may be `async`."""

    def __init__(self, harness: Harness) -> None:
        self.harness = harness

    def describe(self) -> Result:
        raise NotImplementedError("An adapter must define describe()")

    def open(self, cleanup: ExitStack) -> None:
        """Opens the store before any other operation. `cleanup` unwinds after the harness has the result."""

    def start(self) -> Outcome:
        raise NotImplementedError("An adapter must define start()")

    def resume(self, answer: str, address: Any) -> Outcome:
        raise NotImplementedError("An adapter must define resume()")

    def recover(self, branch: str | None) -> Outcome:
        return unsupported("The adapter has no call that recovers a run.")

    def fork(self, answer: str, address: Any, branch: str) -> Outcome:
        return unsupported("The adapter has no call that forks a run.")

    def inspect(self) -> Outcome:
        return unsupported("The adapter has no call that reads the store.")

    def resolve(self, step: str, fired: bool, branch: str | None) -> Outcome:
        return unsupported("The adapter has no call that settles an effect in doubt.")


@contextmanager
def requires(advice: str) -> Iterator[None]:
    """Goes around a framework's imports. A missing module ends the operation, and the user is told `advice`."""
    channel = _channel()
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{sys.executable} has no module named {error.name}. {advice}"
        _finish(channel, {"status": "error", "code": "not-installed", "message": message})


def serve(adapter: type[Adapter]) -> NoReturn:
    """Performs the operation that the harness asks for, and exits."""
    channel = _channel()
    with ExitStack() as cleanup:
        try:
            result = _perform(adapter, channel, cleanup)
        except Exception as error:
            traceback.print_exc()
            result = {"status": "error", "message": f"{type(error).__name__}: {error}"}
        _finish(channel, result)


def _perform(kind: type[Adapter], channel: _Channel, cleanup: ExitStack) -> Result:
    request = channel.request
    if request["protocol"] != _PROTOCOL:
        raise ValueError(f"This helper speaks protocol {_PROTOCOL}, and the harness speaks {request['protocol']}")
    adapter = kind(Harness(channel))
    op = request["op"]
    if op == "describe":
        result: object = adapter.describe()
    elif op in _ARGUMENTS:
        adapter.open(cleanup)
        adapter.harness.point("ready")
        result = getattr(adapter, op)(*(request.get(field) for field in _ARGUMENTS[op]))
    else:
        return unsupported(f"The adapter does not know the operation {op}.")
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    if not isinstance(result, dict):
        raise TypeError(f"{op}() returned {result!r}, and not a result such as done()")
    json.dumps(result, allow_nan=False)  # Fails here, where it can still be reported.
    return result


def _finish(channel: _Channel, result: Result) -> NoReturn:
    channel.exchange(result | {"type": "result"})
    sys.exit(0)
