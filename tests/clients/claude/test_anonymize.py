import json

import pytest

from brimful.clients.claude.anonymize import Anonymizer


def anonymized(record):
    return Anonymizer().value(record)


@pytest.mark.parametrize(
    "key",
    "type subtype tag role stop_reason trigger speed inference_geo commandMode model "
    "requestedModel modelId name tool_name version timestamp hookName sessionId other".split(),
)
@pytest.mark.parametrize("chosen", ["zebra", "zebra-merger", "claude-zebra", "mcp__zebra__zebra"])
def test_no_word_that_the_user_chose_is_kept(key, chosen):
    fields = {key: chosen, chosen: 1}
    record = {**fields, "message": {**fields, "usage": fields, "content": [fields]}}
    assert "zebra" not in json.dumps(anonymized(record))


@pytest.mark.parametrize(
    "record",
    [
        {"version": "10.41.7.9"},
        {"timestamp": "+4171234567"},
        {"message": {"model": "claude-opus-4-6-41712345"}},
        {"message": {"usage": {"id": 4171, "account": 4171}}},
        {"toolUseResult": {"usage": {"input_tokens": 4171}, "version": "4.1.7"}},
    ],
)
def test_no_number_that_the_user_chose_is_kept(record):
    kept = json.dumps(anonymized(record))
    assert not any(part in kept for part in ("41.7", "4171234", ": 4171", "4.1.7"))


@pytest.mark.parametrize(
    ("model", "kept"),
    [
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5-20250929"),
        ("us.anthropic.claude-opus-4-6-v1:0", "us.anthropic.claude-opus-4-6-v1:0"),
        ("claude-opus-9[1m]", "claude-opus-9[1m]"),
        ("zebra/claude-opus-4-6[1m]", "claude-opus-4-6[1m]"),
        ("zebra.claude-opus-4-6", "claude-opus-4-6"),
        ("<synthetic>", "<synthetic>"),
    ],
)
def test_the_public_part_of_a_model_id_is_kept(model, kept):
    assert anonymized({"message": {"model": model}}) == {"message": {"model": kept}}


def test_the_clients_own_words_and_counts_are_kept():
    record = {
        "type": "system",
        "subtype": "compact_boundary",
        "tag": "auto_compact_window",
        "version": "2.1.358",
        "timestamp": "2026-03-04T05:06:07.890Z",
        "isMeta": True,
        "compactMetadata": {"trigger": "auto", "preTokens": 167_000},
    }
    assert anonymized(record) == record
