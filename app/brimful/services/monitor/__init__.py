"""The worker behind the tray, which follows live sessions and raises alerts.

`loop` puts the parts together. `discovery` finds changed files, `live` and `session` follow the
live sessions, `outbox` delivers their alerts, `backlog` reads history, and `scheduler` decides what
runs when.
"""
