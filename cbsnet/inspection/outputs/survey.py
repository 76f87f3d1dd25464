"""The files of a whole survey."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from cbsnet.inspection.outputs import places
from cbsnet.inspection.outputs.listing import list_defects
from cbsnet.inspection.outputs.report import write_report
from cbsnet.inspection.outputs.workbook import write_workbook
from cbsnet.inspection.results import PhotoResult, Summary


def write_survey_outputs(out: Path, summary: Summary, results: Iterable[PhotoResult]) -> None:
    """Write report.html and defects.xlsx, graded by `summary.rules`.

    `results` is gone through once, in the order that the report will have, and no geometry is kept.
    """
    with tempfile.TemporaryFile() as scratch:
        listing = list_defects(results, summary.rules, scratch)
        write_report(out / places.REPORT, summary, listing)
        write_workbook(out / places.WORKBOOK, summary, listing)
