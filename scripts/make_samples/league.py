"""Two seasons of made-up results in SQLite, and the tools that an agent has for them."""

import sqlite3
from datetime import date, timedelta
from itertools import product
from random import Random
from typing import Any

Row = dict[str, Any]

GROUNDS = {
    "Ashby Athletic": "Station Road",
    "Ashby Rovers": "The Maltings",
    "Brindle City": "Weaver's Park",
    "Corwick Albion": "Beacon Hill",
    "Dunmarsh Wanderers": "The Levels",
    "Fenholt Rangers": "Heron Lane",
    "Kelby Town": "Quarry Field",
    "Saltmere United": "The Harbour Ground",
}
CLUB_COLUMNS = ("club", "home", "away")
TOOLS = {
    "get_table": ("standings", "position", 8),
    "get_standing": ("standings", "club", 1),
    "get_match": ("matches", "date", 1),
    "get_scorers": ("scorers", "goals DESC, player", 3),
    "get_player": ("scorers", "player", 1),
    "get_club": ("clubs", "club", 1),
    "list_clubs": ("club_names", "club", 8),
}
"""Each tool's table, order and most rows. Its arguments filter that table."""
SQL = "run_sql"

_FIRST_NAMES = ("Tomas", "Idris", "Ravi", "Callum", "Mateo", "Jonah")
_SURNAMES = ("Varley", "Okoro", "Penhale", "Marsh", "Lindqvist", "Dacosta", "Thackray")
_SCHEMA = """
CREATE TABLE clubs (club, ground, capacity, founded);
CREATE TABLE matches (season, date, home, away, score, attendance, player_of_match);
CREATE TABLE results (season, club, venue, scored, conceded);
CREATE TABLE goals (season, date, player, club, minute);
CREATE VIEW club_names AS SELECT club FROM clubs;
CREATE VIEW scorers AS SELECT season, player, club, COUNT(*) AS goals FROM goals GROUP BY 1, 2, 3;
CREATE VIEW standings AS
  SELECT season, RANK() OVER (PARTITION BY season ORDER BY points DESC, margin DESC) AS position,
         club, won, scored, points
  FROM (SELECT season, club, SUM(scored > conceded) AS won, SUM(scored) AS scored,
               SUM(scored - conceded) AS margin,
               SUM(3 * (scored > conceded) + (scored = conceded)) AS points
        FROM results GROUP BY 1, 2);
"""


class League:
    def __init__(self, seed: int) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.row_factory = sqlite3.Row
        self._db.executescript(_SCHEMA)
        self._random = random = Random(seed)
        names = [" ".join(name) for name in product(_FIRST_NAMES, _SURNAMES)]
        random.shuffle(names)
        self.squads = {club: [names.pop() for _ in range(4)] for club in GROUNDS}
        for club, ground in GROUNDS.items():
            capacity, founded = random.randrange(5200, 9900, 50), random.randint(1878, 1926)
            self._add("clubs", club, ground, capacity, founded)
        for season in (2024, 2025):
            clubs = list(GROUNDS)
            for week in range(14):
                day = date(season, 4, 5) + timedelta(weeks=2 * week)
                for pair in zip(clubs[:4], reversed(clubs[4:]), strict=True):
                    self._play(season, str(day), *(pair[::-1] if week % 2 else pair))
                clubs.insert(1, clubs.pop())

    def query(self, sql: str, *values: Any) -> list[Row]:
        return [dict(row) for row in self._db.execute(sql, values)]

    def use(self, tool: str, arguments: Row, *, loose: bool) -> list[Row]:
        """With `loose`, the start of a club's name is enough."""
        if tool == SQL:
            return self.query(arguments["sql"])
        table, order, most = TOOLS[tool]
        tests = [
            f"{column} LIKE ? || '%'" if loose and column in CLUB_COLUMNS else f"{column} = ?"
            for column in arguments
        ]
        sql = f"SELECT * FROM {table} WHERE {' AND '.join(tests) or 1} ORDER BY {order}"
        return self.query(sql, *arguments.values())[:most]

    def _play(self, season: int, day: str, home: str, away: str) -> None:
        random = self._random
        goals = {
            home: random.choice((0, 1, 1, 2, 2, 3, 4)),
            away: random.choice((0, 0, 1, 1, 2, 3)),
        }
        for club, other, venue in ((home, away, "home"), (away, home, "away")):
            self._add("results", season, club, venue, goals[club], goals[other])
            for player in random.choices(self.squads[club], (5, 3, 2, 1), k=goals[club]):
                self._add("goals", season, day, player, club, random.randint(1, 94))
        best = random.choice(self.squads[away if goals[away] > goals[home] else home])
        score, crowd = f"{goals[home]}-{goals[away]}", random.randint(1400, 5200)
        self._add("matches", season, day, home, away, score, crowd, best)

    def _add(self, table: str, *values: Any) -> None:
        self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
