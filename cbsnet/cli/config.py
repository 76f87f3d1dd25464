"""Hydra overrides to a plain config, and parts of a config to objects."""

import difflib
import inspect
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.utils import get_object, instantiate
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

import cbsnet
from cbsnet.errors import UserError
from cbsnet.training.run_folder import PLACE_KEY

Config = dict[str, Any]
T = TypeVar("T")

# The wheel has the configs inside the package, and a checkout has them beside it.
_PACKAGE = Path(cbsnet.__file__).parent
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

# Hydra's grammar trips on the spaces, commas and Chinese in paths and labels, so these go round it.
_PATH_KEY = re.compile(rf"run_dir|runs|{PLACE_KEY.pattern}")
_NAMES_KEY = re.compile(r"(data|mix\.\w+)\.(classes|labelled|exclude|label_map|source_pattern|name)")

_PLAIN_TYPES: dict[type, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
}


def load_config(name: str, overrides: Sequence[str]) -> Config:
    """Compose configs/`name`.yaml with the overrides, and resolve it."""
    for_hydra, literals = [], {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals and not re.match(r"~\w+\.", key):
            raise UserError(f"'{override}' is not an override. Write key=value, in quotes if it has spaces.")
        if _PATH_KEY.fullmatch(key := key.lstrip("+")):
            literals[key] = _path_value(text)
        elif _NAMES_KEY.fullmatch(key):
            literals[key] = _names_value(key, text)
        else:
            for_hydra.append(override)
    config = _compose(name, for_hydra)
    _refuse_idle_settings(name, config)
    for key, value in literals.items():
        *parents, leaf = key.split(".")
        section = config
        for parent in parents:
            section = section.get(parent) or {}
        can_be_added = key == "trainer.start_from" and name == "train"
        if leaf not in section and not can_be_added:
            raise UserError(f"{key} does not apply here. To use your own photos, add data=folder.")
        section[leaf] = section[leaf] | value if leaf == "label_map" else value
    return config


def _refuse_idle_settings(name: str, config: Config) -> None:
    """Hydra lets + add any key, such as +lr=0.1, though nothing would read it."""
    primary = yaml.safe_load((CONFIGS / f"{name}.yaml").read_bytes())
    groups = [group for entry in primary.get("defaults", []) if isinstance(entry, dict) for group in entry]
    if idle := [key for key in config if key not in (*primary, *groups)]:
        raise UserError(_no_such_setting(idle[0]))
    if "mix" in config and not isinstance(config["mix"], dict):
        raise UserError("Add a set to the mix with +data@mix.KEY=folder mix.KEY.root=DIR.")


def _path_value(text: str) -> str | bool | None:
    words = {"true": True, "false": False, "null": None, "": None}
    if text.lower() in words:
        return words[text.lower()]
    return str(Path(text.strip("'\"")).expanduser().resolve())


def _names_value(key: str, text: str) -> Any:
    if key.endswith((".name", ".source_pattern")):
        return text
    is_map = key.endswith(".label_map")
    brackets = "{}" if is_map else "[]"
    inside = text.strip().removeprefix(brackets[0]).removesuffix(brackets[1]).replace("，", ",")  # noqa: RUF001
    items = [item.strip(" '\"") for item in inside.split(",") if item.strip()]
    if not is_map:
        return None if items == ["null"] else items
    pairs = [re.split(r"['\"\s]*[:=]['\"\s]*", item) for item in items]
    if any(len(pair) != 2 for pair in pairs):
        raise UserError(f"Write {key} as '{{label: class, other label: class}}', not as '{text}'.")
    return dict(pairs)


def _compose(name: str, overrides: list[str]) -> Config:
    try:
        with initialize_config_dir(str(CONFIGS), version_base="1.3"):
            config: Any = OmegaConf.to_container(compose(name, overrides), resolve=True)
    except MissingConfigException as error:
        choices = f" Choose from {', '.join(error.options)}." if error.options else ""
        raise UserError(f"There is no config {error.missing_cfg_file}.{choices}") from None
    except OverrideParseException as error:
        raise UserError(f"Cannot read the override {error.override}.") from None
    except (HydraException, OmegaConfBaseException) as error:
        if unknown := re.match(r"Could not override '([^']+)'", str(error)):
            raise UserError(_no_such_setting(unknown[1])) from None
        raise UserError(str(error)) from None
    return config


def _no_such_setting(key: str) -> str:
    known = {path.name for path in CONFIGS.iterdir() if path.is_dir()}
    for path in CONFIGS.rglob("*.yaml"):
        group = "" if path.parent.name in ("configs", "experiment") else f"{path.parent.name}."
        for name, value in yaml.safe_load(path.read_bytes()).items():
            known |= (
                {f"{group}{name}.{inner}" for inner in value} if isinstance(value, dict) else {group + name}
            )
    guesses = difflib.get_close_matches(key, known - {key}, n=1)
    return f"There is no setting {key}." + (f" Did you mean {guesses[0]}?" if guesses else "")


def checked(kind: type[T], values: Mapping[str, Any], section: str) -> T:
    """The dataclass `kind`, from values whose names and types must fit its fields."""
    try:
        settings: Any = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(kind), values))
    except OmegaConfBaseException as error:
        raise UserError(f"{section}.{error.full_key}: {str(error).splitlines()[0]}") from None
    return settings


def build(config: Config, section: str, **arguments: Any) -> Any:
    """Call the section's `_target_`. Never pass a config that was read from a run or a model file."""
    try:
        _check_argument_types(config[section], section)
        return instantiate(config[section], _convert_="all", _partial_=True)(**arguments)
    except (HydraException, ImportError, TypeError, ValueError, RuntimeError) as error:
        cause = error.__cause__ if isinstance(error, HydraException) and error.__cause__ else error
        raise UserError(f"The settings of {section} are wrong: {cause}") from None


def _check_argument_types(values: Mapping[str, Any], section: str) -> None:
    """Python would take a misspelt `flase` for true."""
    parameters = inspect.signature(get_object(values["_target_"])).parameters if "_target_" in values else {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            _check_argument_types(value, f"{section}.{name}")
        elif name in parameters and (wanted := parameters[name].annotation) in _PLAIN_TYPES:
            fitting, description = _PLAIN_TYPES[wanted]
            if type(value) not in fitting:
                raise UserError(f"{section}.{name} is {description}, not '{value}'.")
