"""Novelty (Lipovetzky and Geffner 2012): whether a state shows something not seen before."""


class Novelty:
    def __init__(self):
        self._facts = {}

    def has_new_fact(self, group, state):
        before = self._facts.get(group, 0)
        self._facts[group] = after = before | state
        return after != before
