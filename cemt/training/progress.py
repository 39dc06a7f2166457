"""The time that a run's stages take, with progress bars on stderr where that is a terminal."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from rich import progress
from rich.console import Console


class Progress(progress.Progress):
    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = (
            progress.TextColumn("{task.description:<24}", markup=False),
            progress.BarColumn(bar_width=20),  # leaves room for the longest note in 80 columns
            progress.TimeElapsedColumn(),
        )
        super().__init__(
            *columns, "{task.fields[note]}", console=console, transient=True, disable=not console.is_terminal
        )
        self._bars: dict[str, progress.TaskID] = {}
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[Callable[[float], None]]:
        """Yields a function that shows the share that is done."""
        start = time.perf_counter()
        self.show(name, None)
        yield partial(self.show, name)
        self.seconds[name] = round(time.perf_counter() - start, 2)

    def show(self, stage: str, done: float | None, note: str = "") -> None:
        """`done` is a share, or None while it is unknown. A new stage completes those before it."""
        if stage not in self._bars:
            for bar in self._bars.values():
                self.update(bar, total=1, completed=1)
            self._bars[stage] = self.add_task(stage, total=None, note=note)
        self.update(self._bars[stage], total=None if done is None else 1, completed=done, note=note)

    def show_epoch(self, member: str, done: float, figures: Mapping[str, float]) -> None:
        levels = [key.partition("/")[0] for key in figures if key.endswith("/dev_loss")]
        nces = ", ".join(f"{value:.3f}" for key, value in figures.items() if key.endswith("/dev_nce_recalibrated"))
        self.show(f"{' and '.join(levels)} {member}".strip(), done, f"dev NCE {nces}" if nces else "")
