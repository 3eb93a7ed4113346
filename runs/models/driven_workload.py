"""Lets a workload's model stay thin, and import none of the logic that imports it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Protocol

from runs.models.steps import Call, Steps
from runs.models.work import Workload
from runs.providers.base import ModelSettings


class Driver(Protocol):
    """The logic of one workload. Each method is described on `Workload`."""

    def steps(self, unit: Any, /) -> Steps[Any]: ...

    def settle(self, finished: list[tuple[Any, Any]]) -> None: ...

    def advice_on(self, call: Call, message: str) -> str: ...

    def need_of_temperature(self, model: ModelSettings) -> str: ...


class DrivenWorkload(Workload):
    """A workload that leaves its logic to a driver. Its app sets `driver_class` in `AppConfig.ready`."""

    driver_class: ClassVar[Callable[[Any], Driver]]

    class Meta:
        abstract = True

    @cached_property
    def driver(self) -> Driver:
        return type(self).driver_class(self)

    def steps(self, unit: Any) -> Steps[Any]:
        return self.driver.steps(unit)

    def settle(self, finished: list[tuple[Any, Any]]) -> None:
        self.driver.settle(finished)

    def advice_on(self, call: Call, message: str) -> str:
        return self.driver.advice_on(call, message)

    def need_of_temperature(self, model: ModelSettings) -> str:
        return self.driver.need_of_temperature(model)
