"""What an item is made of (text, Markdown, a chat, a pair, an image), and how it is put to people and to models."""
