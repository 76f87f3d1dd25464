"""The files of one photo."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cbsnet.data.images import BadFile
from cbsnet.data.sample import Photo
from cbsnet.inspection.defects import Finding
from cbsnet.inspection.outputs import places
from cbsnet.inspection.outputs.pictures import write_pictures
from cbsnet.inspection.records import defect_row, shape_record
from cbsnet.inspection.results import PhotoFacts, PhotoResult, read_result, write_result


def write_photo_outputs(
    out: Path, facts: PhotoFacts, photo: Photo, findings: Sequence[Finding]
) -> PhotoResult:
    """Write a photo's pictures, its crack map if it has a scale, and its JSON. It is thread-safe."""
    rows = [defect_row(facts.name, finding, facts.scale) for finding in findings]
    remove_photo_outputs(out, facts.stem)
    write_pictures(out / places.picture_folder(facts.stem), photo, findings, rows)
    if facts.scale:
        from cbsnet.inspection.outputs.crack_map import write_crack_map  # ezdxf is slow to import

        write_crack_map(out / places.map_file(facts.stem), facts, facts.scale, findings, rows)
    result = PhotoResult(facts, rows, [shape_record(finding) for finding in findings])
    write_result(out / places.result_file(facts.stem), result)
    return result


def stored_result(out: Path, stem: str) -> PhotoResult:
    """What `write_photo_outputs` wrote. Raises a BadFile if the JSON is damaged or any file is missing."""
    result = read_result(out / places.result_file(stem))
    pictures = (places.OVERVIEW, places.OVERLAY, *(places.close_up_name(row["id"]) for row in result.rows))
    files = [out / places.picture_folder(stem) / picture for picture in pictures]
    for file in files + [out / places.map_file(stem)] * bool(result.photo.scale):
        if not file.is_file():
            raise BadFile(file, "the file is missing")
    return result


def remove_photo_outputs(out: Path, stem: str) -> None:
    """For a photo that has failed or left the survey, whose pictures should not travel with the report."""
    (out / places.result_file(stem)).unlink(missing_ok=True)
    (out / places.map_file(stem)).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(out / places.picture_folder(stem))
