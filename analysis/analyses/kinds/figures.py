"""Every figure of this folder. A study that has none of what one is about pays nothing for it."""

from analysis.analyses.kinds.display_logic import asked_figures
from analysis.analyses.kinds.numbers import number_figures
from analysis.analyses.kinds.ordered import ordered_figures
from analysis.analyses.kinds.own_options import own_option_results
from analysis.analyses.kinds.scored_scales import scored_scale_figures
from analysis.data.dataset import Dataset
from analysis.results.table import Results


def kind_figures(dataset: Dataset) -> Results:
    results = Results()
    for analyse in (number_figures, own_option_results, ordered_figures, asked_figures, scored_scale_figures):
        results |= analyse(dataset)
    return results
