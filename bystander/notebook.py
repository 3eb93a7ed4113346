"""For notebooks and scripts: needs no database and no `django.setup()`. See docs/decisions.md.

Importing this package names the settings, through which `extends` finds the bundled studies.
"""

from analysis.frames import compare
from annotation.errors import BystanderError

__all__ = ["BystanderError", "compare"]
