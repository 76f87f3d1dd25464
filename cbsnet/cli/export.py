"""`cbsnet export`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError

if TYPE_CHECKING:
    from cbsnet.cli.run_photos import RunPhotos
    from cbsnet.inference.model_info import ModelInfo
    from cbsnet.inference.openvino_files import Serialised


class Format(StrEnum):
    ONNX = "onnx"
    OPENVINO = "openvino"


_SUFFIXES = {Format.ONNX: ".onnx", Format.OPENVINO: ".xml"}
_OTHER_SUFFIXES = {*_SUFFIXES.values(), ".bin", ".safetensors", ".pt", ".json", ".yaml"}


@plain_errors()
def export(
    run: Annotated[Path, typer.Argument(help="A run folder, or its .safetensors file.", show_default=False)],
    kind: Annotated[Format, typer.Option("--format", help="The file's format.", show_default=False)],
    out: Annotated[Path, typer.Option(help="NAME.onnx, or NAME.xml, which gets NAME.bin beside it.")],
    int8: Annotated[bool, typer.Option("--int8", help="Calibrate on the run's training photos.")] = False,
    data: Annotated[Path | None, typer.Option(help="For --int8: where the run's data set is now.")] = None,
) -> None:
    """Write a model as an ONNX or OpenVINO file, with its classes and preprocessing."""
    from cbsnet.inference.export import checked_openvino, export_onnx, write_openvino
    from cbsnet.inference.graphs import graph_of
    from cbsnet.inference.model_file import load_model
    from cbsnet.inference.openvino_files import weights_path

    _refuse_misplaced(out, kind, run)
    if int8 and kind == Format.ONNX:
        raise UserError("--int8 writes OpenVINO files alone. Use --format openvino.")
    network, info = load_model(run)
    graph, photos = graph_of(network, info), _photos_of(run, data) if int8 else None
    if kind == Format.ONNX:
        difference = export_onnx(graph, info, out)
    else:
        files, difference = checked_openvino(graph, info, out)
        write_openvino(_in_int8(files, info, photos, out) if photos else files, out)
    console.print(
        f"In float32, its outputs are within {difference:.0e} of PyTorch's, relative to the largest."
    )
    console.print(f"Wrote {out}" + (f" and {weights_path(out).name}" if kind == Format.OPENVINO else ""))


def _refuse_misplaced(out: Path, kind: Format, run: Path) -> None:
    from cbsnet.inference.openvino_files import is_export_of_ours, weights_path

    suffix = _SUFFIXES[kind]
    if out.is_dir() or out.suffix.lower() in _OTHER_SUFFIXES - {suffix}:
        raise UserError(f"--out names a file such as model{suffix}, not {out}.")
    if out.exists() and run.exists() and out.samefile(run):
        raise UserError(f"{out} is the model itself. Choose another --out.")
    if kind == Format.OPENVINO and weights_path(out).exists() and not is_export_of_ours(out):
        raise UserError(f"The weights would replace {weights_path(out)}. Choose another --out.")


def _photos_of(run: Path, data: Path | None) -> "RunPhotos":
    from cbsnet.cli.run_photos import run_photos
    from cbsnet.training.run_folder import RunFolder

    if not run.is_dir():
        raise UserError(
            "--int8 calibrates on the run's photos, so give the run's folder, not its model file."
        )
    folder = RunFolder(run)
    root = data or folder.read_config()["data"].get("root")
    if root and not Path(root).exists():
        raise UserError(
            f"--int8 needs the run's photos, and there is no {root}. Give their folder with --data."
        )
    return run_photos(folder, data)


def _in_int8(files: "Serialised", info: "ModelInfo", photos: "RunPhotos", out: Path) -> "Serialised":
    from cbsnet.inference.loading import in_openvino
    from cbsnet.inference.openvino_files import described, parse_openvino
    from cbsnet.studies.int8 import best_int8, calibration_photos, miou

    floats = files.model()
    chosen = best_int8(floats, info, calibration_photos(photos.train, info), photos.val)
    if chosen.cautious:
        console.print("Sensitive layers stay in floats: that scored better on the validation photos.")
    files = described(chosen.model, info)
    console.print(f"Scoring {len(photos.test)} test photos of {photos.name}")
    before = miou(in_openvino(floats, info, "fp32"), photos.test)
    after = miou(in_openvino(*parse_openvino(files, out)), photos.test)
    if before is None or after is None:
        console.print("They show no defect, so the IoU that int8 costs is unknown.")
    else:
        console.print(f"mIoU: {before:.2f}% in float32, {after:.2f}% in int8 ({after - before:+.2f} points).")
    return files
