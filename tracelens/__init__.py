"""Review AI-agent runs, label them, and calibrate a judge."""

__version__ = "0.1.0"
