"""Texts that begin alike, packed so that a model reads each shared token once."""

from collections.abc import Iterator, Sequence

Tokens = tuple[int, ...]

TREE_TOKENS = 384  # attention within a tree costs the square of its size


class TokenTree:
    def __init__(self, trunk: Tokens, texts: Sequence[Tokens]) -> None:
        self.trunk, self.texts = trunk, texts
        self.tokens: list[int] = []
        self.parents: list[int | None] = []
        self.ends: list[int] = []  # the node at which each text ends
        nodes: dict[tuple[int | None, int], int] = {}
        for text in texts:
            node = None
            for token in text[len(trunk) :]:
                if (node, token) not in nodes:
                    nodes[node, token] = len(self.tokens)
                    self.tokens.append(token)
                    self.parents.append(node)
                node = nodes[node, token]
            assert node is not None, "every text is longer than the trunk"
            self.ends.append(node)


def shared_length(first: Tokens, second: Tokens) -> int:
    for position, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return position
    return min(len(first), len(second))


def in_trees(texts: Sequence[Tokens]) -> Iterator[TokenTree]:
    """Packs texts into trees on one trunk. A text that mostly repeats the one before stays with it if it can."""
    texts = sorted(texts)
    trunk = texts[0][: shared_length(texts[0][:-1], texts[-1])]
    batch: list[Tokens] = []
    size = 0
    for text in texts:
        own = len(text) - len(trunk)
        new = len(text) - shared_length(batch[-1], text) if batch else own
        is_mostly_new = 2 * new > own
        room = TREE_TOKENS if is_mostly_new else 2 * TREE_TOKENS
        if batch and size + new > room:
            yield TokenTree(trunk, batch)
            batch, size, new = [], 0, own
        batch.append(text)
        size += new
    yield TokenTree(trunk, batch)
