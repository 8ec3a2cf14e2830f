"""Fits clones of one of scikit-learn's regressors to a run's outcomes."""

import pkgutil
from importlib import import_module
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats

_ENOUGH = 100  # outcomes, to which any model can be fitted
_DIGITS = 10  # of a prediction, so that rounding breaks no tie


def require_sklearn() -> None:
    """Raise ImportError, and name the extra, if scikit-learn is missing."""
    try:
        import_module("sklearn.base")
    except ImportError:
        raise ImportError(
            'square-cb needs scikit-learn: pip install "gymnasium-bandits[sklearn]"'
        ) from None


def checked_model(name: str, model: Any) -> Any:
    """Return a regressor, given that, its class or its class's full name. None is the default."""
    require_sklearn()
    from sklearn.base import clone, is_classifier

    if model is None:
        return None
    try:
        model = pkgutil.resolve_name(model) if isinstance(model, str) else model
        model = clone(model() if isinstance(model, type) else model)
        is_regressor = hasattr(model, "predict") and not is_classifier(model)
    except (ImportError, AttributeError, TypeError, ValueError):
        is_regressor = False
    if not is_regressor:
        raise ValueError(
            f"{name} must be a regressor with fit, predict and get_params, and no classifier; or "
            f"a full name such as sklearn.linear_model.Ridge; got {checks.shown(model)}"
        )
    return model


class Fitted:
    """Models of the standardised reward: one for each arm that has outcomes, or one for all.

    Args:
        model: What is cloned, or None for the default.
        history: A row for each outcome: its context, its arm and its reward.
        is_shared: Whether there is one model.
        seed: For a model that draws at random, and has no ``random_state`` of its own.

    Attributes:
        n_outcomes: The rows that they were fitted to.
        units: The rewards' mean and deviation.
    """

    def __init__(self, model: Any, history: Floats, is_shared: bool, seed: int) -> None:
        contexts, arms, rewards = history[:, :-2], history[:, -2] * (not is_shared), history[:, -1]
        self.n_outcomes, self._is_shared = len(history), is_shared
        is_flat = not len(rewards) or rewards.min() == rewards.max()
        self.units = (rewards[:1].sum(), 1.0) if is_flat else (rewards.mean(), rewards.std())
        targets = ((rewards - self.units[0]) / self.units[1]).round(_DIGITS)
        self._model, self._seed = model, seed % 2**32
        self._models: dict[int, Any] = {}
        self._unfitted = {
            int(k): (contexts[arms == k], targets[arms == k]) for k in np.unique(arms)
        }

    def predict(self, contexts: Floats, n_arms: int) -> Floats:
        """Return predictions as ``[step, arm]``. An arm without outcomes has 0."""
        from sklearn import config_context

        predictions = np.zeros((len(contexts), n_arms))
        rows = contexts.reshape(predictions.size, -1) if self._is_shared else contexts
        with config_context(assume_finite=True):  # every context and reward has been checked
            for arm in {*self._models, *self._unfitted}:
                found = (
                    self._fit(arm, rows)
                    if arm in self._unfitted
                    else self._models[arm].predict(rows)
                )
                columns = slice(None) if self._is_shared else slice(arm, arm + 1)
                predictions[:, columns] = np.reshape(found, (len(contexts), -1))
        if not np.isfinite(predictions).all():
            raise ValueError("the model predicted a reward that is not finite")
        return predictions.round(_DIGITS)

    def _fit(self, arm: int, rows: Floats) -> Floats:
        """Fit an arm's model and predict. If it needs more outcomes, their mean stands in."""
        from sklearn.dummy import DummyRegressor

        contexts, targets = self._unfitted[arm]
        try:
            model = self._fitted(contexts, targets)
            found = model.predict(rows)  # a model of neighbours complains only here
        except ValueError:
            if len(targets) >= _ENOUGH:
                raise
            again = np.arange(_ENOUGH) % len(targets)
            self._fitted(contexts[again], targets[again])  # raises if the cause is another
            model = DummyRegressor().fit(contexts, targets)
            found = model.predict(rows)
        self._models[arm] = model
        del self._unfitted[arm]
        return found

    def _fitted(self, contexts: Floats, targets: Floats) -> Any:
        from sklearn.base import clone

        if self._model is None:
            return _UsualModel(contexts, targets, self._seed)
        model = clone(self._model)
        parameters = model.get_params().items()
        unseeded = (
            key for key, value in parameters if key.endswith("random_state") and value is None
        )
        model.set_params(**dict.fromkeys(unseeded, self._seed))
        model.fit(contexts, targets)
        return model


class _UsualModel:
    """Kernel ridge regression on standardised contexts, by Nyström's approximation.

    scikit-learn fits it. It predicts by itself, which for one context is fifty times as quick.
    """

    def __init__(self, contexts: Floats, targets: Floats, seed: int) -> None:
        from sklearn.kernel_approximation import Nystroem
        from sklearn.linear_model import Ridge
        from sklearn.preprocessing import StandardScaler

        scaler, (n_rows, n_features) = StandardScaler(), contexts.shape
        kernel = Nystroem(gamma=1 / n_features, n_components=min(n_rows, 100), random_state=seed)
        ridge = Ridge().fit(kernel.fit_transform(scaler.fit_transform(contexts)), targets)
        self._mean, self._scale = scaler.mean_, scaler.scale_ * n_features**0.5
        self._centres = kernel.components_ / n_features**0.5
        self._lengths = (self._centres**2).sum(axis=1)
        self._weights, self._constant = kernel.normalization_.T @ ridge.coef_, ridge.intercept_

    def predict(self, contexts: Floats) -> Floats:
        x = (contexts - self._mean) / self._scale
        distances = (x * x).sum(axis=1)[:, None] - 2 * x @ self._centres.T + self._lengths
        return np.exp(-np.maximum(distances, 0)) @ self._weights + self._constant
