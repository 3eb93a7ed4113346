"""Google's Gemini API."""

from collections.abc import Collection
from typing import Any

from runs.providers.base import Adaptation, Chat, Reply, Request, Usage, reply_limit
from runs.providers.hosted import NO_KEY, TIMEOUT_SECONDS, Hosted, http_options, token_count, with_schema_in_prompt

CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
REFUSED = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")
# Left on, these let the SDK make further calls that nobody records.
ONE_RAW_CALL = {
    "automatic_function_calling": {"disable": True},
    "automatic_continuation": False,
    "should_return_http_response": True,
}


class GoogleGemini(Hosted):
    def build_request(self, chat: Chat, adaptations: Collection[str] = ()) -> Request:
        """The body as it is sent, and the model, which goes into the address."""
        if Adaptation.SCHEMA_IN_PROMPT in adaptations:
            chat = with_schema_in_prompt(chat)
        config: Request = {}
        if Adaptation.NO_TEMPERATURE not in adaptations:
            config["temperature"] = self._model.temperature
        if self._model.max_tokens or chat.max_tokens:
            config["maxOutputTokens"] = reply_limit(self._model, chat)
        if chat.schema:
            config |= {"responseMimeType": "application/json", "responseJsonSchema": chat.schema}
        if (reasoning := "0" if self._model.reasoning == "none" else self._model.reasoning).isdigit():
            config["thinkingConfig"] = {"thinkingBudget": int(reasoning)}
        elif reasoning:
            config["thinkingConfig"] = {"thinkingLevel": reasoning.upper()}
        contents = [
            {"role": "model" if message.role == "assistant" else "user", "parts": [{"text": message.content}]}
            for message in chat.turns
        ]
        request: Request = {"model": self._model.name, "contents": contents, "generationConfig": config}
        if chat.system:
            request["systemInstruction"] = {"parts": [{"text": chat.system}]}
        return request

    def _connect(self) -> Any:
        from google import genai

        options = genai.types.HttpOptions(
            base_url=self._model.base_url, timeout=TIMEOUT_SECONDS * 1000, client_args=http_options()
        )
        return genai.Client(vertexai=False, api_key=self._key or NO_KEY, http_options=options)

    def _post(self, request: Request) -> str:
        from google.genai.errors import APIError

        rest = {name: value for name, value in request.items() if name not in ("model", "contents")}
        try:
            response = self._client.models.generate_content(
                model=request["model"],
                contents=request["contents"],
                config=ONE_RAW_CALL | {"http_options": {"extra_body": rest}},
            )
        except APIError as error:
            answer: Any = error.response
            raise self._rejection(answer.status_code, answer.text, answer.headers) from None
        except Exception as error:
            if type(error).__module__.startswith("httpx"):  # the SDK passes these on
                raise self._unreachable(error) from None
            raise
        return self._within_limit(iter([(response.sdk_http_response.body or "").encode()]))

    def _read(self, data: Any) -> Reply:
        blocked = data.get("promptFeedback", {}).get("blockReason")
        candidate = {"finishReason": blocked} if blocked else data["candidates"][0]
        parts, finish_reason = candidate.get("content", {}).get("parts", []), candidate.get("finishReason")
        return Reply(
            "".join(part.get("text", "") for part in parts if not part.get("thought")),
            refused=bool(blocked) or finish_reason in REFUSED,
            cut_off=finish_reason in CUT_OFF,
            details={"finish_reason": finish_reason},
            usage=usage_in(data.get("usageMetadata")),
            model=str(data.get("modelVersion") or ""),
        )


def usage_in(usage: Any) -> Usage | None:
    if (read := token_count(usage, "promptTokenCount")) is None:
        return None
    thoughts = token_count(usage, "thoughtsTokenCount")
    return Usage(read, (token_count(usage, "candidatesTokenCount") or 0) + (thoughts or 0), thoughts)
