import random
import string
import subprocess
import sys
import time

import pytest

from brimful.redact import HEAD, MARK, plain, preview, redact
from tests.more_secret_forms import MORE_FORMS
from tests.secret_forms import FORMS, LATER_FORMS, TEMPLATES, leaks
from tests.secrets import SECRETS

ORDINARY = """
Add basic TypeScript/JavaScript support to the lexer
cargo test token::tests::parses_expiry
error: use crate::token::TokenKind; is unresolved
Fix the password reset flow in auth/views.py
Hash the password with argon2id or sha256
the password is incorrect
The token expired at 2031-02-03T10:00:00Z
feature/PROJ-1234-refresh-token-rotation
fix/password-reset-2fa
/home/dev/secret-santa-2031/api-keys
us.anthropic.claude-opus-4-5-20251101-v1:0
mcp__vault__read_secret
--- PASS: TestColor256Fallback (0.00s)
PWD=/home/dev/project
password: str
Client(address, authkey=authkey)
def read(self, name, pwd=None):
if password is None:
password: the name of a user
token = token[:-1]
password: string;
password: z.string().min(8),
def login(user: str, password: str) -> Token:
self.password = password
connect(user=user, password=db_password)
password = input("Password: ")
print("token: " + token)
api_key = os.environ["API_KEY"]
const apiKey = process.env.API_KEY;
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
export API_KEY=$OTHER_KEY
API_KEY=<your key>
PASSWORD_FILE=/run/secrets/db
MAX_TOKENS=4096
CLAUDE_CODE_MAX_OUTPUT_TOKENS=32000
PASSWORD_MIN_LENGTH = 12
id-token: write
credentials: "include"
fields = ["username", "password", "email"]
<input type="password" name="password" placeholder="Your password">
<label for="password">Password</label>
"password": "Enter your password"
token = "identifier"
key: "ArrowDown"
privateKey ed25519.PrivateKey
Authorization: Bearer $TOKEN
password: user.password
password = settings.db
DB_PASSWORD=$password
connect(password: account.phrase, port: 1)
SORT_KEY = "name"
EOS_TOKEN = "end"
password: ""
Add password visibility
fix password autofill
Implement secret rotation
password reset
Sign in with password manager
Fix login in auth/oauth2-client
the password for this account is wrong
docker run -u 1000 -p 8080:80 shop
set API_KEY first
the node identified by selector
git@example.com:team/repo.git
mkdir -p build && mysql -u root -p shop
docker run -p 5432:5432 postgres
Rotate the API key (see commit 3fa9c1e7b2d4)
Count tokens for session 7c1e9b52-3fa4-4d86-b0e7-52a9c3f81d64
"""


@pytest.mark.parametrize(("text", "secret"), FORMS + LATER_FORMS + MORE_FORMS)
def test_a_named_secret_is_hidden_in_any_syntax(text, secret):
    for wrapped in text, f"first\n{text}\nlast", f"{text}\n".replace("\n", "\r\n"):
        hidden = redact(wrapped)
        assert not leaks(secret, hidden)
        assert redact(hidden) == hidden
    assert redact(f"first\n{text}\n\nlast").endswith("\nlast")


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("password: john.doe", "password: #"),
        ("api_secret=blue.sky.river x=1", "api_secret=# x=1"),
        ("DB_PASSWORD=$ecretPass", "DB_PASSWORD=#"),
        ("password = '$unshine'", "password = '#'"),
        ("password: @dmin", "password: #"),
        ("STRIPE_KEY: plainword", "STRIPE_KEY: #"),
        ('OPENAI_KEY = "abc-def-ghi"', 'OPENAI_KEY = "#"'),
        ('"ACME_TOKEN": "plainword",', '"ACME_TOKEN": "#",'),
        ("slackToken = 'plainword'", "slackToken = '#'"),
        ("token: plainword", "token: #"),
        ('password: "x9"', 'password: "#"'),
        ("password=123", "password=#"),
        ("password: monkey", "password: #"),
        ("password: supersecret", "password: #"),
        ("password: correct horse battery staple\nport: 1", "password: #\nport: 1"),
        ("the password is sunshine and the user is bob", "the password is # and the user is bob"),
        ('SHOP_KEY = "Tr0ub4dor!x"', 'SHOP_KEY = "#"'),
        ('"tokens": ["Vb3nQ8sLw1Zr6TkX", "Zq8vN3xLp0Rt7Kaa"]', '"tokens": ["#", "#"]'),
    ],
)
def test_plain_words_and_lists_are_hidden_too(text, hidden):
    assert redact(text) == hidden.replace("#", MARK)


