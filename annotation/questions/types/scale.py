"""`type: scale`: one of some options that are in order."""

from annotation.questions.leanings import Leanings
from annotation.questions.types.one_option import OneOption, SingleQuestion
from annotation.questions.variables import Variable, VariableKind
from annotation.spec.questions import QUESTION_TYPES


@QUESTION_TYPES.register("scale", SingleQuestion)
class RatingScale(OneOption):
    scale_key = "options"

    def make_variables(self) -> list[Variable]:
        off_scale = self.off_scale or ()
        return [Variable(self.key, self.options, ordered=True, off_scale=off_scale, kind=VariableKind.SCALE)]

    def simulated_pulls(self, leanings: Leanings) -> list[float]:
        points = self.variables[0].points
        heights = {point.value: 2 * position / (len(points) - 1) - 1 for position, point in enumerate(points)}
        return [leanings.along_scales * heights.get(option.value, 0) for option in self.options]
