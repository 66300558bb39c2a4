"""The named styles that everything in `render` draws with."""

from dataclasses import dataclass

from rich.theme import Theme


@dataclass(frozen=True)
class Colours:
    """The defaults are the terminal's own, for printed output."""

    accent: str = "cyan"
    secondary: str = "magenta"
    good: str = "green"
    bad: str = "red"
    warn: str = "yellow"
    muted: str = "dim"
    faint: str = "dim"


def tones(colours: Colours = Colours()) -> Theme:
    return Theme(
        {
            "plain": "none",
            "strong": "bold",
            "title": f"bold underline {colours.accent}",
            "heading": f"bold {colours.accent}",
            **{name: getattr(colours, name) for name in ("accent", "secondary", "muted", "faint")},
            **{name: getattr(colours, name) for name in ("good", "bad", "warn")},
            **{
                f"{name}.strong": f"bold {getattr(colours, name)}"
                for name in ("good", "bad", "warn")
            },
            "secondary.strong": f"bold {colours.secondary}",
            "thought": f"italic {colours.muted}",
            "found": "reverse bold",
        }
    )
