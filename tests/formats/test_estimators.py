import pickle

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("sklearn")

from sklearn.datasets import load_iris, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from neuronet import load
from neuronet.errors import SettingError
from neuronet.estimators import NeuronetClassifier, NeuronetRegressor


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [NeuronetClassifier, NeuronetRegressor])
def test_check_estimator(kind):
    results = check_estimator(kind(epochs=30, l2=1e-4), on_fail=None)  # A given l2 saves the search for one.
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_grid_search_over_a_pipeline_prefers_the_trained_network():
    X, y = load_iris(return_X_y=True)
    names = np.array(["setosa", "versicolor", "virginica"])[y]
    pipeline = make_pipeline(StandardScaler(), NeuronetClassifier())
    grid = {"neuronetclassifier__epochs": [0, 100], "neuronetclassifier__hidden": [(4,), (8, 8)]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(X, names)
    assert search.best_params_["neuronetclassifier__epochs"] == 100
    assert search.best_score_ > 0.9
    assert search.predict(X[:1]).tolist() == ["setosa"]


def test_the_regressor_beats_a_straight_line_on_unscaled_data():
    X, y = make_friedman1(600, n_features=5, noise=0.5, random_state=0)
    X, y = X * 1e4 + 1e6, y * 1e3
    ours = cross_val_score(NeuronetRegressor(epochs=150), X, y, cv=2).mean()
    line = cross_val_score(LinearRegression(), X, y, cv=2).mean()
    assert ours > max(line, 0.9)


def test_the_fitted_model_keeps_names_and_can_be_saved(tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    classifier = NeuronetClassifier(hidden=(3,), epochs=20).fit(X, pd.Series(["a", "b", "c"])[y].to_numpy())
    assert classifier.network_.sizes == [4, 3, 3]
    assert classifier.network_.labels["x0"] == "sepal length (cm)"
    classifier.model_.save(tmp_path / "iris.json")
    assert load(tmp_path / "iris.json").predict(X).tolist() == classifier.predict(X).tolist()


def test_a_pickled_estimator_does_not_grow_with_the_training_rows():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    regressor = NeuronetRegressor(hidden=(3,), epochs=2).fit(X, X[:, 0])
    assert len(pickle.dumps(regressor)) < X.nbytes / 4


def test_a_bad_option_is_named_at_fit():
    with pytest.raises(SettingError, match="Did you mean 'relu'"):
        NeuronetRegressor(activation="rellu").fit([[0, 1], [1, 0], [1, 1]], [0, 1, 2])
