"""A study with `factors`: the levels of its items, and each factor's effect on people and on each model."""
