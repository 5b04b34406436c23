"""Figures of paths and runs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from path_tracker.path.route import Route
from path_tracker.simulation.run import Run


def _layout(
    title: str, route: Route, labels: list[str], across: str
) -> tuple[Figure, Axes, list[Axes]]:
    """Return a figure with the path on its left, and charts on its right."""
    figure = Figure(figsize=(12, 6), constrained_layout=True)
    figure.suptitle(title.replace('$', r'\$'))
    grid = figure.add_gridspec(len(labels), 2)
    view = figure.add_subplot(grid[:, 0], xlabel='x (m)', ylabel='y (m)')
    view.set_aspect('equal', adjustable='datalim')
    view.plot(*route.path.xy.T, color='0.8', linewidth=4, label='path')
    charts = [figure.add_subplot(grid[row, 1], ylabel=label) for row, label in enumerate(labels)]
    for chart in charts:
        chart.grid(alpha=0.3)
    charts[-1].set_xlabel(across)
    return figure, view, charts


def plot_runs(title: str, runs: Mapping[str, Run]) -> Figure:
    route = next(iter(runs.values())).route
    figure, view, (error, speed, steering) = _layout(
        title, route, ['lateral error (m)', 'speed (m/s)', 'steering (rad)'], 'distance (m)'
    )
    for name, run in runs.items():
        log = run.log
        view.plot(log.x, log.y, linewidth=1, label=name)
        for chart, values in ((error, log.error), (speed, log.speed), (steering, log.servo)):
            chart.plot(log.distance, values, linewidth=1)
    view.plot(log.x[0], log.y[0], 'ko', label='start')
    view.legend()
    return figure


def plot_route(title: str, route: Route, tightest: float) -> Figure:
    labels = ['curvature (1/m)', 'speed limit (m/s)'][: 1 + (route.path.speed is not None)]
    figure, view, (curvature, *speeds) = _layout(title, route, labels, 'distance (m)')
    start = 0.0
    for number, (leg, limits) in enumerate(zip(route.legs, route.limits, strict=True)):
        driven = leg.stations <= route.loop.wrap
        backwards = route.likely_gear * (-1) ** number < 0
        style = f'C{int(backwards)}'
        view.plot(
            leg.x[driven],
            leg.y[driven],
            style,
            linewidth=1,
            label=('reverse' if backwards else 'forwards') if number < 2 else None,
        )
        curvature.plot(start + leg.stations[driven], leg.curvature[driven], style, linewidth=1)
        for speed in speeds:
            speed.plot(
                start + leg.stations[driven], limits[int(backwards)][driven], style, linewidth=1
            )
        start += leg.length
    if route.tight:
        view.plot(*np.transpose(route.tight_spots), 'rx', label='too tight')
    for sign in (-1, 1):
        curvature.axhline(sign * tightest, color='r', linestyle=':')
    view.plot(*route.path.xy[0], 'ko', label='start')
    view.legend()
    return figure
