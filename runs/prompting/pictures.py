"""An item's image as a model is sent it, and what stands for it in the record of a call."""

import base64
import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

LIKELY_IMAGE_TOKENS = 1_500
MOST_IMAGE_TOKENS = 50_000  # GPT-4o mini bills a large image as 48,169 tokens, far more than any other model


@dataclass(frozen=True)
class Picture:
    content: bytes
    media_type: str

    @cached_property
    def base64(self) -> str:
        return base64.b64encode(self.content).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"

    @cached_property
    def stand_in(self) -> str:
        """What a record holds in place of the bytes, which the study already keeps."""
        return f"[{self.media_type}, {len(self.content):,} bytes, SHA-256 {hashlib.sha256(self.content).hexdigest()}]"

    def left_out_of(self, part: Any) -> Any:
        """A copy of a request, or of a part of one, with the stand-in for this picture."""
        if isinstance(part, dict):
            return {name: self.left_out_of(value) for name, value in part.items()}
        if isinstance(part, list):
            return [self.left_out_of(value) for value in part]
        return self.stand_in if isinstance(part, str) and part.endswith(self.base64) else part
