"""The lower-case words without which a rule cannot apply. They spare most text every pattern."""

from collections.abc import Iterator

FOREIGN_PASSWORDS = (
    "kennwort",
    "contraseña",
    "senha",
    "wachtwoord",
    "пароль",
    "密码",
    "パスワード",
    "密碼",
    "비밀번호",
    "hasło",
    "lösenord",
    "şifre",
    "salasana",
)
_PASSWORDS = ("pass", "pw", "psk", "mnemonic", "phrase", "identified", *FOREIGN_PASSWORDS)
_NAMES = (
    *_PASSWORDS,
    *"secret token key cred auth bearer salt sig= signature cookie sessid sessionid".split(),
    *"appid login _pat pin_ pin: pin= pincode".split(),
)
_ASCII_NAMES = tuple(filter(str.isascii, _NAMES))
_JOINERS = frozenset(" \t\n=:：,(>%@~")
PLACES = (
    "@",
    " -",
    "private key",
    "hook",
    "passw",
    "login",
    "log in",
    "sign in",
    "net user",
    "community",
    "option key",
    "wifi.begin",
    " /p:",
    "userpwd",
    "sudo -s",
    "auth",
    "credential",
    ":aa",
    "q~",
    "connect",
    "jwt.",
    "add_user",
    ":5432:",
)


def is_one_name(text: str) -> bool:
    """Whether it is a path, a branch or an id, in which nothing can join a name to a value."""
    return _JOINERS.isdisjoint(text[2:]) and "hooks." not in text  # after a Windows drive


def names(text: str, lowered: str) -> list[str]:
    """The hints of telling names. Among plain words, only a password or a secret can be hiding."""
    found = [hint for hint in (_ASCII_NAMES if text.isascii() else _NAMES) if hint in lowered]
    if found and all(map(_is_plain_word, text.split(None, 40))):
        return [hint for hint in found if hint in _PASSWORDS or hint == "secret"]
    return found


def _is_plain_word(word: str) -> bool:
    word = word.rstrip(".,?")
    return len(word) < 14 and word.isalpha() and (word.islower() or word.istitle() or len(word) < 5)


def positions(text: str, hint: str) -> Iterator[int]:
    at = text.find(hint)
    while at >= 0:
        yield at
        at = text.find(hint, at + len(hint))
