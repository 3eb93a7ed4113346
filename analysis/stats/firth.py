"""Firth's logistic regression, which stays finite when the predictor separates the outcomes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .arrays import Floats, row_dots
from .results import tidy

MAX_STEPS = 100
MAX_STEP_SIZE = 5.0
TOLERANCE = 1e-8


@dataclass(frozen=True)
class LogisticFit:
    """log-odds of the outcome = intercept + slope × predictor."""

    intercept: float
    slope: float


def firth_logistic(predictor: ArrayLike, outcome: ArrayLike) -> LogisticFit | None:
    """Fit 0/1 outcomes on one predictor. None for no rows, a constant predictor, or no convergence in 100 steps."""
    x, y = np.asarray(predictor, dtype=np.float64), np.asarray(outcome, dtype=np.float64)
    if x.ndim != 1 or x.shape != y.shape or not np.isfinite(x).all() or not np.isin(y, (0, 1)).all():
        raise ValueError("every row needs a finite predictor and an outcome of 0 or 1")
    if len(np.unique(x)) < 2:
        return None
    design = np.column_stack([np.ones_like(x), x])
    coefficients = np.zeros(2)
    for _ in range(MAX_STEPS):
        try:
            step = _step(design, y, coefficients)
        except np.linalg.LinAlgError:
            return None
        size = np.abs(step).max()
        coefficients += step / max(1, size / MAX_STEP_SIZE)
        if size < TOLERANCE:
            return LogisticFit(*map(tidy, coefficients))
    return None


def _step(design: Floats, outcome: Floats, coefficients: Floats) -> Floats:
    """I⁻¹ Xᵀ(y − p + ℓ(½ − p)), with I = Xᵀ diag(p(1 − p)) X and leverages ℓ_j = p_j(1 − p_j) x_jᵀ I⁻¹ x_j."""
    chance = expit(design @ coefficients)
    weighted = design * (chance * (1 - chance))[:, None]
    covariance = np.linalg.inv(design.T @ weighted)
    leverage = row_dots(weighted @ covariance, design)
    step: Floats = covariance @ (design.T @ (outcome - chance + leverage * (0.5 - chance)))
    return step
