"""The way to the service."""

from __future__ import annotations

import http.client
import json
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ._types import Error, ServiceError

MAX_QUEUED_BYTES = 64 << 20
BATCH_BYTES = 4 << 20
BATCH_EVENTS = 2000


def encode(value: object) -> bytes:
    """Half of a surrogate pair, as a file name can have, is sent as an escape."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode("utf-8", "backslashreplace")


class Service:
    """Follows no redirect, which would hand the token to another host."""

    def __init__(self, url: str, token: str, timeout: float, context: ssl.SSLContext | None) -> None:
        self.url, self.timeout, self._token = urlsplit(url), timeout, token
        if self.url.scheme not in ("http", "https") or not self.url.hostname:
            raise Error("the service's address must be a URL such as http://127.0.0.1:7480")
        if not (token.isascii() and token.isprintable()):
            raise Error("the token holds characters that no token has")
        self._host = self.url.netloc.rpartition("@")[2]
        self._context = context or (ssl.create_default_context() if self.url.scheme == "https" else None)

    def call(
        self, method: str, path: str, body: bytes | None = None, wait: float = 0, timeout: float = 0
    ) -> dict[str, Any]:
        timeout = (timeout or self.timeout) + wait
        connection = (
            http.client.HTTPSConnection(self._host, timeout=timeout, context=self._context)
            if self.url.scheme == "https"
            else http.client.HTTPConnection(self._host, timeout=timeout)
        )
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        try:
            connection.request(method, self.url.path.rstrip("/") + path, body, headers)
            response = connection.getresponse()
            data = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise ServiceError(0, "unreachable", f"cannot reach the service at {self._host}: {error}") from error
        finally:
            connection.close()
        try:
            answer = json.loads(data)
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise ServiceError(response.status, "http_error", f"{self._host} did not answer as a whoasked service does")
        if response.status // 100 != 2:
            message = answer.get("message", f"the service answered {response.status}")
            raise ServiceError(response.status, answer.get("error", "http_error"), message)
        return answer


class Queued(NamedTuple):
    data: bytes
    on_refusal: Callable[[Error], None]


class Queue:
    """Publishes in the background, in order, and retries until it is closed. Its events must have ids."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._changed = threading.Condition()
        self._waiting: deque[Queued] = deque()
        self._bytes = self._added = self._finished = 0
        self._trouble: Error | None = None  # of the last try
        self._lasting: Error | None = None  # after which nothing more is sent
        self._thread: threading.Thread | None = None

    def add(self, event: Queued) -> None:
        with self._changed:
            if self._lasting:
                raise self._lasting
            if self._bytes + len(event.data) > MAX_QUEUED_BYTES:
                raise Error("64 MiB of events already wait for the service")
            self._waiting.append(event)
            self._bytes += len(event.data)
            self._added += 1
            if not (self._thread and self._thread.is_alive()):  # a forked worker inherits no thread
                self._thread = threading.Thread(target=self._run, name="whoasked", daemon=True)
                self._thread.start()
            self._changed.notify_all()

    def flush(self, timeout: float = 0) -> None:
        with self._changed:
            goal = self._added
            self._changed.wait_for(lambda: self._finished >= goal or self._lasting, timeout or self._service.timeout)
            if self._lasting or self._finished < goal:
                raise self._lasting or self._trouble or ServiceError(0, "unreachable", "the service is too slow")

    def close(self) -> None:
        with self._changed:
            self._lasting = Error("the client is closed")
            self._changed.notify_all()

    def _next_batch(self) -> list[Queued]:
        batch: list[Queued] = []
        size = 0
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._lasting)
            for event in self._waiting:
                if self._lasting or size >= BATCH_BYTES or len(batch) == BATCH_EVENTS:
                    break
                batch.append(event)
                size += len(event.data)
        return batch

    def _publish(self, batch: list[Queued]) -> None:
        """Halves a batch that has a bad event, so that it sinks only its own session."""
        try:
            self._service.call("POST", "/v1/events", b"\n".join(event.data for event in batch))
        except ServiceError as error:
            if error.status not in (400, 413):
                raise
            if len(batch) == 1:
                batch[0].on_refusal(error)
            else:
                self._publish(batch[: len(batch) // 2])
                self._publish(batch[len(batch) // 2 :])

    def _run(self) -> None:
        pause = 0.0
        while batch := self._next_batch():
            trouble = None
            try:
                self._publish(batch)
            except ServiceError as error:
                trouble = error
            with self._changed:
                self._trouble = trouble
                if trouble is None:
                    self._bytes -= sum(len(self._waiting.popleft().data) for _ in batch)
                    self._finished += len(batch)
                elif trouble.lasting:
                    self._lasting = trouble
                self._changed.notify_all()
            pause = min(2 * pause + 0.05, 2) if trouble else 0
            time.sleep(pause)
