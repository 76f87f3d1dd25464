"""Where each output lies, relative to the output folder."""

import re
from pathlib import PurePosixPath

from cbsnet.data.sample import short_hash

REPORT, WORKBOOK = "report.html", "defects.xlsx"
RESULTS, MAPS, PICTURES = "results", "dxf", "report_files"
WRITTEN = (REPORT, WORKBOOK, RESULTS, MAPS, PICTURES)  # none of these may be, or hold, an input

OVERVIEW, OVERLAY = "photo.jpg", "overlay.svg"


def result_file(stem: str) -> str:
    return f"{RESULTS}/{stem}.json"


def map_file(stem: str) -> str:
    return f"{MAPS}/{stem}.dxf"


def picture_folder(stem: str) -> str:
    """Short and plain ASCII, so that it needs no quoting in a URL and survives any zip tool."""
    hint = re.sub("[^a-z0-9]+", "_", PurePosixPath(stem).name.lower()).strip("_")[-24:]
    digest = short_hash(stem.encode(errors="surrogatepass"))
    return f"{PICTURES}/{hint}_{digest}"


def close_up_name(defect_id: object) -> str:
    return f"{defect_id}.jpg"
