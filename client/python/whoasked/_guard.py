"""The decorator for tools."""

from __future__ import annotations

import asyncio
import copy
import dataclasses
import datetime
import decimal
import enum
import functools
import inspect
import json
import pathlib
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, ParamSpec, TypeVar, overload

from ._session import Session, entered
from ._types import Error, Source, Verdict

P = ParamSpec("P")
R = TypeVar("R")

POLL_SECONDS = 0.5


@overload
def guard(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def guard(*, name: str) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def guard(function: Callable[..., Any] | None = None, /, *, name: str = "") -> Callable[..., Any]:
    """Wraps a tool, sync or async, which must then be called inside `with session:`.

    Each call is checked, waits for a person if it is held, is confirmed, runs, and has its outcome and result
    recorded. If the service says no (StoppedError) or cannot be reached (ServiceError), the tool does not run,
    unless the agent is on trial.

    The tool gets a copy of the arguments that were checked. A tool that returns a Source can name its origin.
    """
    decorate = decorator(_current_session, name)
    return decorate(function) if function else decorate


def _current_session() -> Session:
    if not entered.get():
        raise Error("a guarded tool was called outside 'with session:'; a new thread needs a block of its own")
    return entered.get()[-1]


def decorator(session: Callable[[], Session], name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator cannot be guarded, since what it yields would go unrecorded")
        tool, signature = name or function.__name__, inspect.signature(function)

        @functools.wraps(function)
        def run(*args: Any, **kwargs: Any) -> Any:
            call = _Call(session(), tool, signature.bind(*args, **kwargs))
            verdict = call.session.check(tool, call.args)
            with call.on_failure(verdict, "skipped"):
                call.session.confirm(verdict, tool, call.args)
            with call.on_failure(verdict, "failed"):
                result = function(*call.bound.args, **call.bound.kwargs)
            if inspect.isawaitable(result):  # an async tool under a decorator that hides it
                return call.await_result(verdict, result)
            return call.executed(verdict, result)

        @functools.wraps(function)
        async def run_async(*args: Any, **kwargs: Any) -> Any:
            call = _Call(session(), tool, signature.bind(*args, **kwargs))
            verdict = await call.check_async()
            with call.on_failure(verdict, "skipped"):
                # A long poll would tie up one of the loop's few threads, and could not be cancelled.
                while not await asyncio.to_thread(call.session._try_confirm, verdict, tool, call.args, 0):
                    await asyncio.sleep(POLL_SECONDS)
            return await call.await_result(verdict, function(*call.bound.args, **call.bound.kwargs))

        return run_async if inspect.iscoroutinefunction(function) else run

    return decorate


class _Call:
    def __init__(self, session: Session, tool: str, bound: inspect.BoundArguments) -> None:
        self.session, self.tool, self.bound = session, tool, bound
        self.args: dict[str, Any] = {}
        bound.apply_defaults()
        for place, name in enumerate(bound.arguments):
            if place > 0 or name not in ("self", "cls"):
                with session._trial.tolerating():
                    self.add_argument(name)

    def add_argument(self, name: str) -> None:
        arguments = self.bound.arguments
        try:
            # The caller's own objects could change while a person decides. A trial must not change what a tool does.
            if not self.session._trial.active:
                arguments[name] = copy.deepcopy(arguments[name])
            plain = json.loads(json.dumps(arguments[name], default=_plain, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise Error(f"the argument {name} of {self.tool} cannot be checked: {error}") from None
        spread = self.bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        self.args.update(plain if spread and not plain.keys() & self.args.keys() else {name: plain})

    async def check_async(self) -> Verdict:
        checking = asyncio.ensure_future(asyncio.to_thread(self.session.check, self.tool, self.args))
        try:
            return await asyncio.shield(checking)
        except asyncio.CancelledError:
            # The check goes on in its thread, and could leave a person an approval that nobody waits for.
            checking.add_done_callback(self.skip)
            raise

    def skip(self, checked: asyncio.Future[Verdict]) -> None:
        if not checked.cancelled() and checked.exception() is None:
            with suppress(Error):  # the client may be closed by now
                self.session.record({"type": "decision", "action": checked.result().action, "outcome": "skipped"})

    @contextmanager
    def on_failure(self, verdict: Verdict, outcome: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.session.record({"type": "decision", "action": verdict.action, "outcome": outcome})
            if outcome == "failed":  # an error's text reaches the model too, and can come from outside
                self.session.read(Source(str(error), f"tool:{self.tool}"), call=verdict.action)
            raise

    async def await_result(self, verdict: Verdict, pending: Any) -> Any:
        with self.on_failure(verdict, "failed"):
            result = await pending
        return self.executed(verdict, result)

    def executed(self, verdict: Verdict, result: Any) -> Any:
        self.session.record({"type": "decision", "action": verdict.action, "outcome": "executed"})
        source = result if isinstance(result, Source) else Source(_text(result))
        source = dataclasses.replace(source, origin=source.origin or f"tool:{self.tool}")
        source = self.session.read(source, call=verdict.action)
        return source if isinstance(result, Source) else result


def _plain(value: Any) -> Any:
    """Turns what the json module does not know into what it does."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):  # pydantic
        return value.model_dump(mode="json")
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, pathlib.PurePath | uuid.UUID | decimal.Decimal | datetime.date | datetime.time):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _text(result: Any) -> str:
    if isinstance(result, str | bytes):
        return result if isinstance(result, str) else str(_plain(result))
    try:
        return json.dumps(result, default=_plain, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(result)
