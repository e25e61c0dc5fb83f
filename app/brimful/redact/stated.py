"""Judges a plain word that follows a telling name with no sign between them.

In `rootpw wolfsbane` the word is a secret, and in `the password field` it is not. Only the words
around it can tell.
"""

from brimful.redact.values import compiled

IS = "is|was|ist|lautet|es|est|è|é|är|er|jest"
PROSE = (
    r"[a-z]*(?:ed|ing|ble|ly|ive|less)|wrong|(?:in)?(?:correct|valid|secure)|weak|strong|set|not|long"
    r"|short|blank|fine|ok|safe|right|present|sent|shown|there|flag|option|and|or|for|the|with|is"
)
# What people say after "password" or "API_KEY" when they speak of the thing itself.
_TOPIC = (
    r"(?i)[a-z]*(?:tion|sion|ment|ity|ance|ence)s?|(?:reset|field|input|prompt|hash|manager|change"
    r"|check|form|file|error|variable|var|env|rule|test|store|flow|page|screen|dialog|header|type"
    r"|param|parameter|argument|name|length|match|mismatch|issue|bug|leak|handler|helper|update"
    r"|scanner|value|default|auth|login|entry|box|config|format|support|refresh|lookup|example)s?"
    r"|policy|strength|recovery|storage|expiry|history|logic|usage|setup|access|unset|found|failure"
    r"|here|first|again|instead|below|above|later|too|only|now|once|twice|from|that|this|when|then"
    r"|what|same|different|gone|bad|good|stale|old|new|secret|public|private|mandatory|visible"
)
_AFTER_USER = r"\b(?:login|user(?:name)?):? \S+\s+(?:and |with )?$"
_SQL_USER = r"(?i)\b(?:create|alter) user |\bgrant "
_USING = r"(?i)\b(?:use|using|with|enter|try|type) (?:the )?$"
_IN_A_SENTENCE = (
    r"^\W*[A-Z][a-z]|^\s*(?:#|//|\*)|(?i:\b(?:the|an?|my|your|its|no|of|for|to|and|or"
    r"|add|fix|feat|remove|update|implement|improve|test|debug)\b)"
)
_CLAUSE_ENDS = r"""$|[.,;")]| (?:and|for|but|now|btw|if|so|on) | [-–—(]"""


def is_everyday(word: str) -> bool:
    return bool(compiled(PROSE).fullmatch(word) or compiled(_TOPIC).fullmatch(word))


def follows_user(before: str) -> bool:
    return bool(compiled(_AFTER_USER).search(before))


def is_setting(name: str, link: str, before: str, after: str) -> bool:
    """Whether the word ends a command or a line of configuration: `setenv API_KEY word`."""
    if after.strip(" ;") or link.strip(" \t0123456789"):
        return False
    if " " in name or name.istitle():  # a heading or a label
        return False
    return not compiled(_IN_A_SENTENCE).search(before)


def is_told(link: str, before: str, after: str) -> bool:
    """Whether a sentence gives the word as a password. `before` can span lines."""
    line = before.rpartition("\n")[2]
    ends = bool(compiled(_CLAUSE_ENDS).match(after)) or "machine " in line
    if compiled(_USING).search(line):
        return ends or after.startswith((" to ", " when "))
    if link.rstrip().endswith(":"):
        return after.strip() in ("", ".")
    introduced = compiled(rf" (?:{IS}|to|be|now|still|just) $").search(link)
    return ends and bool(introduced or follows_user(before) or compiled(_SQL_USER).search(line))
