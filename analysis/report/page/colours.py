"""People are dark. The rest are Okabe and Ito's colours and then Tol's, which colour-blind readers can tell apart."""

from dataclasses import dataclass

PEOPLE_COLOUR = "#22303c"
MODEL_COLOURS: tuple[str, ...] = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MODEL_COLOURS += ("#882255", "#999933", "#332288", "#8c8c8c", "#44aa99", "#aa4499")


@dataclass(frozen=True)
class Series:
    """One source on a chart."""

    name: str
    position: int  # 0 for people, then each other source in turn
    count: str = ""  # what it rests on, for the legend
    is_thin: bool = False  # too little for intervals, so drawn faintly lest it look the surest

    @property
    def colour(self) -> str:
        return MODEL_COLOURS[(self.position - 1) % len(MODEL_COLOURS)] if self.position else PEOPLE_COLOUR

    @property
    def opacity(self) -> float:
        return 0.45 if self.is_thin else 1
