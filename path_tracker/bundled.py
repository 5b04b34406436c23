"""Find the presets and tracks that come with the package."""

from __future__ import annotations

from pathlib import Path

from path_tracker.errors import InputError

CONFIG = Path(__file__).parent / 'config'
TRACKS = Path(__file__).parent / 'tracks'


def names(folder: Path, suffix: str) -> list[str]:
    return sorted(file.stem for file in folder.glob(f'*{suffix}'))


def find(wanted: Path, folder: Path, suffix: str, kind: str) -> Path:
    """Return the user's file, or else the bundled one with that name."""
    if wanted.is_file() or (wanted.exists() and not wanted.is_dir()):
        return wanted
    if str(wanted) in (known := names(folder, suffix)):
        return folder / f'{wanted}{suffix}'
    raise InputError(f'{wanted}: there is no such file, nor a bundled {kind} ({", ".join(known)})')


def find_track(wanted: Path) -> Path:
    return find(wanted, TRACKS, '.csv', 'track')
