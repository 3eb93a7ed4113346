"""OpenAI, and any server that speaks its chat completions or its plain ones."""

from collections.abc import Collection
from typing import Any

from runs.providers.base import Adaptation, Chat, Reply, Request, Usage, reply_limit
from runs.providers.hosted import Hosted, token_count, with_schema_in_prompt


class OpenAIChat(Hosted):
    def build_request(self, chat: Chat, adaptations: Collection[str] = ()) -> Request:
        if Adaptation.SCHEMA_IN_PROMPT in adaptations or chat.is_completion:
            chat = with_schema_in_prompt(chat)
        request: Request = {"model": self._model.name}
        if chat.is_completion:
            request["prompt"] = chat.text
        else:
            request["messages"] = [{"role": message.role, "content": message.content} for message in chat.messages]
        if Adaptation.NO_TEMPERATURE not in adaptations:
            request["temperature"] = self._model.temperature
        if self._model.max_tokens or chat.max_tokens:
            # OpenAI has renamed the limit, and some servers silently ignore the new name.
            has_new_name = (self._is_makers and not chat.is_completion) != (Adaptation.OTHER_LIMIT_NAME in adaptations)
            request["max_completion_tokens" if has_new_name else "max_tokens"] = reply_limit(self._model, chat)
        if self._model.reasoning:
            request["reasoning_effort"] = self._model.reasoning
        if chat.schema:
            json_schema = {"name": "answers", "strict": True, "schema": chat.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        return request

    def _connect(self) -> Any:
        import openai

        options = self._client_options(openai, "OPENAI_CUSTOM_HEADERS", ["OpenAI-Organization", "OpenAI-Project"])
        return openai.OpenAI(**options)

    def _post(self, request: Request) -> str:
        import openai

        return self._post_with(openai, "/chat/completions" if "messages" in request else "/completions", request)

    def _read(self, data: Any) -> Reply:
        choice, usage = data["choices"][0], data.get("usage")
        message = choice["message"] if "message" in choice else {"content": choice["text"]}
        refusal, finish_reason = message.get("refusal"), choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):  # some servers send their thinking and their text as parts
            content = "".join(part["text"] for part in content if part["type"] == "text")
        if finish_reason == "error":  # a gateway's way to say that the model behind it failed
            raise ValueError(finish_reason)
        return Reply(
            refusal or content,
            refused=bool(refusal) or finish_reason == "content_filter",
            cut_off=finish_reason == "length",
            details={"finish_reason": finish_reason},
            usage=usage_in(usage),
            model=str(data.get("model") or ""),
        )


def usage_in(usage: Any) -> Usage | None:
    read, written = token_count(usage, "prompt_tokens"), token_count(usage, "completion_tokens")
    if read is None or written is None:
        return None
    written = max(written, (token_count(usage, "total_tokens") or 0) - read)  # some count reasoning only in the total
    return Usage(read, written, token_count(usage, "completion_tokens_details", "reasoning_tokens"))
