"""How a model's answers compare with people's."""
