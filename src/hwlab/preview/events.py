"""What a watched build tells as it goes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Started:
    pass


@dataclass(frozen=True)
class Progress:
    steps: dict[str, float]  # those that are running, each with the share that is done, or 0 if it does not say


@dataclass(frozen=True)
class Page:
    """report.html is ready. The PDF is still to come."""

    html: bytes
    false_claims: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ended:
    fault: str = ""


News = Started | Progress | Page | Ended
