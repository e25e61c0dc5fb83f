"""The bundled model table, and the many spellings of a model's id."""

import re
from functools import cache, lru_cache

import msgspec

from brimful.paths import resource

_FAMILY = "(opus|sonnet|haiku|fable|mythos)"
_VERSION = r"([0-9](?:[-.][0-9]{1,2})?|preview)"
# Only a date or a provider's revision may follow: a longer version is another model.
_ID = (
    rf"(?:.*[./])?claude-(?:{_FAMILY}-{_VERSION}|{_VERSION}-{_FAMILY})"
    r"(?:[-@][0-9]{8}|-latest)?(?:-v[0-9](?::[0-9])?)?(?:@[0-9]{8})?"
)


class Model(msgspec.Struct, frozen=True):
    window: int
    reactive: bool = False  # current clients compact only once the API refuses a request
    old_tokenizer: bool = False
    drops_thinking: bool = False  # at the next prompt


@cache
def _table() -> dict[str, Model]:
    return msgspec.json.decode(resource("models.json").read_bytes(), type=dict[str, Model])


def has_1m_suffix(model: str) -> bool:
    return model[-4:].lower() == "[1m]"


@lru_cache(maxsize=256)
def model_key(model: str) -> str:
    """ "opus-5-6" for every spelling of that model. Any other id is its own key."""
    name = model[:200].lower().removesuffix("[1m]")
    spelt = "claude-" + name.removeprefix("claude ").replace(" ", "-")  # as people write it
    if match := re.fullmatch(_ID, name) or re.fullmatch(_ID, spelt):
        number = (match[2] or match[3]).replace(".", "-").removesuffix("-0")
        return f"{match[1] or match[4]}-{number}"
    return name


def find_model(model: str | None) -> Model | None:
    return _table().get(model_key(model or ""))


def names_model(name: str, model: str) -> bool:
    """Whether an id, or an alias such as "sonnet", stands for `model`."""
    return model_key(name) in (model_key(model), model_key(model).partition("-")[0])


def display_name(model: str | None) -> str:
    """ "Opus 5.6", or the id itself where it is no Claude model."""
    if not model:
        return "unknown model"
    if match := re.fullmatch(rf"{_FAMILY}-([0-9-]+|preview)", model_key(model)):
        return f"{match[1].title()} {match[2].replace('-', '.')}"
    return model
