"""The worker behind the tray, which follows live sessions and raises alerts.

`loop` puts the parts together. `discovery` finds changed files, `live` and `session` follow the
live sessions, `needs` says which of them need the user, `usage` follows spend and plans,
`outbox` delivers the alerts, `backlog` reads history, and `scheduler` decides what runs when.
"""
