"""A transcript with the same structure and usage, and none of the text or paths.

Only what is listed here survives. Any other key or string is replaced, so that a field which a
later client adds cannot leak.
"""

import hashlib
import os
import re
from typing import Any

from brimful.clients.claude import content, tools

_IDS = frozenset(
    """uuid parentUuid logicalParentUuid sessionId agentId requestId requestRef sourceToolUseID id
    uuids parentToolUseID toolUseID messageUuid compactedToolIds headUuid anchorUuid tailUuid
    shapeHash tool_use_id cwd gitBranch path filename file_path notebook_path addedNames addedTypes
    removedNames removedTypes""".split()
)
_TAGS = "type subtype tag role stop_reason trigger speed inference_geo commandMode".split()
_KEYS = _IDS.union(
    _TAGS,
    """timestamp version isSidechain isMeta isCompactSummary isApiErrorMessage message
    requestedModel forkedFrom data attachment rendered content contextUsage raw_max_tokens
    total_tokens compactMetadata microcompactMetadata tokensSaved preTokens postTokens durationMs
    preservedMessages preservedSegment shape system systemPrompt tools customTitle aiTitle summary
    model usage input_tokens output_tokens cache_creation_input_tokens cache_read_input_tokens
    cache_creation ephemeral_1h_input_tokens ephemeral_5m_input_tokens output_tokens_details
    thinking_tokens server_tool_use web_search_requests iterations name text thinking input source
    is_error tool_name description identity modelId input_schema schema files skills addedLines
    addedBlocks hookName prompt toolUseResult command sent came""".split(),
)
_MODEL = r"(?:[a-z.-]{1,20}[./])?claude-[a-z0-9@:.-]{1,40}(?:\[1m\])?|<synthetic>"
_WORD = r"[a-z]+(?:[_-][a-z]+){0,4}"
_KEPT = dict.fromkeys(_TAGS, _WORD) | {
    "timestamp": r"[0-9T:.+Z-]{10,35}", "version": r"[0-9.]{1,12}",
    "model": _MODEL, "requestedModel": _MODEL, "modelId": _MODEL,
}  # fmt: skip
_TOOLS = tools.ESSENTIAL | {"WebFetch", "WebSearch", "TodoWrite", "DeferredToolPlaceholder"}
_FREE_FORM = ("input", "toolUseResult", "input_schema", "schema")  # any value may be the user's
_COUNTS = ("usage", "compactMetadata", "microcompactMetadata", "contextUsage")
_FILLER = "lorem ipsum dolor sit amet "
_DEEPEST = 40


class Anonymizer:
    def __init__(self) -> None:
        self._salt = os.urandom(16)  # so that a guessed path cannot be confirmed

    def _alias(self, text: str) -> str:
        return hashlib.blake2b(
            text.encode(errors="replace"), key=self._salt, digest_size=12
        ).hexdigest()

    def _string(self, key: str, text: str, free: bool) -> str:
        if not free and key in _KEPT and re.fullmatch(_KEPT[key], text):
            return text
        if key in ("name", "tool_name") and not free:
            if server := tools.mcp_server(text):
                return f"mcp__{self._alias(server)[:6]}__{self._alias(text)[:6]}"
            return text if text in _TOOLS else self._alias(text)[:8]
        if key in _IDS or key in _KEPT:
            return self._alias(text)
        # The opening tag tells the client's own rows from the user's.
        tag = next((tag for tag in content.INJECTED_STARTS if text.startswith(tag)), "")
        return tag + (_FILLER * (len(text) // len(_FILLER) + 1))[: len(text) - len(tag)]

    def value(self, value: Any, keys: tuple[str, ...] = ()) -> Any:
        free = any(key in _FREE_FORM or key not in _KEYS for key in keys)
        if len(keys) > _DEEPEST:
            return None
        if isinstance(value, dict):
            return {
                key if key in _KEYS else self._alias(key)[:8]: self.value(each, (*keys, key))
                for key, each in value.items()
            }
        if isinstance(value, list):
            return [self.value(each, (*keys, keys[-1] if keys else "")) for each in value]
        if isinstance(value, str):
            return self._string(keys[-1] if keys else "", value, free)
        if isinstance(value, bool) or value is None:
            return value
        return value if not free and any(key in _COUNTS for key in keys) else 0
