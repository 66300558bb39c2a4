"""Readers for what evaluation harnesses write."""
