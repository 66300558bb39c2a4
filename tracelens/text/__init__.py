"""Text in and out: JSON, tables, the cleaner for display, and masking of secrets."""
