"""The `tier` and `status` that a call or result may state, directly or under `attributes`."""

from typing import Any

from tracelens.model import Status

_KEYS = {"attributes", "tier", "status", "is_error"}
_STATUSES: dict[str, Status] = {
    "ok": "ok",
    "empty": "empty",
    **dict.fromkeys(("error", "failed", "failure", "timeout"), "error"),
}


def declared(holder: dict[str, Any]) -> dict[str, Any]:
    """As facts for `Transcript.result`. `success` is left out: SDKs write it on empty results."""
    facts: dict[str, Any] = {}
    if _KEYS.isdisjoint(holder):
        return facts
    for place in (holder.get("attributes"), holder):
        if isinstance(place, dict):
            if tier := place.get("tier"):
                facts["tier"] = str(tier).strip().lower()
            if (word := place.get("status")) and (status := _STATUSES.get(str(word).lower())):
                facts["status"] = status
    if holder.get("is_error") is True:
        facts["status"] = "error"
    return facts
