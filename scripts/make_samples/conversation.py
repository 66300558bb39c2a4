"""A transcript in the making, with the tokens and time that it would have taken."""

import json
import sqlite3
from random import Random
from typing import Any

from scripts.make_samples.league import SQL, League, Row

_TOOL_DESCRIPTIONS = 1400
"""In tokens, sent with every request."""
_INPUT_PRICE, _OUTPUT_PRICE = 1e-6, 5e-6


class Conversation:
    def __init__(self, league: League, random: Random, system: str, question: str) -> None:
        self.league, self.random = league, random
        self.messages: list[Row] = [
            {"role": "system", "content": system},
            {"role": "user", "content": question},
        ]
        self.agent: str | None = None
        self.calls = self.rows_read = 0
        self.seconds = 0.0

    def say(self, text: str | None, **more: Any) -> None:
        message = {"role": "assistant", "content": text, **more}
        usage = {
            "input_tokens": _TOOL_DESCRIPTIONS + len(json.dumps(self.messages)) // 4,
            "output_tokens": len(json.dumps(message)) // 4 + self.random.randint(20, 120),
        }
        self.seconds += self.random.uniform(0.4, 1.2) + usage["output_tokens"] / 70
        self.messages.append(message | ({"agent": self.agent} if self.agent else {}))
        self.messages[-1]["usage"] = usage

    def use(self, tool: str, arguments: Row, aside: str | None, *, loose: bool) -> list[Row]:
        """Call one of the league's tools, for real."""
        try:
            rows = self.league.use(tool, arguments, loose=loose)
            result = json.dumps(rows)
        except sqlite3.Error as error:
            rows, result = [], f"Error: {error}"
        self.rows_read += len(rows)
        self._exchange(tool, arguments, aside, result, tier="fallback" if tool == SQL else "domain")
        return rows

    def hand_over(self, agent: str, note: str) -> None:
        self._exchange(f"transfer_to_{agent}", {"note": note}, None, f"The {agent} has the task.")
        self.agent = agent

    def record(self) -> Row:
        spent = [message["usage"] for message in self.messages if "usage" in message]
        taken, given = (sum(u[key] for u in spent) for key in ("input_tokens", "output_tokens"))
        cost = round(taken * _INPUT_PRICE + given * _OUTPUT_PRICE, 5)
        return {
            "messages": self.messages,
            "usage": {"input_tokens": taken, "output_tokens": given, "cost": cost},
            "seconds": round(self.seconds, 1),
            "metrics": {"rows_read": self.rows_read},
        }

    def _exchange(
        self, tool: str, arguments: Row, aside: str | None, result: str, **declared: str
    ) -> None:
        self.calls += 1
        id = f"call_{self.calls}"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        self.say(aside, tool_calls=[{"id": id, "type": "function", "function": function}])
        seconds = round(self.random.uniform(0.02, 0.09) * (6 if tool == SQL else 1), 3)
        self.seconds += seconds
        self.messages.append(
            {"role": "tool", "tool_call_id": id, "content": result, "seconds": seconds, **declared}
        )
