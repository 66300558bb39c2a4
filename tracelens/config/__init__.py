"""`tracelens.toml`: what it may say, finding it, and editing it."""

from tracelens.config.file import CONFIG_NAME, find_config, load_config
from tracelens.config.schema import Config, Criterion, Guardrail

__all__ = ["CONFIG_NAME", "Config", "Criterion", "Guardrail", "find_config", "load_config"]
