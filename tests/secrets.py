"""Made-up secrets of every kind: a text, and the part of it that must never be seen."""

_BODY = "Qz7Lw2Xk9Rv4Tb8Nm3Hc6Jd5Fs1Gp0Ya7Ue2"
_PREFIXES = (
    "sk-ant-api03-", "sk-proj-", "sk_live_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-",
    "AIza", "ya29.", "npm_", "hf_", "Authorization: Bearer ", "hooks.slack.com/services/",
    "AWS_SECRET_ACCESS_KEY=", "export DB_PASSWORD=", "STRIPE_SECRET = ", "MY_KEY: ", "--token ",
    "AccountKey=", "password: ", "AWS_SECRET_ACCESS_KEY      = ", "DB_PASSWORD2\t=\t",
    "API_SECRET := ", "secret_key_base: ", "curl -u admin:", "authorization: bearer ",
    "Authorization: token ",
)  # fmt: skip
SECRETS = [
    *((prefix + _BODY, _BODY) for prefix in _PREFIXES),
    ("AKIA" + "Q7LW2XK9RV4TB8NM", "Q7LW2XK9RV4TB8NM"),
    (f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{_BODY}", _BODY),
    (f"postgres://admin:{_BODY}@db.example.com/shop", _BODY),
    (f"postgres://admin:p@{_BODY}@db.example.com/shop", _BODY),
    (f'"client_secret": "{_BODY}"', _BODY),
    (f"'password' => '{_BODY}'", _BODY),
    (f'API_SECRET: str = "{_BODY}"', _BODY),
    (f"postgres://app:hun/{_BODY}@db", _BODY),
    (f"A_SECRET=x;B_SECRET = {_BODY}", _BODY),
    (f"A_SECRET=x,'&{_BODY}", _BODY),
    (f"APP_SECRET='two {_BODY} words'", _BODY),
    (f"-----BEGIN RSA PRIVATE KEY-----\n{_BODY}\n-----END RSA PRIVATE KEY-----", _BODY),
]
ALL = "\n".join(text for text, _ in SECRETS)
TRACES = ("Qz7Lw2Xk", "p0Ya7Ue2", "Q7LW2XK9")
