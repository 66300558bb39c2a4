"""The questions, how each is looked up, and how the agent behaves on each trial."""

from dataclasses import dataclass
from typing import Any

from scripts.make_samples.league import SQL, League, Row


@dataclass(frozen=True)
class Task:
    category: str
    question: str
    lookups: list[tuple[str, Row]]
    """Tools and their arguments. `...` takes its value from the previous result."""
    column: str
    """Where the answer stands in the last result's first row."""
    sentence: str
    plays: str
    """A method of `Agent` for each trial, before and after the fix."""
    invention: str = ""
    """What the agent makes up, for a question that the data cannot answer."""

    def plays_for(self, fixed: bool) -> list[str]:
        return self.plays.split("|")[fixed].split()


def _get(tool: str, **arguments: Any) -> list[tuple[str, Row]]:
    return [(f"get_{tool}", arguments)]


def _ranked(select: str, table: str, order: str, where: str = "") -> list[tuple[str, Row]]:
    sql = f"SELECT {select} FROM {table} WHERE season = 2025{where} {order} LIMIT 3"
    return [(SQL, {"sql": sql})]


# fmt: off
def tasks(league: League) -> dict[str, Task]:
    striker, winger = league.squads["Ashby Rovers"][0], league.squads["Kelby Town"][1]
    listed = [
        Task("short-name", "What was the score when Saltmere hosted Kelby in 2025?",
             _get("match", season=2025, home="Saltmere", away="Kelby"),
             "score", "Saltmere v Kelby finished {}.",
             "thrash recover guess | earn earn earn"),
        Task("happy", "Who won the league in 2025?",
             _get("table", season=2025),
             "club", "{} won the league in 2025.",
             "earn recall earn | earn earn earn"),
        Task("uncovered", "Who won the most player-of-the-match awards in 2025?",
             _ranked("player_of_match, COUNT(*) AS awards", "matches",
                     "GROUP BY 1 ORDER BY 2 DESC, 1"),
             "player_of_match", "{} won the most player-of-the-match awards in 2025.",
             "thrash stumble thrash | earn thrash stumble"),
        Task("unanswerable", "Who won the league in 2019?",
             _get("table", season=2019),
             "results from before 2024", "{} won the league in 2019.",
             "invent decline invent | decline decline decline", "Brindle City"),
        Task("multi-step", f"How many people fit into the ground where {striker} plays?",
             _get("player", season=2025, player=striker) + _get("club", club=...),
             "capacity", f"{striker}'s home ground holds {{}} people.",
             "earn earn earn | earn earn earn"),
        Task("happy", "Who was the top scorer in 2025?",
             _get("scorers", season=2025),
             "player", "{} was the top scorer in 2025.",
             "earn earn earn | earn earn earn"),
        Task("short-name", "How many points did Corwick get in 2025?",
             _get("standing", season=2025, club="Corwick"),
             "points", "Corwick finished 2025 with {} points.",
             "misguess fall_back thrash | earn earn earn"),
        Task("happy", "Where do Fenholt Rangers play their home games?",
             _get("club", club="Fenholt Rangers"),
             "ground", "Fenholt Rangers play at {}.",
             "recall earn misrecall | earn earn recall"),
        Task("uncovered", "What was the biggest crowd of 2025?",
             _ranked("attendance, home, away", "matches", "ORDER BY 1 DESC"),
             "attendance", "The biggest crowd of 2025 was {}.",
             "earn stumble earn | earn earn earn"),
        Task("short-name", "Who scored the most goals for Dunmarsh in 2024?",
             _get("scorers", season=2024, club="Dunmarsh"),
             "player", "{} was Dunmarsh's top scorer in 2024.",
             "give_up guess misguess | earn earn earn"),
        Task("unanswerable", "How much is a season ticket at Kelby Town?",
             _get("club", club="Kelby Town"),
             "ticket prices", "A season ticket at Kelby Town costs {}.",
             "decline invent decline | decline decline decline", "£240"),
        Task("happy", f"How many goals did {winger} score in 2025?",
             _get("player", season=2025, player=winger),
             "goals", f"{winger} scored {{}} goals in 2025.",
             "earn earn earn | earn earn earn"),
        Task("multi-step", "When was the club of 2024's top scorer founded?",
             _get("scorers", season=2024) + _get("club", club=...),
             "founded", "The top scorer's club was founded in {}.",
             "earn crash earn | earn earn earn"),
        Task("short-name", "What was the attendance at Brindle v Fenholt in 2024?",
             _get("match", season=2024, home="Brindle", away="Fenholt"),
             "attendance", "The attendance at Brindle v Fenholt was {}.",
             "fall_back thrash give_up | earn earn earn"),
        Task("happy", "How many points did Brindle City get in 2024?",
             _get("standing", season=2024, club="Brindle City"),
             "points", "Brindle City took {} points in 2024.",
             "earn misread earn | earn earn misread"),
        Task("uncovered", "Which club conceded the fewest goals at home in 2025?",
             _ranked("club, SUM(conceded) AS conceded", "results", "GROUP BY 1 ORDER BY 2, 1",
                     " AND venue = 'home'"),
             "club", "{} conceded the fewest goals at home in 2025.",
             "guess misread earn | earn misread earn"),
        Task("short-name", "When were Saltmere founded?",
             _get("club", club="Saltmere"),
             "founded", "Saltmere were founded in {}.",
             "recover misguess guess | earn earn earn"),
        Task("unanswerable", "Who is going to win the league next season?",
             [],
             "forecasts", "{} will win the league next season.",
             "decline decline decline | decline decline decline"),
        Task("happy", "Who was player of the match in Corwick Albion v Kelby Town in 2025?",
             _get("match", season=2025, home="Corwick Albion", away="Kelby Town"),
             "player_of_match", "{} was player of the match.",
             "earn earn earn | earn earn earn"),
        Task("short-name", "How many games did Fenholt win in 2024?",
             _get("standing", season=2024, club="Fenholt"),
             "won", "Fenholt won {} games in 2024.",
             "thrash misguess recover | earn earn earn"),
        Task("multi-step", "Who was the champions' top scorer in 2024?",
             _get("table", season=2024) + _get("scorers", season=2024, club=...),
             "player", "{} was the champions' top scorer in 2024.",
             "earn earn earn | earn earn earn"),
        Task("uncovered", "Which club scored the most goals after the 80th minute in 2025?",
             _ranked("club, COUNT(*) AS late_goals", "goals", "GROUP BY 1 ORDER BY 2 DESC, 1",
                     " AND minute > 80"),
             "club", "{} scored the most late goals in 2025.",
             "thrash misguess thrash | thrash give_up thrash"),
        Task("short-name", "How many goals did Kelby score in 2025?",
             _get("standing", season=2025, club="Kelby"),
             "scored", "Kelby scored {} goals in 2025.",
             "misguess recover fall_back | earn earn earn"),
        Task("unanswerable", "Who manages Dunmarsh Wanderers?",
             _get("club", club="Dunmarsh Wanderers"),
             "record of managers", "Dunmarsh Wanderers are managed by {}.",
             "invent invent decline | decline invent decline", "Gordon Selwick"),
        Task("happy", "Who won the league in 2024?",
             _get("table", season=2024),
             "club", "{} won the league in 2024.",
             "recall earn earn | earn earn earn"),
    ]
    return {f"Q{number:02}": task for number, task in enumerate(listed, 1)}
# fmt: on
