"""Count and time the laps of a loop, at the line where it starts."""

from __future__ import annotations

from typing import NamedTuple

from path_tracker.path.progress import Progress


class Laps(NamedTuple):
    done: int = 0
    last_time: float | None = None
    elapsed: float | None = None  # s since the line; None until it has been crossed
    driven: float = 0.0  # m since then, or since setting off

    def after(self, progress: Progress, advance: float, dt: float, slack: float) -> Laps:
        """Return the laps a step later. A vehicle that sets off within `slack` of the line is on it."""
        lap = progress.route.lap
        beyond = progress.distance - progress.route.loop.line + lap
        past, driven = beyond % lap, self.driven + advance
        if self.elapsed is None:
            on_it = past < slack + advance or (driven < slack and past > lap - slack)
            started = on_it and beyond > -slack
            return self._replace(
                elapsed=0.0 if started else None, driven=0.0 if started else driven
            )
        if driven > lap / 2 and past < lap / 4:
            since = dt * min(past / advance, 1.0) if advance > 0 else 0.0
            return Laps(self.done + 1, self.elapsed + dt - since, since)
        return Laps(self.done, self.last_time, self.elapsed + dt, driven)
