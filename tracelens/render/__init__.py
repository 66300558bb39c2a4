"""Runs and reports as styled text and Markdown."""
