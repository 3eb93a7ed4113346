"""Group chats with a hidden norm: can a newcomer read the room?"""

import bystander_moves  # noqa: F401
