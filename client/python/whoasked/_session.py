"""One task or conversation."""

from __future__ import annotations

import dataclasses
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime, timezone
from typing import Any, ParamSpec, TypeVar, overload

from ._http import Queue, Queued, Service, encode
from ._trial import NO_MANDATE, Trial, unchecked
from ._types import Error, Grant, ServiceError, Source, StoppedError, Verdict

P = ParamSpec("P")
R = TypeVar("R")

MAX_EVENT_BYTES = 8 << 20
PART_CHARACTERS = 1 << 20  # JSON writes one as six bytes at worst
LONG_POLL_SECONDS = 25  # short enough for the proxies that may stand between

# The sessions of the with blocks around the running code, innermost last.
entered: ContextVar[tuple[Session, ...]] = ContextVar("whoasked_sessions", default=())


def new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(8)}"


def encode_parts(event: dict[str, Any]) -> Iterator[bytes]:
    """Text that is too long for one event goes on in sources, each of which continues the one before."""
    whole, text = encode(event), event.get("text", "")
    if len(whole) <= MAX_EVENT_BYTES or not text:
        yield whole
        return
    for start in range(0, len(text), PART_CHARACTERS):
        yield encode({**event, "text": text[start : start + PART_CHARACTERS]})
        if event["type"] != "source":
            event = {"type": "source", "session": event["session"], "id": event["id"], "kind": event["type"]}
        event = {**event, "continues": event["id"], "id": new_id("s")}


class Session:
    """Made by Client.start. It is safe for concurrent use.

    Its recording methods never block. If one of them loses an event, every later call is refused, since it would be
    judged on half the story. Inside `with session:`, tools that are decorated with whoasked.guard belong to it.
    """

    def __init__(self, name: str, service: Service, queue: Queue, trial: Trial | None = None) -> None:
        self.id = name
        self._service, self._queue, self._trial = service, queue, trial or Trial()
        self._lost: Error | None = None

    def __enter__(self) -> Session:
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        entered.set(entered.get()[:-1])

    def ask(
        self, text: str, *, user: str = "", cwd: str = "", grants: Sequence[Grant] | None = None, parent: str = ""
    ) -> None:
        """Records a turn of the user's. Pass only what a person wrote.

        grants, unless None, are all that the session may do. parent is a token from delegate, when another agent
        wrote this request.
        """
        self.record({"type": "request", "text": text, "user": user, "cwd": cwd, "grants": grants, "parent": parent})

    def say(self, text: str) -> None:
        """Records the assistant's words, to which the user may then agree."""
        self.record({"type": "message", "role": "assistant", "text": text})

    def read(self, source: Source, *, call: str = "") -> Source:
        """Records text that the agent was shown, and returns it with its id. call is the action that returned it."""
        return dataclasses.replace(source, id=self.record({"type": "source", "call": call, **vars(source)}))

    def end(self) -> None:
        """Ends the task: its grants lapse, and no further call is permitted."""
        self.ask("", grants=[])

    def record(self, event: Mapping[str, Any]) -> str:
        """Queues any event and returns its id."""
        stamped = self._stamp(event)
        try:
            for part in encode_parts(stamped):
                self._queue.add(Queued(part, self._lose))
        except (Error, TypeError, ValueError) as error:
            self._lose(error)
        return str(stamped["id"])

    def check(self, tool: str, args: Mapping[str, Any]) -> Verdict:
        """Returns the verdict on a call. It permits nothing: an executor that does not use guard calls confirm next."""
        action = self._stamp({"type": "action", "tool": tool, "args": dict(args)})
        with self._trial.tolerating():
            if self._trial.active:  # it may have ended, which a check that fails would not say
                self._trial.greet(self._service)
            return self._check(action)
        return unchecked(self.record(action))

    def confirm(self, verdict: Verdict, tool: str, args: Mapping[str, Any]) -> None:
        """Returns once, when the call may run exactly as it is given here. It waits while a person decides."""
        while not self._try_confirm(verdict, tool, args, LONG_POLL_SECONDS):
            time.sleep(0.25)

    def delegate(self, agent: str) -> str:
        """Returns a token for `parent`, with which that agent can do at most what this session's user asked for."""
        with self._trial.tolerating():
            self._flush()
            return str(self._post("/v1/delegations", encode({"session": self.id, "to": agent}))["token"])
        return NO_MANDATE

    @overload
    def guard(self, function: Callable[P, R], /) -> Callable[P, R]: ...
    @overload
    def guard(self, /, *, name: str) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
    def guard(self, function: Callable[..., Any] | None = None, /, *, name: str = "") -> Callable[..., Any]:
        """Is whoasked.guard, for a tool that belongs to this session wherever it is called."""
        from ._guard import decorator

        decorate = decorator(lambda: self, name)
        return decorate(function) if function else decorate

    def _check(self, action: Mapping[str, Any]) -> Verdict:
        body = encode(action)
        if len(body) > MAX_EVENT_BYTES:
            raise Error("the call is larger than 8 MiB")
        self._queue.flush(self._patience())
        # A session on trial asks even after it lost an event, since the kill switch also stops a trial.
        if self._lost and not self._trial.active:
            raise self._lost
        answer = self._post("/v1/check", body)
        self._trial.learn(answer)
        if self._lost and not self._trial.active:
            raise self._lost
        if answer.get("error") and self._trial.active:
            raise Error(answer.get("message", ""))
        reason = answer.get("message") or answer.get("reason", "")
        return Verdict(answer.get("action", ""), answer.get("verdict", "deny"), reason, answer)

    def _post(self, path: str, body: bytes) -> dict[str, Any]:
        return self._service.call("POST", path, body, timeout=self._patience())

    def _patience(self) -> float:
        return self._trial.patience(self._service.timeout)

    def _try_confirm(self, verdict: Verdict, tool: str, args: Mapping[str, Any], wait: int) -> bool:
        # The check has already applied the revocations, and nothing else stops an observed call.
        if self._trial.active and verdict.raw.get("mode") == "observed":
            return True
        if verdict.verdict not in ("allow", "hold"):
            raise StoppedError("denied", verdict.reason, verdict)
        body = encode({"session": self.id, "action": verdict.action, "tool": tool, "args": dict(args)})
        try:
            return self._service.call("POST", f"/v1/confirm?wait={wait}s", body, wait).get("confirmed") is True
        except ServiceError as error:
            if error.status == 409 and error.code != "pending":
                raise StoppedError(error.code, error.message, verdict) from None
            # An approval outlives a restart of the service, so the wait for it does too.
            if error.code == "pending" or (not error.lasting and _now() < verdict.raw.get("expires", "")):
                return False
            raise

    def _stamp(self, event: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "time": _now(),
            **({"observe": True} if self._trial.observe else {}),
            **event,
            "session": self.id,
            "id": event.get("id") or new_id(event.get("type", "e")[:1]),
        }

    def _lose(self, cause: Exception) -> None:
        self._lost = self._lost or Error(f"this session lost an event: {cause}")

    def _flush(self) -> None:
        self._queue.flush(self._patience())
        if self._lost:
            raise self._lost


def _now() -> str:
    """Sorts as the service's times do, which are in UTC too."""
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
