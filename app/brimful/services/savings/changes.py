"""Applies and undoes savings. Plan the change, show it, and only then carry it out."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import replace

from brimful import clients
from brimful.clients import rewrite
from brimful.clients.rewrite import Rewrite
from brimful.errors import BrimfulError
from brimful.model.levers import Syntax
from brimful.model.saving import Saving, SavingState, SettingEdit
from brimful.redact import preview, redact
from brimful.services.savings import edits, git
from brimful.services.savings.material import levers_of
from brimful.store import applied
from brimful.store.applied import Applied, Made

_LISTED = 6  # edits of one file that are spelt out


class Change(Struct, frozen=True, kw_only=True):
    summary: tuple[str, ...]  # what will change, in which file, and when, in plain words
    notes: tuple[str, ...] = ()
    rewrites: tuple[Rewrite, ...]
    record: Applied
    undoes: bool

    @property
    def diff(self) -> str:
        return "\n".join(filter(None, (each.diff for each in self.rewrites)))


@contextmanager
def _understanding(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise BrimfulError(f"{path} has been left alone: {redact(str(error))}") from None


def _text(syntax: Syntax, path: Path, data: bytes | None) -> str:
    text = rewrite.decode(path, data)
    return text if text.strip() else syntax.EMPTY


def _json(value: object) -> str:
    return preview(msgspec.json.encode(value).decode(), 120)


def _lines(path: Path, sentences: Sequence[str]) -> list[str]:
    more = [f"and {len(sentences) - _LISTED} more like these"] if sentences[_LISTED:] else []
    return [f"In {path}:", *(f"• {each}" for each in (*sentences[:_LISTED], *more))]


def _key(made: Made) -> str:
    return preview(".".join(made.edit.keys), 200)


def _sentence(made: Made, undoing: bool) -> str:
    key, value = _key(made), _json(made.edit.value)
    if made.edit.adds:
        return f"take {value} out of {key}" if undoing else f"add {value} to {key}"
    if made.previous is UNSET:
        return f"remove {key}" if undoing else f"set {key} to {value}"
    old = _json(made.previous)
    return f"set {key} back to {old}" if undoing else f"change {key} from {old} to {value}"


def _sharing(made: Made, earlier: Sequence[Made]) -> Made:
    """A list or a file that an earlier edit created is Brimful's too, whichever is undone last."""
    own = [
        other.existing
        for other in earlier
        if other.edit.path == made.edit.path
        and edits.shared_keys(made.edit, other.edit) > other.existing
    ]
    return replace(made, existing=min([made.existing, *own]))


def in_force(record: Applied) -> bool:
    """False once the user has taken the change back by hand."""
    syntax = levers_of(record.client).syntax

    def holds(edit: SettingEdit) -> bool:
        try:
            path = Path(edit.path)
            return edits.holds(syntax, _text(syntax, path, rewrite.read(path)), edit)
        except (BrimfulError, ValueError, RecursionError):
            return True  # a file that cannot be read just now may still hold it

    return any(holds(made.edit) for made in record.made)


def plan_apply(saving: Saving) -> Change:
    if saving.state is not SavingState.PROPOSED:
        raise BrimfulError(f"{saving.id} has been applied already")
    if not saving.switch.edits:
        raise BrimfulError(f"Brimful cannot make this change for you. {saving.switch.how}")
    root = Path(saving.check.root)
    if not root.is_dir():
        raise BrimfulError(f"{root} has gone, so there are no settings to change")
    client = clients.of_root(root).name
    syntax, summary, rewrites = (
        levers_of(client).syntax,
        [f"{saving.title}.", saving.switch.how],
        [],
    )
    earlier, made = [each for record in applied.load() for each in record.made], list[Made]()
    for name in dict.fromkeys(edit.path for edit in saving.switch.edits):
        path, own = Path(name), list[Made]()
        text = _text(syntax, path, before := rewrite.read(path))
        with _understanding(path):
            for edit in saving.switch.edits:
                if edit.path == name and not edits.holds(syntax, text, edit):
                    text, done = edits.make(syntax, text, edit)
                    done = replace(done, existing=-1) if before is None else done
                    own.append(_sharing(done, [*earlier, *own]))
        if own:
            made += own
            rewrites.append(Rewrite(path, before, rewrite.encode(text, before)))
            summary += _lines(path, [_sentence(each, False) for each in own])
    if not made:
        raise BrimfulError("The settings hold this change already")
    record = Applied(time=0, client=client, saving=saving, made=tuple(made))
    summary.append(saving.switch.when)
    notes = tuple(
        f"Git does not ignore {each.path}, so it could be committed and apply to everyone. "
        f"To keep it your own, add {each.path.name} to the repository's .gitignore."
        for each in rewrites
        if each.path.parent != root and git.would_commit(each.path)
    )
    return Change(
        summary=tuple(summary), notes=notes, rewrites=tuple(rewrites), record=record, undoes=False
    )


def plan_undo(id: str) -> Change:
    record = next((each for each in applied.load() if each.saving.id == id.strip()), None)
    if record is None:
        raise BrimfulError(f"No applied saving {preview(id, 80)!r}: `brimful savings` lists them")
    syntax, summary = levers_of(record.client).syntax, [f"Undo: {record.saving.title}."]
    rewrites, notes = [], []
    for name in dict.fromkeys(made.edit.path for made in record.made):
        path, undone = Path(name), []
        text = _text(syntax, path, before := rewrite.read(path))
        with _understanding(path):
            for made in reversed([made for made in record.made if made.edit.path == name]):
                if edits.holds(syntax, text, made.edit):
                    text = edits.take_back(syntax, text, made)
                    undone.append(made)
                else:
                    key = _key(made)
                    notes.append(f"{key} in {path} has been changed since, and stays as it is.")
        if undone:
            ours = text == syntax.EMPTY and undone[-1].existing < 0 and not path.is_symlink()
            rewrites.append(Rewrite(path, before, None if ours else rewrite.encode(text, before)))
            summary += _lines(path, [_sentence(made, True) for made in reversed(undone)])
    summary.append(record.saving.switch.when if rewrites else "No file has to change.")
    return Change(
        summary=tuple(summary),
        notes=tuple(dict.fromkeys(notes)),
        rewrites=tuple(rewrites),
        record=record,
        undoes=True,
    )


def carry_out(change: Change) -> list[Path]:
    """Change all of the files or none, and give their backups."""
    records = applied.load()
    others = [each for each in records if each.saving.id != change.record.saving.id]
    backups, steps_back = [], list[Callable[[], object]]()
    try:
        if not change.undoes:  # first, so that a crash never leaves a change that cannot be undone
            applied.save([*others, replace(change.record, time=time.time())])
            steps_back.append(partial(applied.save, records))
        write = partial(rewrite.apply, backups_in=applied.backups())
        for each in change.rewrites:
            backups.append(write(each))
            steps_back.append(partial(write, Rewrite(each.path, each.after, each.before)))
        if change.undoes:
            applied.save(others)
    except BrimfulError:
        with suppress(BrimfulError):  # the record stays for as long as any file is changed
            for step in reversed(steps_back):
                step()
        raise
    return list(filter(None, backups))
