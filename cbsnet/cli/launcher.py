"""Handing work to submitit, with the settings of its Hydra launcher."""

import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf

from cbsnet.cli.config import CONFIGS
from cbsnet.errors import UserError

Work = Callable[[], object]

_PREFIX = "hydra/launcher=submitit_"
_DAY_MINUTES = 24 * 60  # submitit would stop a run after an hour


def launch_all(works: Sequence[Work], overrides: Sequence[str], logs: Path) -> list[Work]:
    """Start them all. For each, return a function that waits for it, and raises if it failed."""
    if not (clusters := [each.removeprefix(_PREFIX) for each in overrides if each.startswith(_PREFIX)]):
        raise UserError(f"{overrides[0]} needs {_PREFIX}local or {_PREFIX}slurm.")
    settings = _launcher_settings(overrides, logs)
    try:
        jobs = _submit(works, clusters[-1], settings)
    except Exception as error:  # there is no cluster, or it refuses them
        raise UserError(f"The jobs could not be started: {_first_line(error)}") from None
    return [partial(_wait_for, job) for job in jobs]


def _launcher_settings(overrides: Sequence[str], logs: Path) -> Any:
    folder = QuotedString(str(logs), Quote.single).with_quotes()
    defaults = [
        f"hydra.sweep.dir={folder}",
        f"hydra.launcher.timeout_min={_DAY_MINUTES}",
        "hydra.job.name=cbsnet",
    ]
    try:
        with initialize_config_dir(str(CONFIGS), version_base="1.3"):
            config = compose(None, [*defaults, *overrides], return_hydra_config=True)
        return OmegaConf.to_container(config.hydra.launcher, resolve=True)
    except MissingConfigException as error:
        raise UserError(
            f"There is no {error.missing_cfg_file}. submitit_local and submitit_slurm come with: "
            "pip install hydra-submitit-launcher"
        ) from None
    except HydraException as error:
        raise UserError(_first_line(error)) from None


def _submit(works: Sequence[Work], cluster: str, settings: dict[str, Any]) -> list[Any]:
    """Not through Hydra's launcher, which stops waiting for all the jobs once one is killed."""
    import submitit
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

    common = vars(BaseQueueConf())
    named = {key if key in common else f"{cluster}_{key}": value for key, value in settings.items()}
    del named[f"{cluster}__target_"]
    requeues = {key: named.pop(key) for key in {"slurm_max_num_timeout"} & named.keys()}
    executor = submitit.AutoExecutor(named.pop("submitit_folder"), cluster=cluster, **requeues)
    executor.update_parameters(**named)
    sequences = [submitit.helpers.FunctionSequence() for _ in works]  # these are requeued after a timeout
    for sequence, work in zip(sequences, works, strict=True):
        sequence.add(_error_of, work)
    return executor.submit_array(sequences)


def _error_of(work: Work) -> Exception | None:
    """As a value, an error keeps its kind and its message."""
    try:
        work()
    except Exception as error:
        traceback.print_exc()
        return error
    return None


def _wait_for(job: Any) -> None:
    try:
        (error,) = job.results()[0]
    except RuntimeError:
        raise UserError(
            f"Its job was killed or ran out of time. The logs are in {job.paths.folder}"
        ) from None
    if error:
        raise error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
