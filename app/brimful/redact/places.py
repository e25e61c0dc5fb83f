"""Secrets known by where they stand: in a URL, a key block, a command or a call that logs in."""

from collections.abc import Iterator

from brimful.redact import hints
from brimful.redact.values import compiled, is_stand_in

_VALUE = r"""(?:\\?"([^"\n]+?)(?:\\?"|$)|'([^'\n]+)|([^\s"'-][^\s"']*))"""
_STRING = r"""\\?["']([^"'\n\\]+)"""
# "log in as ann / hunter2"
_PAIR = (
    r"(?i:log ?in|sign in)\b[^\n/]{1,40}? [\w.@-]{1,40}+ / "
    r"(?=[^\s/]{0,40}[\d!])([^\s/.]{6,}+)(?![/.]\w)"
)
_USER = r"""\\?["']?[\w@.+-]{1,80}\\?["']?"""
_ARGUMENTS = r"\b(?:[^\n|;&]|(?<=\\)\n){0,200}?\s"
# The flag that takes a password, for each command.
_FLAGS = {
    "mysql mariadb": r"-p",
    "sshpass mongo login mosquitto_": r"-p ?",
    "sqlcmd bcp mosquitto_ zip": r"-P ?",
    "redis-cli": r"-a ",
    "ldapsearch ldapadd ldapmodify": r"-w ",
    "ssh-keygen": r"-[NP] ",
    "add-generic-password add-internet-password": r"-w ",
    "7z unrar": r"-p",
    "openssl": r"(?:-[kK] |pass:)",
    "SecureString": r"(?:-String )?(?=[^\n]{1,200} -AsPlainText)",
    "curl": r"""(?:-[a-zA-Z]{0,5}[uU] ?|--(?:proxy-)?user[ =])\\?["']?[^\s:]{0,100}+:""",
    "http https": r"""(?:-a|--auth)[ =]["']?[^\s:]{1,100}+:""",
    "smbclient": r"""-U ?["']?[^\s%]{1,100}+%""",
}
# In any command, a -p straight after the user's name gives the password, unless it gives a port.
_AFTER_USER = rf" -u \S{{1,80}}+ -p (?![\d:.]+(?!\w))(?=\S{{0,80}}[\d!]){_VALUE}"
# For each hint, the patterns to try around it. The secret is the last group that matched.
_AROUND = {
    "@": (
        r"://[^\s/:]{0,100}+:(?![0-9]{1,5}[/\"'])([^\s@]{1,300}+(?:@[^\s/@\"',]{0,100}+){0,9})(?=@)",
        r"://(?=[A-Za-z_-]{0,80}+\d)([\w-]{20,200}+)@",
        r":([^\s:@]{1,100}+)@(?:tcp|unix)\(",
        r"(?:thin:|sqlplus )\w{1,40}+/([^\s@]{1,100}+)@",
    ),
    "hook": (
        r"(?:hooks\.slack\.com/\w{1,12}|/api/webhooks/\d{1,24}|webhook\.office\.com/webhookb2"
        r"|hooks\.zapier\.com/hooks/catch)/([\w/@-]{10,})",
    ),
    "passw": (
        rf"echo (?:-n )?{_VALUE}\\?[\"']? ?\|[^\n|]{{0,120}}--password-stdin",
        r"""echo (?:-n )?["']?[\w.-]{1,40}+:([^\s"']{1,100}+)["']? ?\| ?(?:sudo )?chpasswd""",
        rf"htpasswd -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}} (?:\S{{1,100}} )?\w{{1,40}} {_VALUE}",
    ),
    "login": (rf"login\({_USER}, ?{_STRING}", _PAIR),
    "option key": (rf"option key {_VALUE}",),  # OpenWrt
    "wifi.begin": (rf"\.begin\([^,\n]{{1,80}}, ?{_STRING}",),
    " /p:": (rf" /u:\S{{1,80}}+ /p:{_VALUE}",),
    "userpwd": (r"""USERPWD\W{1,6}[^\s:"']{1,100}+:([^\s"']+)""",),
    "sudo -s": (rf"echo (?:-n )?{_VALUE}\\?[\"']? ?\| ?sudo -S",),
    "log in": (_PAIR,),
    "sign in": (_PAIR,),
    "net user": (r"""net user \S{1,40}+ "?([^\s"/*][^\s"]*)""",),
    "community": (r"""(?:snmp-server |\br[ow])community "?([^\s"]+)""",),
    "auth": (
        rf"[Aa]uth(?: ?[=:] ?[(\[]|\(){_USER}, ?{_STRING}",
        r"(?m)(?:^|> )AUTH (?:[a-z]\w{0,40} )?(?![A-Z-]+$)(\S{4,200})$",  # Redis
    ),
    "credential": (rf"Credentials?\({_USER}, ?{_STRING}",),
    "connect": (rf"(?:_connect|getConnection|mysqli|PDO)\([^,\n]{{1,200}}, ?{_USER}, ?{_STRING}",),
    "jwt.": (rf"jwt\.(?:sign|verify|encode|decode)\((?:\w+|\{{[^}}\n]{{0,200}}\}}), ?{_STRING}",),
    "add_user": (rf"ctl add_user \S{{1,80}} {_VALUE}",),
    ":5432:": (r":5432:[\w*-]{1,80}:[\w*-]{1,80}:([^\s\\]+)",),  # a line of .pgpass
    ":aa": (r"\d{8}:(AA[\w-]{30,})",),  # a Telegram bot
    "q~": (r"([\w~.]{3}\dQ~[\w~.-]{31,})",),  # an Azure client secret
}
_REACH = 400
_KEY_BLOCK = r"(?s)-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)"


def find(text: str, lowered: str, found: list[str]) -> Iterator[tuple[int, int]]:
    for hint in found:
        if hint == "private key":
            yield from (block.span() for block in compiled(_KEY_BLOCK).finditer(text))
        elif hint == " -":
            yield from _in_commands(text)
        else:
            for start, end in _stretches(lowered, hint):
                for pattern in _AROUND[hint]:
                    yield from _secrets(pattern, text, start, end)


def _in_commands(text: str) -> Iterator[tuple[int, int]]:
    if " -u " in text:
        yield from _secrets(_AFTER_USER, text, 0, len(text))
    for commands, flag in _FLAGS.items():
        for command in filter(text.__contains__, commands.split()):
            yield from _secrets(
                rf"{command}\w{{0,10}}(?= ){_ARGUMENTS}{flag}{_VALUE}", text, 0, len(text)
            )


def _stretches(lowered: str, hint: str) -> list[list[int]]:
    """The parts of a text within reach of a hint. Parts that touch are joined."""
    stretches: list[list[int]] = []
    for at in hints.positions(lowered, hint):
        if stretches and at - _REACH <= stretches[-1][1]:
            stretches[-1][1] = at + _REACH
        else:
            stretches.append([max(0, at - _REACH), at + _REACH])
    return stretches


def _secrets(pattern: str, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for match in compiled(pattern).finditer(text, start, end):
        if not is_stand_in(match[match.lastindex or 0][:_REACH]):
            yield match.span(match.lastindex or 0)
