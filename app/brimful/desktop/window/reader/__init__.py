"""The conversation reader.

`rows` says which rows there are, `entries` what each says, `sheet` and `typeset` how it is drawn,
and `view` scrolls through them. Only the rows near the screen are ever read or laid out.
"""
