"""Logistic regression with a ridge penalty, by Newton's method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Floats, Singles

_NEWTON_STEPS, _CONVERGED = 12, 0.1  # in the loss's own unit, the log of a likelihood
_SMALLEST_STEP = 1 / 64  # of Newton's, which overshoots on rare events


@dataclass(frozen=True, eq=False)
class Model:
    inputs: Singles  # by input and row. The first is all ones
    weights: Floats  # one for each input
    ridge: Floats  # likewise
    loss: float
    residuals: Singles  # by row: how the loss falls as its odds rise
    curvature: Singles  # of the loss, by row

    @cached_property
    def hessian(self) -> Floats:
        return np.asarray((self.inputs * self.curvature) @ self.inputs.T + np.diag(self.ridge))


@dataclass(frozen=True, eq=False)
class Regression:
    labels: Singles  # by row, from 0 to 1
    weight: Singles  # by row. 1 is one observation
    ridge: float

    def fitted(self, inputs: Singles, start: Floats | None = None) -> Model:
        """From these weights, or else from knowing only how common the event is."""
        if start is None:
            share = (float(self.weight @ self.labels) + 0.5) / (float(self.weight.sum()) + 1)
            start = np.array([np.log(share / (1 - share)), *[0] * (len(inputs) - 1)])
        model = self._at(inputs, start)
        for _ in range(_NEWTON_STEPS):
            slope = inputs @ model.residuals - model.ridge * model.weights
            step, part = np.linalg.solve(model.hessian, slope), 1.0
            if slope @ step < _CONVERGED:
                break
            while (moved := self._at(inputs, model.weights + part * step)).loss > model.loss and part > _SMALLEST_STEP:
                part /= 2
            model = moved
        return model

    def _at(self, inputs: Singles, weights: Floats) -> Model:
        odds = np.clip(weights.astype(np.float32) @ inputs, -30, 30)
        scaled = np.exp(odds)
        ridge = np.array([self.ridge / 1000, *[self.ridge] * (len(inputs) - 1)])  # the constant is all but free
        loss = self.weight @ (np.log(1 + scaled) - self.labels * odds) + ridge @ weights**2 / 2
        chance = scaled / (1 + scaled)
        residuals, curvature = self.weight * (self.labels - chance), self.weight * chance * (1 - chance)
        return Model(inputs, weights, ridge, float(loss), residuals, curvature)
