"""A transcript with the same structure and usage, and none of the text or paths.

Only the keys and values that are listed here survive. Everything else is replaced, so that neither
a field which a later client adds nor a word which the user chose can leak.
"""

import hashlib
import os
import re
from typing import Any

from brimful.clients.claude import content, tools
from brimful.clients.claude.records import SYNTHETIC
from brimful.clients.claude.usage import MISS_REASONS
from brimful.model.catalog import find_model, has_1m_suffix, model_key

# Equal values of these keys get equal aliases, so that rows still refer to each other.
_IDS = frozenset(
    """uuid parentUuid logicalParentUuid sessionId agentId requestId requestRef sourceToolUseID id
    uuids parentToolUseID toolUseID messageUuid compactedToolIds headUuid anchorUuid tailUuid
    shapeHash tool_use_id cwd gitBranch path filename file_path notebook_path addedNames addedTypes
    removedNames removedTypes""".split()
)
_RECORDS = """user assistant system attachment progress summary tag custom-title ai-title agent-name
    last-prompt mode permission-mode pr-link queue-operation worktree-state cost-state
    file-history-snapshot file-history-delta api-request api-request-shape api-request-blob
    api-request-route agent_progress bash_progress hook_progress mcp_progress"""
_BLOCKS = """message fallback_message advisor_message compaction fallback text thinking
    redacted_thinking image document base64 tool_use server_tool_use mcp_tool_use tool_result
    advisor_tool_result mcp_tool_result web_search_tool_result web_fetch_tool_result
    tool_reference"""
_ATTACHMENTS = """agent_listing_delta auto_mode auto_mode_exit command_permissions
    compact_file_reference critical_system_reminder date date_change deferred_tools_delta
    deferred_tools_record diagnostics edited_text_file environment file goal_status
    hook_additional_context hook_blocking_error hook_cancelled hook_non_blocking_error hook_success
    hook_system_message instructions invoked_skills mcp_instructions_delta model model_call
    nested_memory opened_file_in_ide plan_mode plan_mode_exit plan_mode_reentry prompt_snapshot
    queued_command read_truncation_notice session_context skill_listing task_reminder
    todo_reminder total_tokens_reminder"""
# The client's own words, for each key that holds one.
_WORDS = {
    key: frozenset(words.split())
    for key, words in {
        "type": f"{_RECORDS} {_BLOCKS} {_ATTACHMENTS} {' '.join(MISS_REASONS)}",
        "subtype": """api_error away_summary compact_boundary informational local_command
            microcompact_boundary model_refusal_fallback stop_hook_summary turn_duration""",
        "tag": "auto_compact_window",
        "role": "user assistant system",
        "stop_reason": """end_turn max_tokens model_context_window_exceeded pause_turn refusal
            stop_sequence tool_use""",
        "trigger": "auto manual refusal",
        "speed": "standard fast",
        "inference_geo": "us global not_available",
        "commandMode": "prompt task-notification bash",
    }.items()
}
_MODELS = ("model", "requestedModel", "modelId")
_COUNTS = frozenset(
    """input_tokens output_tokens cache_creation_input_tokens cache_read_input_tokens
    ephemeral_1h_input_tokens ephemeral_5m_input_tokens thinking_tokens web_search_requests
    raw_max_tokens total_tokens tokensSaved preTokens postTokens durationMs""".split()
)
_SHAPES = {
    "timestamp": r"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[+-]\d\d:\d\d)?",
    "version": r"\d\.\d{1,2}\.\d{1,4}",
}
_KEYS = _IDS.union(
    _WORDS,
    _MODELS,
    _COUNTS,
    _SHAPES,
    """isSidechain isMeta isCompactSummary isApiErrorMessage message forkedFrom data attachment
    rendered content contextUsage compactMetadata microcompactMetadata preservedMessages
    preservedSegment shape system systemPrompt tools customTitle aiTitle summary usage
    diagnostics cache_miss_reason
    cache_creation output_tokens_details server_tool_use iterations name text thinking input source
    is_error tool_name description identity input_schema schema files skills addedLines
    addedBlocks hookName prompt toolUseResult command sent came""".split(),
)
# An id as Anthropic, Bedrock or Vertex spells it, with no room for a word of the user's.
_FAMILY, _NUMBER = "(?:opus|sonnet|haiku|fable|mythos)", r"\d(?:-\d)?"
_PUBLIC_MODEL = (
    rf"(?:(?:(?:us|eu|apac|au|jp|global)\.)?anthropic\.)?claude-"
    rf"(?:{_FAMILY}-{_NUMBER}|{_NUMBER}-{_FAMILY})(?:[-@]20[23]\d[01]\d[0-3]\d)?(?:-v\d(?::\d)?)?"
    rf"|{_FAMILY}|{SYNTHETIC}"
)
_TOOLS = {*tools.ACTIONS, "WebFetch", "WebSearch", "DeferredToolPlaceholder"}
_FREE_FORM = ("input", "toolUseResult", "input_schema", "schema")  # any value may be the user's
_FILLER = "lorem ipsum dolor sit amet "
_DEEPEST = 40


class Anonymizer:
    def __init__(self) -> None:
        self._salt = os.urandom(16)  # so that a guessed path cannot be confirmed

    def _alias(self, text: str) -> str:
        return hashlib.blake2b(
            text.encode(errors="replace"), key=self._salt, digest_size=12
        ).hexdigest()

    def _model(self, model: str) -> str:
        """A gateway's id becomes that of the model behind it, where that is known."""
        name, suffix = (model[:-4], "[1m]") if has_1m_suffix(model) else (model, "")
        if not re.fullmatch(_PUBLIC_MODEL, name, re.ASCII):
            name = f"claude-{model_key(name)}" if find_model(name) else self._alias(name)
        return name + suffix

    def _tool(self, name: str) -> str:
        if server := tools.mcp_server(name):
            return f"mcp__{self._alias(server)[:6]}__{self._alias(name)[:6]}"
        return name if name in _TOOLS else self._alias(name)[:8]

    def _string(self, key: str, text: str, free: bool) -> str:
        if not free:
            if key in _MODELS:
                return self._model(text)
            if key in ("name", "tool_name"):
                return self._tool(text)
            if text in _WORDS.get(key, ()):
                return text
            if key in _SHAPES and re.fullmatch(_SHAPES[key], text, re.ASCII):
                return text
        if key in _IDS or key in _WORDS or key in _SHAPES:
            return self._alias(text)
        # The opening tag tells the client's own rows from the user's.
        tag = next((tag for tag in content.INJECTED_STARTS if text.startswith(tag)), "")
        return tag + (_FILLER * (len(text) // len(_FILLER) + 1))[: len(text) - len(tag)]

    def value(self, value: Any, keys: tuple[str, ...] = ()) -> Any:
        """`keys` lead to the value from the top of its record."""
        if value is None or len(keys) > _DEEPEST:
            return None
        last = keys[-1] if keys else ""
        if isinstance(value, dict):
            return {
                key if key in _KEYS else self._alias(key)[:8]: self.value(each, (*keys, key))
                for key, each in value.items()
            }
        if isinstance(value, list):
            return [self.value(each, (*keys, last)) for each in value]
        free = any(key in _FREE_FORM or key not in _KEYS for key in keys)
        if isinstance(value, str):
            return self._string(last, value, free)
        if isinstance(value, bool):
            return value and not free
        return value if last in _COUNTS and not free else 0
