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
)
NAMES = (
    *"pass pw psk pin secret token key cred auth bearer mnemonic salt sig sess cookie".split(),
    *"appid login identified".split(),
    *FOREIGN_PASSWORDS,
)
PLACES = ("@", " -", "private key", "hook", "passw", "login", "auth", "credential", ":aa", "q~")


def positions(text: str, hint: str) -> Iterator[int]:
    at = text.find(hint)
    while at >= 0:
        yield at
        at = text.find(hint, at + len(hint))
