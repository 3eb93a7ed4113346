"""Firth's logistic regression, which stays finite when the predictor separates the outcomes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.arrays import Floats, ratio
from analysis.stats.results import tidy

MAX_STEPS = 100
MAX_STEP_SIZE = 5.0
TOLERANCE = 1e-8
FITS_AT_ONCE = 4_000  # few enough to stay in the processor's cache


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
    levels, level = np.unique(x, return_inverse=True)
    rows = np.bincount(level).astype(np.float64)
    yeses = np.bincount(level, y).astype(np.float64)
    fit = firth_fits(levels, rows[:, None], yeses[:, None])[:, 0]
    return None if np.isnan(fit).any() else LogisticFit(*map(tidy, fit))


def firth_fits(levels: Floats, rows: Floats, yeses: Floats) -> Floats:
    """A row of intercepts and a row of slopes, from levels × fits tables of counts. NaN where there is no fit."""
    fits = np.full((2, rows.shape[1]), np.nan)
    varied = np.flatnonzero(np.count_nonzero(rows, axis=0) >= 2)
    for start in range(0, len(varied), FITS_AT_ONCE):
        active = varied[start : start + FITS_AT_ONCE]
        own_rows, own_yeses = rows.take(active, axis=1), yeses.take(active, axis=1)
        coefficients = np.zeros((2, len(active)))
        for _ in range(MAX_STEPS):
            step = _step(levels, own_rows, own_yeses, coefficients)
            size = np.abs(step).max(axis=0)
            coefficients += step / np.maximum(1, size / MAX_STEP_SIZE)
            is_done, is_going = size < TOLERANCE, size >= TOLERANCE
            if not is_going.all():
                fits[:, active[is_done]] = coefficients[:, is_done]
                active = active[is_going]
                own_rows, own_yeses = own_rows.compress(is_going, axis=1), own_yeses.compress(is_going, axis=1)
                coefficients = coefficients.compress(is_going, axis=1)
            if not len(active):
                break
    return fits


def chance_at(predictor: Floats | float, intercept: Floats, slope: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(np.minimum(80, -intercept - slope * predictor)))
    return chance


def _step(levels: Floats, rows: Floats, yeses: Floats, coefficients: Floats) -> Floats:
    """The Newton step of each fit, I⁻¹ Xᵀ(y − p + ℓ(½ − p)).

    I = Xᵀ diag(p(1 − p)) X is the information, and ℓ_j = p_j(1 − p_j) x_jᵀ I⁻¹ x_j are the leverages.
    """
    powers = levels ** np.arange(3)[:, None]
    chance = chance_at(levels[:, None], *coefficients)
    expected = rows * chance
    weight = expected * (1 - chance)
    a, b, c = powers @ weight  # I is [[a, b], [b, c]]
    inverse = ratio(np.array([c, -b, a]), a * c - b * b)
    leverage = weight * ((powers.T * [1, 2, 1]) @ inverse)
    score = powers[:2] @ (yeses - expected + leverage * (0.5 - chance))
    step: Floats = inverse[:2] * score[0] + inverse[1:] * score[1]
    return step
