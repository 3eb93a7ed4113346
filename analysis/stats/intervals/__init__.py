"""The interval engine: a bootstrap over scenarios, widened by a jackknife over raters.

Every figure is θ = f(Σ_i t_i): a formula f on the totals of some terms t_i that each item has. There are two ways in,
which differ in how the ratings are held, and so in how the terms are worked out:

    from_counts   one variable's count tables, with a `Statistic`
    from_scores   any figure that spans variables or groups, as `Scores`

Both then take the same steps:

    bootstrap     sums the terms over resampled scenarios
    jackknife     takes each rating, and each rater, out of the totals
    draws         puts both through the formula
    percentiles   makes an interval of the replicates
    few_raters    widens it where raters are few
    to_estimates  decides whether to give the interval and a p, and words the note

`extremes` bounds a share of none or of all, for the figures that ask it to.
"""
