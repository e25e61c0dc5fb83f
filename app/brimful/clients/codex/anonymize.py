"""What an export may keep of Codex's records."""

import re

from brimful.clients import anonymizing
from brimful.clients.codex import content, tools

_IDS = frozenset(
    """id session_id thread_id turn_id forked_from_id parent_thread_id agent_thread_id response_id
    compaction_response_id call_id cwd branch agent_path author comp_hash""".split()
)
_TYPES = """session_meta turn_context token_usage_record compacted world_state response_item
    event_msg message reasoning additional_tools agent_message compaction configuration_update
    input_text output_text summary_text input_image namespace function custom search token_count
    task_started task_complete turn_aborted thread_settings_applied thread_rolled_back
    item_completed sub_agent_activity user_message context_compacted"""
_WORDS = {
    "type": {*_TYPES.split(), *content.CALLS, *content.RESULTS},
    "role": {"user", "assistant", "developer", "system"},
    "service_tier": {"default", "priority", "fast", "flex"},
    "originator": {"codex-tui", "codex_exec", "codex_cli_rs", "codex_vscode", "Codex Desktop"},
    "source": {"cli", "exec", "vscode", "mcp"},
    "content_item_kinds": {"model.base_instructions", "agents_md.instructions", "user.text"},
}
_COUNTS = frozenset(
    """input_tokens cached_input_tokens cache_write_input_tokens output_tokens total_tokens
    reasoning_output_tokens model_context_window fallback_token_limit_override num_turns ordinal
    exit_code""".split()
)
_SHAPES = {
    "timestamp": anonymizing.TIMESTAMP,
    "cli_version": r"\d\.\d{1,3}\.\d{1,3}(?:-alpha\.\d{1,3})?",
}
_KEYS = _IDS.union(
    _WORDS,
    _COUNTS,
    _SHAPES,
    """payload metadata model name info usage last_token_usage total_token_usage git subagent
    thread_spawn last_usage_includes_reasoning base_instructions history_base text content summary
    encrypted_content arguments input output action tools description message replacement_history
    thread_settings item error internal_chat_message_metadata_passthrough""".split(),
)
_SUFFIX = "(?:-(?:codex|max|mini|nano|pro|spark|sol|terra|luna|astra))*"
_PUBLIC_MODEL = rf"(?:gpt-\d(?:\.\d)?|o\d|codex){_SUFFIX}"
_TIMED_ID = r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"
_TOOLS = {*tools.ACTIONS, "exec", "write_stdin", "wait_agent", "request_user_input"}


class Anonymizer(anonymizing.Anonymizer):
    vocabulary = anonymizing.Vocabulary(
        keys=_KEYS,
        ids=_IDS,
        words=_WORDS,
        shapes=_SHAPES,
        counts=_COUNTS,
        models=("model",),
        tool_names=("name",),
        free_form=("arguments", "input"),
        tags=content.INJECTED_STARTS,
    )

    def alias(self, text: str) -> str:
        """An id keeps its time, since ids in order tell a fork's own turns from copied ones."""
        alias = super().alias(text)
        return text[:15] + alias[:21] if re.fullmatch(_TIMED_ID, text) else alias

    def model(self, model: str) -> str:
        return model if re.fullmatch(_PUBLIC_MODEL, model, re.ASCII) else self.alias(model)

    def tool(self, name: str) -> str:
        return name if name in _TOOLS else self.alias(name)[-8:]
