import numpy as np
import pandas as pd
import pytest

from neuronet import fit_table


@pytest.fixture
def run_onnx():
    """The outputs of onnxruntime for rows, fed in the type and shape that the file asks for."""
    runtime = pytest.importorskip("onnxruntime")

    def run(model, rows):
        session = runtime.InferenceSession(model.SerializeToString() if hasattr(model, "graph") else str(model))
        (entry,) = session.get_inputs()
        rows = np.asarray(rows, np.float32 if entry.type == "tensor(float)" else np.float64)
        shape = [size if isinstance(size, int) else -1 for size in entry.shape[1:]]
        return session.run(None, {entry.name: rows.reshape(len(rows), *shape)})

    return run


@pytest.fixture(scope="session")
def plants():
    """A table with numbers, text and gaps."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "water": rng.normal(500, 80, 200),
            "soil": rng.choice(["clay", "sand", "loam"], 200),
            "light": rng.uniform(0, 12, 200),
            "pot": rng.choice(["big", "small"], 200),
        }
    )
    table["height"] = 0.1 * table.water + 3 * table.light + 20 * (table.soil == "loam")
    table["health"] = np.where(table.light > 8, "good", np.where(table.soil == "clay", "poor", "fair"))
    table.loc[::7, "light"] = table.loc[3, "water"] = np.nan  # Gaps common enough for a neuron, and one that is not.
    table.loc[::9, "soil"] = table.loc[5, "pot"] = None
    return table


@pytest.fixture(scope="session")
def plant_models(plants):
    options = {"inputs": ["water", "soil", "light", "pot"], "hidden": (6,), "epochs": 30}
    return {
        "amount": fit_table(plants, target="height", **options),
        "class": fit_table(plants, target="health", **options),
        "logits": fit_table(plants, target="health", loss="cross_entropy_logits", **options),
        "both": fit_table(plants, target=["height", "health"], **options),
    }
