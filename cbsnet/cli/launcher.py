"""Handing work to a Hydra launcher, such as submitit's for SLURM."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from hydra import compose, initialize_config_dir
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext
from omegaconf import DictConfig

from cbsnet.cli.config import CONFIGS
from cbsnet.errors import UserError

Work = Callable[[], object]

_DAY_MINUTES = 24 * 60  # submitit would stop a run after an hour


def launch_all(works: Sequence[Work], overrides: Sequence[str], logs: Path) -> list[Work]:
    """Wait for them all. For each, return a function that raises if it failed."""
    config, context = _compose(overrides, logs)
    launcher = Plugins.instance().instantiate_launcher(context, partial(_do, works), config)
    try:
        returns = launcher.launch([[f"+work={number}"] for number in range(len(works))], initial_job_idx=0)
    except Exception as error:  # a job was killed, or the cluster refused them
        cause = f"The launcher stopped: {str(error).strip().partition(chr(10))[0]} (its logs are in {logs})"
        return [partial(_fail, cause)] * len(works)
    return [partial(getattr, each, "return_value") for each in returns]


def _compose(overrides: Sequence[str], logs: Path) -> tuple[DictConfig, HydraContext]:
    if not any(override.startswith("hydra/launcher=submitit") for override in overrides):
        raise UserError(
            f"{overrides[0]} needs hydra/launcher=submitit_local or hydra/launcher=submitit_slurm."
        )
    folder = QuotedString(str(logs), Quote.single).with_quotes()
    defaults = [
        f"hydra.sweep.dir={folder}",
        f"hydra.launcher.timeout_min={_DAY_MINUTES}",
        "hydra.job.name=cbsnet",
    ]
    try:
        with initialize_config_dir(str(CONFIGS), version_base="1.3"):
            config = compose(None, [*defaults, *overrides], return_hydra_config=True)
            return config, HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
    except MissingConfigException as error:
        raise UserError(
            f"There is no {error.missing_cfg_file}. submitit_local and submitit_slurm come with: "
            "pip install hydra-submitit-launcher"
        ) from None
    except HydraException as error:
        raise UserError(str(error).partition("\n")[0]) from None


def _do(works: Sequence[Work], config: DictConfig) -> None:
    works[config.work]()


def _fail(cause: str) -> None:
    raise UserError(cause)
