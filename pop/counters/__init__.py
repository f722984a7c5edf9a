"""Tasks with counters, compiled into plain tasks that every engine can plan for."""

from pop.counters.encoding import Encoding, encode

__all__ = ["Encoding", "encode"]
