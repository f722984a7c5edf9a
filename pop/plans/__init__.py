"""The partial plan, and what can be read from it without search."""
