"""What changes while an agent is only observed."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._http import Service
from ._types import Error, ServiceError, Verdict

TRIAL_SECONDS = 2  # the most that a broken service may delay an agent on trial
NO_MANDATE = "unavailable"  # no valid token; an empty one would make the other agent's request pass for a user's


@dataclass
class Trial:
    observe: bool = False
    """The program's wish, which by itself changes nothing."""
    active: bool = False
    """The service's last word on whether the agent is on trial."""

    def greet(self, service: Service) -> dict[str, Any]:
        """Asks the service who the token is, and whether that agent is on trial."""
        path = "/v1/whoami?observe=true" if self.observe else "/v1/whoami"
        who = service.call("GET", path, timeout=self.patience(service.timeout))
        self.active = who.get("observed") is True
        return who

    def patience(self, timeout: float) -> float:
        return min(timeout, TRIAL_SECONDS) if self.active else timeout

    def learn(self, verdict: Mapping[str, Any]) -> None:
        """A refusal or a revocation is a denial under every profile, and so says nothing."""
        if not verdict.get("error") and all(f.get("rule") != "revoked" for f in verdict.get("findings", ())):
            self.active = verdict.get("mode") == "observed"

    def tolerating(self) -> _Tolerance:
        """During a trial, an Error ends the block and is only logged."""
        return _Tolerance(self)


@dataclass
class _Tolerance:
    trial: Trial

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        # Without its token, the client could never learn that the trial is over.
        if isinstance(error, ServiceError) and error.status == 401:
            self.trial.active = False
        if not (isinstance(error, Error) and self.trial.active):
            return False
        logging.getLogger("whoasked").warning("whoasked only observes, so the agent goes on: %s", error)
        return True


def unchecked(action: str) -> Verdict:
    """Stands in for the verdict on a call that is queued, and is judged when it arrives."""
    reason = "The agent is on trial, so the call did not wait for a verdict."
    return Verdict(
        action, "allow", reason, {"action": action, "verdict": "allow", "mode": "observed", "reason": reason}
    )
