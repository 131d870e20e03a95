"""Lets a Python agent use whoasked. The short way is the safe one:

    with whoasked.connect() as client:
        session = client.start(prompt, user="dana")

        @session.guard
        def send_email(to: str, body: str) -> str: ...

A guarded tool runs only if the service has said yes to that very call.
"""

from ._client import Client, connect
from ._guard import guard
from ._session import Session
from ._types import Error, Grant, ServiceError, Source, StoppedError, Verdict

__all__ = [
    "Client",
    "Error",
    "Grant",
    "ServiceError",
    "Session",
    "Source",
    "StoppedError",
    "Verdict",
    "connect",
    "guard",
]
