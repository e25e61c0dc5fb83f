"""Lays out repositories as git does."""


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return folder


def worktree(store, folder):
    own = store / "worktrees" / folder.name
    own.mkdir(parents=True)
    folder.mkdir(parents=True)
    (own / "commondir").write_text("../..\n")
    (own / "gitdir").write_text(f"{folder / '.git'}\n")
    (folder / ".git").write_text(f"gitdir: {own}\n")
    return folder
