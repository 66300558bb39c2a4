"""What a tau2-bench simulation was expected to do, and how it was graded."""

from typing import Any

from tracelens.formats import values
from tracelens.model import HARNESS, OUTCOME, Grade, Run
from tracelens.model.grade import verdict_of_score
from tracelens.text.jsonio import as_text

_JUDGED = "nl_assertion"
_CHECKS = {
    # A part of the reward: the list of its checks, and where a check names its subject.
    "action": ("action_checks", "action"),
    "communicate": ("communicate_checks", "info"),
    "env_assertion": ("env_assertions", "env_assertion"),
    _JUDGED: ("nl_assertions", "nl_assertion"),
}


def grade(run: Run, reward_info: dict[str, Any], pass_at: float) -> None:
    """The outcome, and a criterion for each part of the reward."""
    if (reward := values.number(reward_info.get("reward"))) is None:
        return
    run.reward = reward if 0 <= reward <= 1 else None
    note = values.text(values.dig(reward_info, "info", "note")) or ""
    run.grades.append(Grade(OUTCOME, verdict_of_score(reward, pass_at), HARNESS, note))
    breakdown = values.mapping(reward_info.get("reward_breakdown"))
    parts = {part.lower(): values.number(score) for part, score in breakdown.items()}
    for part, score in parts.items():
        if score is not None:
            verdict = verdict_of_score(score, 1)
            reason = _faults(part, reward_info) if verdict == "fail" else ""
            run.grades.append(Grade(part, verdict, HARNESS, reason))
    if _JUDGED not in parts and _checks(_JUDGED, reward_info):
        faults = _faults(_JUDGED, reward_info)
        reason = f"{faults}\nNot part of the reward.".strip()
        run.grades.append(Grade(_JUDGED, "fail" if faults else "pass", HARNESS, reason))


def expect(run: Run, reward_info: dict[str, Any], task: dict[str, Any], *, solo: bool) -> None:
    """The checks that were run beat the list of tasks, which converted files number wrongly."""
    criteria = values.mapping(task.get("evaluation_criteria"))
    if reward_info.get("reward_breakdown"):
        criteria = {
            "actions": _subjects("action", reward_info),
            "communicate_info": _subjects("communicate", reward_info),
            "nl_assertions": _subjects(_JUDGED, reward_info),
        }
    actions = values.objects(criteria.get("actions"))
    expected = {
        "actions": [_signature(action) for action in actions],
        "say": criteria.get("communicate_info"),
        "assertions": criteria.get("nl_assertions"),
    }
    run.expected = {key: value for key, value in expected.items() if value} or None
    own = [action for action in actions if solo or action.get("requestor") != "user"]
    run.expected_tools = list(dict.fromkeys(str(action.get("name")) for action in own))


def _checks(part: str, reward_info: dict[str, Any]) -> list[dict[str, Any]]:
    return values.objects(reward_info.get(_CHECKS[part][0])) if part in _CHECKS else []


def _subjects(part: str, reward_info: dict[str, Any]) -> list[Any]:
    return [check.get(_CHECKS[part][1]) for check in _checks(part, reward_info)]


def _faults(part: str, reward_info: dict[str, Any]) -> str:
    if part == "db":
        return "The database is not as the expected actions would leave it."
    faults = []
    for check in _checks(part, reward_info):
        if not values.first_of(check, "met", "action_match"):
            subject = check.get(_CHECKS[part][1])
            named = _signature(subject) if isinstance(subject, dict) else as_text(subject)
            why = f" ({check['justification']})" if check.get("justification") else ""
            faults.append(f"Not met: {named}{why}")
    return "\n".join(faults)


def _signature(action: dict[str, Any]) -> str:
    arguments = values.mapping(action.get("arguments"))
    listed = ", ".join(f"{name}={as_text(value)}" for name, value in arguments.items())
    return f"{values.first_of(action, 'name', 'func_name')}({listed})"
