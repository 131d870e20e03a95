"""One agent's connection."""

from __future__ import annotations

import atexit
import os
import ssl
from collections.abc import Sequence

from ._http import Queue, Service
from ._session import Session, new_id
from ._trial import Trial
from ._types import Error, Grant


def connect(
    url: str = "", token: str = "", *, timeout: float = 20, context: ssl.SSLContext | None = None, observe: bool = False
) -> Client:
    """Checks that the service answers and that the token is an agent's.

    url and token default to WHOASKED_URL and WHOASKED_TOKEN. timeout, in seconds, bounds each exchange with the
    service, but not the wait for a person.

    observe, or WHOASKED_OBSERVE=1, asks for a trial, which the service grants only if its operator has set
    allow_observe.
    """
    url, token = url or os.environ.get("WHOASKED_URL", ""), (token or os.environ.get("WHOASKED_TOKEN", "")).strip()
    if not url or not token:
        raise Error("set WHOASKED_URL and WHOASKED_TOKEN; 'whoasked token add NAME --role agent' makes a token")
    service = Service(url, token, timeout, context)
    trial = Trial(observe or os.environ.get("WHOASKED_OBSERVE", "").strip().lower() in ("1", "true"))
    who = trial.greet(service)
    if who.get("role") != "agent":
        raise Error(f"the token {who.get('name')} has the role {who.get('role')}, and only an agent's can publish")
    return Client(service, trial)


class Client:
    """Made by connect. It is safe for concurrent use, and is closed by a with block or when the program ends."""

    def __init__(self, service: Service, trial: Trial | None = None) -> None:
        self._trial = trial or Trial()
        self._service, self._queue, self._closed = service, Queue(service), False
        atexit.register(self.close)

    def start(
        self,
        text: str,
        *,
        session: str = "",
        user: str = "",
        cwd: str = "",
        grants: Sequence[Grant] | None = None,
        parent: str = "",
    ) -> Session:
        """Begins a session with the user's request, or goes on with the one that is named. See Session.ask."""
        started = Session(session or new_id("s"), self._service, self._queue, self._trial)
        started.ask(text, user=user, cwd=cwd, grants=grants, parent=parent)
        return started

    def flush(self) -> None:
        """Waits until everything recorded so far is durable in the service."""
        self._queue.flush()

    def close(self) -> None:
        """Flushes and disconnects. During a trial it waits only briefly, and logs what it could not send."""
        if self._closed:
            return
        self._closed = True
        atexit.unregister(self.close)
        try:
            with self._trial.tolerating():
                self._queue.flush(self._trial.patience(self._service.timeout))
        finally:
            self._queue.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
