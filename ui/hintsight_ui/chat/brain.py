"""Our API model as a LangChain chat model, so that the agent keeps its retries, spending cap and care for the key."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from hintsight import ModelError
from hintsight.findings import Usage
from hintsight.models.endpoint import ToolCall

_MOST_CALLS = 6


class Brain(BaseChatModel):
    remote: Any
    max_tokens: int
    usage: Usage = Usage()

    @property
    def _llm_type(self) -> str:
        return "hintsight"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Any:
        return self.bind(tools=list(map(convert_to_openai_tool, tools)))

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        reply = self.remote.converse(convert_to_openai_messages(messages), options["tools"], self.max_tokens)
        self.usage += reply.usage
        if reply.error:
            raise ModelError(reply.error)
        calls = [{"id": own.id, "name": own.name, "args": _arguments(own)} for own in reply.calls[:_MOST_CALLS]]
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply.text or "", tool_calls=calls))])


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        return dict(json.loads(call.arguments or "{}"))
    except ValueError, TypeError, RecursionError:
        raise ModelError("The model wrote a tool call that is not a JSON object.") from None
