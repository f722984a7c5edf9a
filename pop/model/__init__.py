"""The lifted task: terms, formulas, action schemas and the Python notation."""
