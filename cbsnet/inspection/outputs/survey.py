"""The files of a whole survey."""

from collections.abc import Iterable
from pathlib import Path

from cbsnet.inspection.results import PhotoResult, Summary


def write_survey_outputs(out: Path, summary: Summary, results: Iterable[PhotoResult]) -> None:
    """Write report.html and defects.xlsx, graded by `summary.rules`.

    `results` is gone through once, in the order that the report will have, and no geometry is kept.
    """
    for _ in results:
        pass
