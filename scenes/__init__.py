"""Group chats with a hidden norm: can a newcomer read the room?"""
