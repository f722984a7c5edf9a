"""Adapters for other planning frameworks. Each needs its own extra, so none is loaded here."""
