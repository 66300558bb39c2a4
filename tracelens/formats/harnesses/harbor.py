"""Harbor: a trajectory by itself, or a trial's folder, which adds the task and the reward."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import PassedOver, RecordFormat
from tracelens.formats.harnesses import agent_logs, atif
from tracelens.formats.harnesses.agent_logs import object_of, text_of
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Run, Usage
from tracelens.model.run import digest_of

_RESULT = "result.json"
_TRAJECTORY = "agent/trajectory.json"


class Atif(RecordFormat):
    name = "atif"

    def matches(self, record: dict[str, Any]) -> bool:
        return atif.is_trajectory(record)

    def read(self, part: dict[str, Any], source: Source) -> Run:
        if not source.path.match(f"{_TRAJECTORY}*"):
            return atif.run_of([(part, source)])
        if _is_trial(object_of(source, f"../{_RESULT}")):
            raise PassedOver("the transcript of a Harbor trial, read with its result")
        run = atif.run_of([(part, source)])
        if trial := _unfinished_trial(source):
            agent_logs.absorb_logs(source, Path())
            _add_trial(trial, run)
        return run


class HarborTrial(RecordFormat):
    """A trial's result, or a job's where it lists them."""

    name = "atif"

    def matches(self, record: dict[str, Any]) -> bool:
        return _is_trial(record) or ("n_total_trials" in record and "stats" in record)

    def split(self, record: dict[str, Any]) -> Sequence[Any]:
        """Each trial with its folder."""
        if _is_trial(record):
            return [(record, Path())]
        trials = filter(_is_trial, values.objects(record.get("trial_results")))
        if listed := [(trial, Path(str(trial["trial_name"]))) for trial in trials]:
            return listed
        raise PassedOver("the summary of a Harbor job; its trials are in the folders beside it")

    def read(self, part: tuple[dict[str, Any], Path], source: Source) -> Run:
        trial, folder = part
        own = source.neighbour(folder / _RESULT) if folder.name else None
        if own and source.opened != source.path:
            raise PassedOver("a copy of a result that is in its trial's folder")
        stages = [Path("steps", str(s.get("step_name"))) for s in _stages(trial)] or [Path()]
        files = filter(None, (source.neighbour(folder / stage / _TRAJECTORY) for stage in stages))
        found = [
            (one, file) for file in files for one in filter(atif.is_trajectory, file.objects())
        ]
        logs = [
            log
            for stage in stages
            for log in agent_logs.absorb_logs(source, folder / stage / "agent")
        ]
        if found:
            run = atif.run_of(found)
        else:
            digest = digest_of(trial["trial_name"], id=trial.get("id"), task=trial["task_name"])
            own_logs = [log for log in logs if not log.path.match(f"{_TRAJECTORY}*")]
            run = agent_logs.fullest_run(own_logs) or Transcript().run(digest, record=trial)
            run.format, run.grades = self.name, []
        _add_trial(trial, run)
        return run


def _is_trial(record: dict[str, Any]) -> bool:
    return "trial_name" in record and "task_name" in record and "messages" not in record


def _stages(trial: dict[str, Any]) -> list[dict[str, Any]]:
    return values.objects(trial.get("step_results"))


def _unfinished_trial(trajectory: Source) -> dict[str, Any]:
    """A trial's result, pieced together from the files that are written before it."""
    config = object_of(trajectory, "../config.json")
    reward = values.number(text_of(trajectory, "../verifier/reward.txt"))
    rewards = object_of(trajectory, "../verifier/reward.json") or {"reward": reward}
    if "trial_name" not in config and rewards == {"reward": None}:
        return {}
    name = str(config.get("trial_name") or trajectory.path.parent.parent.name)
    task = values.first_of(values.mapping(config.get("task")), "name", "path")
    crash = (text_of(trajectory, "../exception.txt") or "").strip().rpartition("\n")[2]
    return {
        "trial_name": name,
        "task_name": PurePosixPath(str(task)).name if task else name.rsplit("__", 1)[0],
        "verifier_result": {"rewards": rewards},
        "exception_info": {"exception_message": crash},
    }


def _add_trial(trial: dict[str, Any], run: Run) -> None:
    agent, crash = values.mapping(trial.get("agent_info")), trial.get("exception_info")
    run.id, run.task = str(trial["trial_name"]), str(trial["task_name"])
    # The result names the model without its provider, so one job could otherwise have two names.
    model = values.text(values.dig(agent, "model_info", "name"))
    run.model = model or (run.model and run.model.split("/", 1)[-1])
    agent_name = agent.get("name") or values.dig(run.record, "agent", "name")
    run.experiment = agent_logs.experiment_name(agent_name, run.model)
    if "version" in agent:
        run.fingerprint["agent"] = f"{agent_name} {agent['version']}"
    if dataset := values.text(trial.get("source")):
        run.fingerprint["dataset"] = dataset
    said = (values.dig(crash, key) for key in ("exception_type", "exception_message"))
    run.error = ": ".join(filter(None, map(values.text, said))) or None
    timed = values.mapping(trial.get("agent_execution")) or trial
    run.started = values.moment(timed.get("started_at")) or run.started
    run.seconds = values.elapsed(timed.get("started_at"), timed.get("finished_at")) or run.seconds
    usage = sum((_usage_of(stage) for stage in _stages(trial) or [trial]), Usage())
    cost = usage.cost or run.usage.cost
    run.usage = usage if usage.tokens else run.usage
    run.usage.cost = cost
    _add_rewards(values.mapping(values.dig(trial, "verifier_result", "rewards")), run)


def _usage_of(stage: dict[str, Any]) -> Usage:
    spent = values.mapping(stage.get("agent_result"))
    return values.usage({key.removeprefix("n_"): value for key, value in spent.items()})


def _add_rewards(rewards: dict[str, Any], run: Run) -> None:
    """`reward`, or a lone entry, is the score. Nothing says which way the others point."""
    figures = values.figures(rewards)
    main = next(iter(figures)) if len(figures) == 1 else "reward"
    run.reward = figures.pop(main) if 0 <= figures.get(main, -1) <= 1 else None
    run.metrics |= figures