def test_nearly_any_random_key_is_hidden():
    draw = random.Random(0).choices
    cases = [
        (template, "".join(draw(string.ascii_letters + string.digits, k=length)))
        for template in TEMPLATES
        if template.count("«") == 1 and "«key»" in template
        for length in (20, 32, 40) * 10
    ]
    missed = [key for template, key in cases if key in redact(template.replace("«key»", key))]
    assert len(missed) < len(cases) / 200


@pytest.mark.parametrize(("text", "secret"), [form for form in FORMS if form[1] != form[1].lower()])
def test_a_cut_does_not_show_a_secret_whose_name_it_takes_away(text, secret):
    for kept in range(1, len(text), 2):
        assert not leaks(secret, preview("a" + " " * (HEAD - 2 - kept) + text + " more" * 9))


def test_a_cut_in_text_without_spaces_shows_no_part_of_a_secret():
    start = '{"jwt":"eyJ' + "a1" * 210 + '","db":"postgres://app:'
    for extra in range(20):
        assert "Vb3nQ" not in preview("," * extra + start + "Vb3nQ8sLw1Zr6TkXy4Hd9Jm2" * 2 + "@db")


def test_only_the_secret_goes():
    assert (
        redact("why is password=Gx7rT2mq&next=1 wrong?") == f"why is password={MARK}&next=1 wrong?"
    )
    assert redact("İİ <password>Gx7rT2mq</password>") == f"İİ <password>{MARK}</password>"


def test_ordinary_short_text_loads_no_rules():
    code = (
        "import sys; from brimful.redact import shown; "
        "shown('claude-opus-4-6'); shown('/home/dev/api-keys'); shown('Fix the token'); "
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "brimful.redact" in loaded
    assert "brimful.redact.values" not in loaded


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_a_secret_is_hidden_wherever_it_stands(text, secret):
    for wrapped in text, f"run({text})", f"first\n{text}\nlast", f'{{"out": "a\\n{text}"}}':
        assert secret not in redact(wrapped)
    assert redact(f"before {text}").startswith("before ")


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_no_cut_of_a_preview_shows_part_of_a_secret(text, secret):
    for padding in range(0, HEAD + 10, 3):
        for filler in (
            "x ",
            "  ",
            "\n",
        ):  # spaces collapse, which brings the end of the head into view
            line = (filler * HEAD)[:padding] + filler[-1] + text + " and more" * 60
            assert secret[-16:-8] not in preview(line, 1000)
            assert secret[-8:] not in preview(line, 1000)


@pytest.mark.parametrize(
    "text",
    [
        "input_tokens: 154883",
        "token = next(tokens)",
        "if password == other:",
        "/work/sk-learn-experiments",
        "task-management-system-for-everyone",
        "https://example.com:8080/a@b",
        "Basic authentication-is-described here",
        "/home/dev/.ssh/config",
        *ORDINARY.strip().splitlines(),
    ],
)
def test_look_alikes_are_kept(text):
    assert redact(text) == text


def test_an_escape_cannot_hide_a_secret():
    assert redact("ghp_\x1b[31m" + "a1" * 18) == MARK


def test_terminal_escapes_and_controls_go():
    assert plain("a\x1b[2Jb\x1b]0;title\x07c\x00\r\u202ed\n\te") == "abcd\n\te"


@pytest.mark.parametrize(
    "unit",
    [
        *("a", "-----BEGIN ", "://a:", "eyJ", "SECRET_", "token=", 'token="', "sk-", "\x1b]"),
        *("Bearer ", "password ", "://a:@", "mysql -", "curl -u ", "key: \n", "echo passw "),
    ],
)
def test_redaction_does_not_blow_up_on_repeats(unit):
    """Quadratic work on this much text would take minutes: the bound is no benchmark."""
    start = time.process_time()
    redact(unit * (200_000 // len(unit)))
    assert time.process_time() - start < 10
