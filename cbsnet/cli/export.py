"""`cbsnet export`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cbsnet import BUNDLED_MODEL
from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError

if TYPE_CHECKING:
    from cbsnet.cli.run_photos import RunPhotos
    from cbsnet.inference.export import Export


class Format(StrEnum):
    ONNX = "onnx"
    OPENVINO = "openvino"
    SAFETENSORS = "safetensors"


_SUFFIXES = {Format.ONNX: ".onnx", Format.OPENVINO: ".xml", Format.SAFETENSORS: ".safetensors"}
_OTHER_SUFFIXES = {*_SUFFIXES.values(), ".bin", ".pt", ".json", ".yaml"}


@plain_errors()
def export(
    kind: Annotated[Format, typer.Option("--format", help="The file's format.", show_default=False)],
    out: Annotated[Path, typer.Option(help="NAME.onnx, NAME.safetensors, or NAME.xml with NAME.bin.")],
    run: Annotated[
        Path | None,
        typer.Argument(help="A run folder or its .safetensors file. By default the bundled model."),
    ] = None,
    int8: Annotated[bool, typer.Option("--int8", help="Calibrate on the run's training photos.")] = False,
    data: Annotated[Path | None, typer.Option(help="For --int8: where the run's data set is now.")] = None,
) -> None:
    """Write a model with its classes and preprocessing: for ONNX or OpenVINO, or at half the size."""
    from cbsnet.inference.conversion import check
    from cbsnet.inference.export import OnnxExport, OpenVinoExport
    from cbsnet.inference.graphs import graph_of
    from cbsnet.inference.model_file import load_model, save_model
    from cbsnet.inference.openvino_files import weights_path

    run = run or BUNDLED_MODEL
    _refuse_misplaced(out, kind, run)
    network, info = load_model(run)
    if kind == Format.SAFETENSORS:
        if int8:
            raise UserError("--int8 is for --format onnx or openvino.")
        save_model(out, network, info, halved=True)
        console.print(f"Wrote {out}, with its kernels in float16")
        return
    graph, photos = graph_of(network, info), _photos_of(run, data) if int8 else None
    floats: Export = OnnxExport.of(graph, info) if kind == Format.ONNX else OpenVinoExport.of(graph, info)
    difference = check(floats.model(), graph)
    (_in_int8(floats, photos) if photos else floats).write(out)
    console.print(
        f"In float32, its outputs are within {difference:.0e} of PyTorch's, relative to the largest."
    )
    console.print(f"Wrote {out}" + (f" and {weights_path(out).name}" if kind == Format.OPENVINO else ""))


def _refuse_misplaced(out: Path, kind: Format, run: Path) -> None:
    from cbsnet.inference.model_info import BEST_MODEL
    from cbsnet.inference.openvino_files import is_export_of_ours, weights_path

    suffix = _SUFFIXES[kind]
    if out.is_dir() or out.suffix.lower() in _OTHER_SUFFIXES - {suffix}:
        raise UserError(f"--out names a file such as model{suffix}, not {out}.")
    written = [out, weights_path(out)] if kind == Format.OPENVINO else [out]
    for path in filter(Path.exists, written):
        if run.exists() and path.samefile(run):
            raise UserError(f"{path} is the model itself. Choose another --out.")
        if path.resolve().match(str(BEST_MODEL)):
            raise UserError(f"{path} is the trained model of a run. Choose another --out.")
        if path.stat().st_size and path.suffix.lower() != suffix and not is_export_of_ours(out):
            raise UserError(f"That would replace {path}. Choose another --out.")


def _photos_of(run: Path, data: Path | None) -> "RunPhotos":
    from cbsnet.cli.run_photos import run_photos
    from cbsnet.training.run_folder import RunFolder

    if not run.is_dir():
        raise UserError(
            "--int8 calibrates on the run's photos, so give the run's folder. "
            "A model file, such as the bundled one, has none."
        )
    folder = RunFolder(run)
    root = data or folder.read_config()["data"].get("root")
    if root and not Path(root).exists():
        raise UserError(
            f"--int8 needs the run's photos, and there is no {root}. Give their folder with --data."
        )
    return run_photos(folder, data)


def _in_int8(floats: "Export", photos: "RunPhotos") -> "Export":
    from cbsnet.studies.int8 import best_int8, calibration_photos, export_miou

    chosen, cautious = best_int8(floats, calibration_photos(photos.train, floats.info), photos.val)
    if cautious:
        console.print("Sensitive layers stay in floats: that scored better on the validation photos.")
    console.print(f"Scoring {len(photos.test)} test photos of {photos.name}")
    before, after = export_miou(floats, photos.test, "fp32"), export_miou(chosen, photos.test)
    if before is None or after is None:
        console.print("They show no defect, so the IoU that int8 costs is unknown.")
    else:
        console.print(f"mIoU: {before:.2f}% in float32, {after:.2f}% in int8 ({after - before:+.2f} points).")
    return chosen
