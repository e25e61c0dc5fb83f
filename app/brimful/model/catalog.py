"""The bundled model table, and the many spellings of a model's id."""

import re
from functools import cache, lru_cache

import msgspec

from brimful.paths import resource

_FAMILY = "(opus|sonnet|haiku|fable|mythos)"
_VERSION = r"([0-9](?:[-.][0-9]{1,2})?|preview)"
_NAME = rf"(?:.*[^a-z0-9])?claude-(?:{_FAMILY}-{_VERSION}|{_VERSION}-{_FAMILY})"
_DATE = r"(?:[-@][0-9]{8}|-[0-9]{4}-[0-9]{2}-[0-9]{2}|-latest)?"
# These endings leave the model and its price as they are.
_SAME = (
    rf"{_NAME}{_DATE}(?:-v[0-9](?::[0-9])?)?(?:@[0-9]{{8}})?"
    r"(?:[-:@](?:thinking|latest|default|beta|cloud|low|medium|high|xhigh|max))*"
)
# Any other ending, such as ":free" or "-fast", may change the price but leaves the window. A
# further number is no ending: it makes a longer version, which is another model.
_VARIANT = rf"{_NAME}{_DATE}(?:(?![-.][0-9]+(?![0-9km]))[^a-z0-9].*)?"
_OPENAI = ("gpt-", "codex-", "o3", "o4-")
_DROPS_REASONING = r"gpt-5(?!\.[6-9])|o[34]|codex-mini"  # up to 5.5


class Model(msgspec.Struct, frozen=True):
    window: int
    reactive: bool = False  # current clients compact only once the API refuses a request
    old_tokenizer: bool = False
    openai_tokenizer: bool = False
    drops_thinking: bool = False  # at the next prompt


@cache
def _table() -> dict[str, Model]:
    return msgspec.json.decode(resource("models.json").read_bytes(), type=dict[str, Model])


def has_1m_suffix(model: str) -> bool:
    return model[-4:].lower() == "[1m]"


@lru_cache(maxsize=256)
def _key(model: str, pattern: str) -> str:
    name = model[:200].lower().removesuffix("[1m]")
    if (key := name.removeprefix("claude-")) in _table() or not name:
        return key  # the usual case, which need not wait for a pattern to compile
    spelt = name.replace(" ", "-").replace("_", "-")  # as people and some gateways write it
    if match := re.fullmatch(pattern, spelt) or re.fullmatch(pattern, "claude-" + spelt):
        number = (match[2] or match[3]).replace(".", "-").removesuffix("-0")
        return f"{match[1] or match[4]}-{number}"
    return name


def model_key(model: str) -> str:
    """ "opus-5-6" for every spelling of that model. Any other id is its own key."""
    return _key(model, _SAME)


def base_model(model: str | None) -> str:
    """The key of the model behind an id, whatever a gateway has added. Not for prices."""
    return _key(model or "", _VARIANT)


def find_model(model: str | None) -> Model | None:
    return _table().get(base_model(model))


@lru_cache(maxsize=256)
def sizing_of(model: str | None) -> Model | None:
    """How a model's content is sized. OpenAI's have no window here: their client states it."""
    name = (model or "").lower().rpartition("/")[2]
    if not name.startswith(_OPENAI):
        return find_model(model)
    drops = bool(re.match(_DROPS_REASONING, name))
    return Model(window=0, openai_tokenizer=True, drops_thinking=drops)


def cache_is_timed(model: str | None) -> bool:
    """Whether a cache write lasts a known time. OpenAI does not record how long it keeps one."""
    found = sizing_of(model)
    return not (found and found.openai_tokenizer)


def names_model(name: str, model: str) -> bool:
    """Whether an id, or an alias such as "sonnet", stands for `model`."""
    base = base_model(model)
    return model_key(name) in (model_key(model), base, base.partition("-")[0])


def display_name(model: str | None) -> str:
    """ "Opus 5.6", or the id itself where it is no Claude model."""
    if not model:
        return "unknown model"
    if match := re.fullmatch(rf"{_FAMILY}-([0-9-]+|preview)", model_key(model)):
        return f"{match[1].title()} {match[2].replace('-', '.')}"
    return model
