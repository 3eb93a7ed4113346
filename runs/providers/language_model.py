"""The little that the local provider needs of torch and transformers."""

from functools import lru_cache
from typing import Any

import torch
import transformers

from runs.providers.base import CallError, FatalError

ANSWER_LEAD = "Answer:"
TYPED_ANSWER_TOKENS = 60


@lru_cache(maxsize=1)
def load_model(name: str) -> "LanguageModel":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return LanguageModel(name)
    except Exception as error:  # the hub, the network and the model's files each fail in their own way
        cause = " ".join(str(error).split())[:300]
        raise FatalError(f"Could not load {name}. Check its name, and the network if it is new here: {cause}") from None


class LanguageModel:
    def __init__(self, name: str) -> None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype="auto" if device == "cuda" else torch.float32
        )
        self._model = model.to(device).eval()
        self._cache: Any = None
        self._cached_tokens: list[int] = []

    def probabilities(self, message: str, codes: list[str]) -> list[float]:
        """The chance that the answer to `message` is each code, given that it is one of them."""
        prompt = self._encode(message)
        endings = [self._tokenizer.encode(f" {code}", add_special_tokens=False) for code in codes]
        starts = {tuple(ending[:length]) for ending in endings for length in range(len(ending))}
        after = {start: self._next_token_log_probabilities([*prompt, *start]) for start in sorted(starts)}
        scores = [sum(after[tuple(ending[:i])][token].item() for i, token in enumerate(ending)) for ending in endings]
        return torch.tensor(scores, dtype=torch.float64).softmax(0).tolist()

    @torch.inference_mode()
    def write(self, message: str) -> str:
        prompt = torch.tensor([self._encode(message)], device=self._model.device)
        tokens = self._model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            do_sample=True,
            temperature=1.0,
            min_new_tokens=4,
            max_new_tokens=TYPED_ANSWER_TOKENS,
        )
        return str(self._tokenizer.decode(tokens[0, prompt.shape[1] :], skip_special_tokens=True)).strip()

    def _encode(self, message: str) -> list[int]:
        if self._tokenizer.chat_template:
            chat = [{"role": "user", "content": message}]
            text = self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
            tokens: list[int] = self._tokenizer.encode(text + ANSWER_LEAD, add_special_tokens=False)
        else:
            tokens = self._tokenizer.encode(f"{message}\n{ANSWER_LEAD}")
        longest = getattr(self._model.config, "max_position_embeddings", None)
        if longest and len(tokens) + TYPED_ANSWER_TOKENS > longest:
            raise CallError(f"The prompt has {len(tokens):,} tokens, too many for this model's {longest:,}.")
        return tokens

    @torch.inference_mode()
    def _next_token_log_probabilities(self, tokens: list[int]) -> torch.Tensor:
        """Reads only what differs from the last call: an item's questions share a long beginning."""
        cache, kept = self._cache, shared_length(self._cached_tokens, tokens[:-1])
        surplus = len(self._cached_tokens) - kept
        self._cache, self._cached_tokens = None, []
        if kept and surplus:
            cache.crop(-surplus)
        output = self._model(
            torch.tensor([tokens[kept:]], device=self._model.device),
            cache=cache if kept else None,
            use_cache=True,
            logits_to_keep=1,
        )
        if can_rewind(cache := getattr(output, "cache", None)):
            self._cache, self._cached_tokens = cache, tokens
        logits: torch.Tensor = output.logits[0, -1]
        return logits.float().log_softmax(0)


def shared_length(first: list[int], second: list[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((position for position, (a, b) in pairs if a != b), min(len(first), len(second)))


def can_rewind(cache: Any) -> bool:
    """Sliding-window and recurrent layers forget the past, so their cache cannot be cut back."""
    return isinstance(cache, transformers.DynamicCache) and all(
        type(layer) is transformers.DynamicLayer for layer in cache.layers
    )
