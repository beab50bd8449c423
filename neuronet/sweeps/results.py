"""What a sweep gives back: its runs, and tables of them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from neuronet.core.details import Table
from neuronet.data.tables import write_csv
from neuronet.errors import whole_number
from neuronet.sweeps.grid import table_value
from neuronet.training.history import History

if TYPE_CHECKING:
    import pandas as pd

# Settings are ranked by the first of these that their runs have.
SCORES = ("validation_accuracy", "validation_rmse", "validation_loss", "train_accuracy", "train_rmse", "loss")


@dataclass
class SweepRun:
    """One network, trained with one setting and one seed."""

    setting_index: int
    setting: dict[str, Any]  # Its values from the grid.
    seed: int
    status: Literal["finished", "diverged", "failed"]
    history: History
    scores: dict[str, float] = field(default_factory=dict)
    message: str = ""  # Why it did not finish.

    @property
    def cells(self) -> dict[str, str | float]:
        return {name: table_value(name, value) for name, value in self.setting.items()}

    @property
    def label(self) -> str:
        return ", ".join(map(_text, self.cells.values())) or "all runs"


@dataclass(repr=False)
class Sweep:
    """The runs that have ended, in the order of the grid. There are fewer than `planned` after Ctrl-C."""

    title: str
    planned: int
    runs: list[SweepRun] = field(default_factory=list)

    @property
    def interrupted(self) -> bool:
        return len(self.runs) < self.planned

    @property
    def score_name(self) -> str:
        return next((name for name in SCORES if any(name in run.scores for run in self.runs)), "loss")

    @property
    def best(self) -> dict[str, Any] | None:
        """The setting with the best median score, or None if most runs of every setting went wrong."""
        ranked = self.ranked()
        return ranked[0][0].setting if ranked and math.isfinite(self._median(ranked[0], self.score_name)) else None

    def by_setting(self) -> list[list[SweepRun]]:
        groups: dict[int, list[SweepRun]] = {}
        for run in self.runs:
            groups.setdefault(run.setting_index, []).append(run)
        return list(groups.values())

    def ranked(self) -> list[list[SweepRun]]:
        """Each setting's runs, the best median score first."""
        score = self.score_name
        return sorted(self.by_setting(), key=lambda runs: self._median(runs, score), reverse="accuracy" in score)

    def rows(self) -> list[dict[str, Any]]:
        """One dict per run. A run that did not finish has NaN for its scores."""
        names = list(dict.fromkeys(["loss", *(name for run in self.runs for name in run.scores)]))
        return [
            run.cells
            | {"seed": run.seed, "status": run.status, "epochs_trained": run.history.epochs}
            | {_heading(name): run.scores.get(name, math.nan) for name in names}
            | {"stop_reason": run.history.stop_reason if run.status != "failed" else "", "message": run.message}
            for run in self.runs
        ]

    @property
    def table(self) -> pd.DataFrame:
        """One row per run."""
        return _frame(self.rows())

    def to_csv(self, path: str | PathLike[str]) -> None:
        write_csv(self.table, path)

    def loss_at(self, *epochs: int) -> pd.DataFrame:
        """One row per setting: its median training loss in each of these epochs, counted from 1.

        A run that had stopped by then counts with its last loss, and one that had diverged as infinite.
        """
        wanted = [whole_number("An epoch", epoch) for epoch in epochs]
        return _frame(
            runs[0].cells | {f"epoch {at}": float(np.median([_loss_at(run, at) for run in runs])) for at in wanted}
            for runs in self.by_setting()
        )

    def _median(self, runs: list[SweepRun], name: str) -> float:
        """A run without a score counts as the worst, so that diverging never flatters a setting."""
        worst = -math.inf if "accuracy" in name else math.inf
        scores = [run.scores.get(name, math.nan) for run in runs]
        return float(np.median([worst if math.isnan(score) else score for score in scores]))

    def _summary(self) -> Table:
        score, groups = self.score_name, self.by_setting()
        medians = list(dict.fromkeys(["loss", score]))
        names = list(self.runs[0].setting) if self.runs else []
        rows = [[*names, "finished", "epochs_trained", *map(_heading, medians), "range", ""]]
        best = self.best if len(groups) > 1 else None
        for runs in groups:
            scores = [run.scores[score] for run in runs if score in run.scores]
            rows.append(
                [
                    *map(_text, runs[0].cells.values()),
                    f"{sum(run.status == 'finished' for run in runs)} of {len(runs)}",
                    f"{np.median([run.history.epochs for run in runs]):,.0f}",
                    *(_score_text(name, self._median(runs, name)) for name in medians),
                    f"{_score_text(score, min(scores))} to {_score_text(score, max(scores))}" if scores else "–",
                    "best" if runs[0].setting is best else "",
                ]
            )
        notes = [f"Epochs and scores are medians over the seeds; the range is that of {score}."]
        notes += dict.fromkeys(f"A run failed: {run.message}" for run in self.runs if run.status == "failed")
        if diverged := sum(run.status == "diverged" for run in self.runs):
            notes.append(f"Diverged: {diverged:,} of {len(self.runs):,}. Such a run counts as the worst.")
        return Table(f"Sweep of {self.title}: {len(self.runs):,} of {self.planned:,} runs", rows, "\n".join(notes))

    def __repr__(self) -> str:
        return f"<Sweep of {self.title!r}: {len(self.runs):,} of {self.planned:,} runs>"

    def __str__(self) -> str:
        return self._summary().as_text()

    def _repr_html_(self) -> str:
        return self._summary().as_html()


def _loss_at(run: SweepRun, epoch: int) -> float:
    losses = run.history.loss
    if epoch <= len(losses):
        return losses[epoch - 1]
    return losses[-1] if losses and run.status == "finished" else math.inf


def _heading(score: str) -> str:
    return "final_loss" if score == "loss" else score


def _frame(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(list(rows))


def _text(value: str | float) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _score_text(name: str, value: float) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:.2%}" if "accuracy" in name else f"{value:.4g}"
