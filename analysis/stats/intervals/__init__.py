"""The interval engine: a bootstrap over scenarios, widened by a jackknife over raters.

Every figure is θ = f(Σ_i t_i): a formula f on the totals of some terms t_i that each item has. `bootstrap` resamples
the totals, `jackknife` takes raters out of them, `draws` puts both through the formula, and `estimation` makes an
`Estimate` of the outcome. The terms come from a `Statistic` of one variable, or from `Scores` given to a `Resampler`.
"""
