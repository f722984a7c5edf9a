"""Plan-space partial-order planning."""
