"""From the lifted task to numbered facts and operators."""
