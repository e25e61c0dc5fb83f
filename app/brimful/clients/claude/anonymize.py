"""What an export may keep of Claude Code's records."""

import re

from brimful.clients import anonymizing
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
    "timestamp": anonymizing.TIMESTAMP,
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


class Anonymizer(anonymizing.Anonymizer):
    vocabulary = anonymizing.Vocabulary(
        keys=_KEYS,
        ids=_IDS,
        words=_WORDS,
        shapes=_SHAPES,
        counts=_COUNTS,
        models=_MODELS,
        tool_names=("name", "tool_name"),
        free_form=_FREE_FORM,
        tags=content.INJECTED_STARTS,
    )

    def model(self, model: str) -> str:
        """A gateway's id becomes that of the model behind it, where that is known."""
        name, suffix = (model[:-4], "[1m]") if has_1m_suffix(model) else (model, "")
        if not re.fullmatch(_PUBLIC_MODEL, name, re.ASCII):
            name = f"claude-{model_key(name)}" if find_model(name) else self.alias(name)
        return name + suffix

    def tool(self, name: str) -> str:
        if server := tools.mcp_server(name):
            return f"mcp__{self.alias(server)[:6]}__{self.alias(name)[:6]}"
        return name if name in _TOOLS else self.alias(name)[:8]
