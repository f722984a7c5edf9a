"""Flaw-repair search in the space of partial plans."""
