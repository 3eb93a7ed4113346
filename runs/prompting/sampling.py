"""The calls that make one sample of a run, and the response that comes of them."""

from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone

from annotation.models import Response
from runs.models import Outcome, Run, Sample
from runs.models.steps import CallResult, Steps
from runs.prompting.asking import ADVICE_STEP, Asker
from runs.setup.design import Mode


class Sampler:
    """Makes each of a run's samples, and stores its answers on the sheet of its item and number."""

    def __init__(self, run: Run) -> None:
        self._run, self.asker = run, Asker(run.study, run.model, run.design)

    def steps(self, sample: Sample) -> Steps[CallResult]:
        """Yields each call that a sample needs, is sent its result, and returns the last."""
        call = replace(self.asker.first_call(sample.item, sample.part, sample.number), sample=sample)
        if self.asker.design.mode != Mode.ADVICE:
            return (yield call)
        # Advice that is paid for is never asked for again, whatever became of its judge.
        stored = sample.attempts.filter(step=ADVICE_STEP, outcome=Outcome.ANSWERED).first()
        if stored:
            advice = CallResult(stored, call.read(stored.reply))
        else:
            advice = yield call
        if not advice.is_answered:
            return advice
        judging = self.asker.judge_call(sample.item, sample.part, sample.number, advice.value)
        return (yield replace(judging, sample=sample))

    def settle(self, finished: Sequence[tuple[Sample, CallResult]]) -> None:
        """Stores each sample's outcome, and the answers of those that have some."""
        for outcome in {result.attempt.outcome for _, result in finished}:
            keys = [sample.pk for sample, result in finished if result.attempt.outcome == outcome]
            Sample.objects.filter(pk__in=keys).update(outcome=outcome, settled_at=timezone.now())
        self._store_answers([(sample, result) for sample, result in finished if result.is_answered])

    def _store_answers(self, answered: list[tuple[Sample, CallResult]]) -> None:
        """Adds answers to their sheets. The parts of one sheet share a response."""
        stored = self.stored_sheets([sample for sample, _ in answered]) if len(self.asker.parts) > 1 else {}
        sheets: dict[tuple[int, int], Response] = {}
        for sample, result in answered:
            key = (sample.item_id, sample.number)
            if key not in sheets:
                sheets[key] = stored.get(key) or self._blank_sheet(sample)
            sheet = sheets[key]
            sheet.answers |= result.value
            sheet.option_order |= self.asker.option_order(sample.item, sample.part, sample.number)
        Response.objects.bulk_update([sheet for sheet in sheets.values() if sheet.pk], ["answers", "option_order"])
        Response.objects.bulk_create(sheet for sheet in sheets.values() if not sheet.pk)

    def stored_sheets(self, samples: list[Sample]) -> dict[tuple[int, int], Response]:
        """The responses that these samples may already have, by item and number."""
        items, numbers = {sample.item_id for sample in samples}, {sample.number for sample in samples}
        responses = Response.objects.filter(respondent_id=self._run.pk, item__in=items, sample__in=numbers)
        return {(response.item_id, response.sample): response for response in responses}

    def _blank_sheet(self, sample: Sample) -> Response:
        language = self.asker.study.language
        return Response(
            respondent_id=self._run.pk, item_id=sample.item_id, sample=sample.number, answers={}, language=language
        )
