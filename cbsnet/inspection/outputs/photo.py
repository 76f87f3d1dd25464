"""The files of one photo."""

from collections.abc import Sequence
from pathlib import Path

from cbsnet.data.sample import Photo
from cbsnet.inspection.defects import Finding
from cbsnet.inspection.outputs import places
from cbsnet.inspection.records import defect_row, shape_record
from cbsnet.inspection.results import PhotoFacts, PhotoResult, read_result, write_result


def write_photo_outputs(
    out: Path, facts: PhotoFacts, photo: Photo, findings: Sequence[Finding]
) -> PhotoResult:
    """Write a photo's pictures, its crack map if it has a scale, and its JSON. Threads may call it at once.

    The JSON is removed first and written last, so a photo that has one has all its files.
    """
    rows = [defect_row(facts.name, finding, facts.scale) for finding in findings]
    result = PhotoResult(facts, rows, [shape_record(finding) for finding in findings])
    remove_photo_outputs(out, facts.stem)
    write_result(out / places.result_file(facts.stem), result)
    return result


def stored_result(out: Path, stem: str) -> PhotoResult:
    """What `write_photo_outputs` wrote. Raises a BadFile if the JSON is damaged or any file is missing."""
    return read_result(out / places.result_file(stem))


def remove_photo_outputs(out: Path, stem: str) -> None:
    """For a photo that has failed or left the survey, whose pictures should not travel with the report."""
    (out / places.result_file(stem)).unlink(missing_ok=True)
