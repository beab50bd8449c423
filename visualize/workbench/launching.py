"""From the command line's words to a session."""

from pathlib import Path
from typing import Any

from neuronet.data.tables import read_table
from neuronet.modeling.model import Model
from neuronet.modeling.sources import load_problem, problem_for, source_kind
from neuronet.network import Network
from visualize.workbench.dataset import Dataset
from visualize.workbench.opening import dataset_for, table_for, unscaled
from visualize.workbench.sources import FormulaSource, Source, TableSource, ToySource


def open_source(word: str, *, seed: int = 0, **options: Any) -> Dataset:
    """A formula, a table or a data set's name, with the options of `load_problem`."""
    kind, name = source_kind(word), word.strip()
    if kind == "table":
        own = {option: options.pop(option, None) for option in ("target", "task", "test_share")}
        source: Source = TableSource(Path(word).name, table=word, options=options | {"seed": seed}, **own)
        if options.keys() & {"domain", "points", "noise"}:
            load_problem(word, **options)  # Raises, naming the option that does not apply.
        return Dataset.of(source)
    own = {"test_share": options.pop("test_share")} if kind == "formula" and "test_share" in options else {}
    problem = load_problem(word, seed=seed, **options)  # Its errors speak of files and names too.
    if kind == "data set":
        return Dataset(Source(name.lower()), problem, is_from_source=True)
    if kind == "toy set":
        return Dataset.of(ToySource.named(name, seed=seed, **options))
    ends = options.pop("domain", None)
    own |= {"range": "..".join(f"{end!r}".removesuffix(".0") for end in ends)} if ends else {}
    return Dataset.of(FormulaSource(formula=name, seed=seed, **options, **own))


def open_with_data(subject: Network | Model, data: str | None, **reading: Any) -> Dataset:
    """A saved model's data: the table or named set that is given, or else what it was fitted to."""
    if data is None:
        return dataset_for(subject)
    if isinstance(subject, Model):
        return dataset_for(subject, problem=problem_for(subject, data, **reading))
    if source_kind(data) != "table":
        return unscaled(subject, load_problem(data, **reading))
    return table_for(subject, dataset_for(subject), read_table(data, **reading), Path(data).name)
