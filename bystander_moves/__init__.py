"""Keeps released Python names working after their code has moved. `moves.toml` is the one table of moves.

Each of Bystander's packages imports this one first. It stands apart from them, so that it needs nothing of any.
"""

import sys

from bystander_moves.finder import MovesFinder
from bystander_moves.table import released_name

__all__ = ["released_name"]

sys.meta_path.insert(0, MovesFinder())
