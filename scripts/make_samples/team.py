"""Four agents write a news item. The researcher's figure reaches them all, right or wrong."""

from random import Random

from scripts.make_samples.conversation import Conversation
from scripts.make_samples.league import SQL, League, Row

_PROMPT = (
    "You are the Northmoor League's news desk: an editor, a researcher, a checker and a writer."
)
_REQUEST = "Write two lines for the newsletter about the biggest crowd of 2025."
_CROWDS = "SELECT season, home, away, attendance FROM matches {}ORDER BY attendance DESC LIMIT 1"
_THIS_SEASON = _CROWDS.format("WHERE season = 2025 ")


def news_desk(league: League, random: Random, *, careful: bool) -> Row:
    """A careless researcher leaves the season out of the query."""
    chat = Conversation(league, random, _PROMPT, _REQUEST)
    chat.agent = "editor"
    chat.hand_over("researcher", "Find the best-attended match of 2025.")

    sql = _THIS_SEASON if careful else _CROWDS.format("")
    [found] = chat.use(
        SQL, {"sql": sql}, "No league tool ranks crowds, so I'll use SQL.", loose=True
    )
    crowd, fixture = found["attendance"], {key: found[key] for key in ("season", "home", "away")}
    [match] = chat.use("get_match", fixture, None, loose=True)
    home, away, score = match["home"], match["away"], match["score"]
    chat.hand_over("checker", f"The biggest crowd was {crowd}, at {home} v {away}. Please confirm.")

    chat.use("get_match", fixture, "I'll look the match up for myself.", loose=True)
    [club] = chat.use("get_club", {"club": home}, None, loose=True)
    ground = club["ground"]
    chat.hand_over("writer", f"Confirmed: {crowd} at {ground}, which holds {club['capacity']}.")

    item = (
        f"The biggest crowd of 2025, **{crowd}**, came to {ground}.\n"
        f"They saw {home} v {away} finish {score}."
    )
    chat.hand_over("editor", item)
    chat.say(item)

    expected = league.query(_THIS_SEASON)[0]["attendance"]
    return chat.record() | {
        "expected": {"answer": expected, "tools": ["get_match"]},
        "abstained": False,
        "passed": crowd == expected,
    }
