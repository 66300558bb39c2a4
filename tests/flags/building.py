"""Short ways to write a run and to read its flags."""

from tracelens.config import Config
from tracelens.flags import examine
from tracelens.formats import Transcript


def call(tool, result, /, **arguments):
    def step(transcript):
        transcript.turn()
        transcript.answer(transcript.call(tool, arguments), result)

    return step


def shell(command, output="", exit_code=None):
    def step(transcript):
        transcript.turn()
        made = transcript.call("bash", {"command": command})
        transcript.answer(made, output, exit_code=exit_code)

    return step


def say(role, text):
    return lambda transcript: transcript.say(role, text)


def by(agent, step):
    def acted(transcript):
        transcript.agent = agent
        step(transcript)

    return acted


def examined(*steps, ask="Please help.", answer=None, config=None, **facts):
    transcript = Transcript()
    transcript.say("user", ask)
    for step in steps:
        step(transcript)
    transcript.say("assistant", answer)
    run = transcript.run("digest", **facts)
    assert examine(run, config or Config()) == []
    return run


def found(run, kind):
    return [finding for finding in run.findings if finding.kind == kind]
