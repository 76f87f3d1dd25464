"""A study's YAML and the user's overrides, to the config of each row."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cbsnet.cli.config import Config, checked, load_config
from cbsnet.cli.study_file import read_study
from cbsnet.cli.train import train_config
from cbsnet.errors import UserError
from cbsnet.studies.comparison.study import OWN_SETS, Row, Study
from cbsnet.training.run_folder import flatten

_OWN_KEYS = ("run_dir", "runs", "export", "timing", "outside_threshold")
_SAME_FOR_ALL = (
    *("data.", "mix.", "budget.", "input.mode", "input.size", "input.augment", "input.defect_share"),
    *("trainer.max_steps", "trainer.epochs", "trainer.batch_size"),
)


@dataclass
class Settings:
    """configs/compare.yaml explains each."""

    study: str | None
    rows: list[str] | None
    seeds: list[int]
    run_dir: str | None
    runs: str | None
    export: bool
    outside_threshold: float
    timing: dict[str, int | None]


@dataclass
class RowPlan:
    key: str
    row: Row
    seeds: list[int]
    overrides: list[str] = field(default_factory=list)  # all that `train` needs, but for seed and run_dir
    predictions: dict[str, Path] = field(default_factory=dict)


@dataclass
class Plan:
    name: str
    study: Study
    settings: Settings
    shared: Config  # of a run without any row's overrides
    rows: list[RowPlan]
    score_on: dict[str, list[str]]
    launcher: list[str]
    changes: list[str]  # the overrides that a reader of the table should know of


def plan_study(overrides: Sequence[str]) -> Plan:
    given = _sorted_by_purpose(overrides)
    settings = _settings(given["own"])
    study = read_study(settings.study)
    shared = [*study.overrides, *given["shared"]]
    config = train_config(shared)
    if config["trainer"]["devices"] not in (None, 1) or config["trainer"]["num_nodes"] != 1:
        raise UserError("A study's runs take one device each. To run many at once, add hydra/launcher=.")
    # The default budget follows the hardware, which may be another where a launcher runs the row.
    pinned = [] if "budget" in map(_key, shared) else [f"budget={config['budget']['name']}"]
    shared = [*pinned, *shared, "trainer.devices=1"]

    rows = _picked(_row_plans(study, settings.seeds, given["row"]), settings.rows)
    varied = {_key(override) for row in study.rows.values() for override in row.overrides}
    if clash := sorted(varied.intersection(map(_key, given["shared"]))):
        raise UserError(
            f"The rows of this study differ in {clash[0]}. Set it for one, as row.KEY.{clash[0]}=."
        )
    for plan in rows:
        if plan.row.method == "trained":
            plan.overrides = [*shared, *plan.row.overrides, *plan.overrides]
            _require_same_conditions(plan, config)
        elif plan.overrides:
            raise UserError(f"{plan.row.label} is not trained here, so {plan.overrides[0]} does not apply.")
    changes = _worth_saying([*given["shared"], *given["row"], *given["score_on"]])
    score_on = _other_sets(given["score_on"]) or study.score_on
    if odd := [name for name in score_on if name in OWN_SETS or not name.replace("-", "_").isidentifier()]:
        raise UserError(
            f"Give the set '{odd[0]}' in score_on another name: one word, not {', '.join(OWN_SETS)}."
        )
    name = Path(str(settings.study)).stem
    return Plan(name, study, settings, config, rows, score_on, given["hydra"], changes)


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _items(text: str) -> list[str]:
    """`[a,b]`, or `a,b`, or `a`."""
    return [item for part in text.strip("'\" []").split(",") if (item := part.strip("'\" "))]


def _sorted_by_purpose(overrides: Sequence[str]) -> dict[str, list[str]]:
    given = defaultdict(list)
    for override in overrides:
        head = _key(override).replace("/", ".").partition(".")[0]
        is_own = head in (*_OWN_KEYS, "study", "rows", "seed", "seeds")
        given["own" if is_own else head if head in ("row", "score_on", "hydra") else "shared"].append(
            override
        )
    return given


def _settings(overrides: Sequence[str]) -> Settings:
    for_hydra, typed = [], Config()
    for override in overrides:
        key, text = _key(override), override.partition("=")[2]
        if key in ("seed", "seeds"):
            typed["seeds"] = _seeds(text)
        elif key in ("study", "rows"):
            typed[key] = text if key == "study" else _items(text)
        else:
            for_hydra.append(override)
    config = load_config("compare", for_hydra)
    # OmegaConf would take a ${ in a path for an interpolation.
    settings = checked(Settings, config | {"run_dir": None, "runs": None}, "compare")
    vars(settings).update(typed, run_dir=config["run_dir"], runs=config["runs"])
    return settings


def _seeds(text: str) -> list[int]:
    if not (items := _items(text)) or not all(item.isdecimal() for item in items):
        raise UserError(f"Seeds are whole numbers from 0, as in 'seeds=[0,1,2]', not '{text}'.")
    return list(dict.fromkeys(map(int, items)))


def _row_plans(study: Study, seeds: list[int], overrides: Sequence[str]) -> dict[str, RowPlan]:
    """`row.KEY.` gives one row an override or its own seeds. Predictions may also add a row."""
    plans = {key: RowPlan(key, row, seeds) for key, row in study.rows.items()}
    for override in overrides:
        name, _, text = override.partition("=")
        signs, _, rest = name.partition("row.")
        key, _, setting = rest.partition(".")
        kind, _, photos = setting.partition(".")
        if kind == "predictions":
            plans.setdefault(key, RowPlan(key, Row(key, method="outside"), seeds))
        if key not in plans or not setting:
            raise UserError(f"Write '{name}' as row.KEY.SETTING, with a KEY from {', '.join(plans)}.")
        if kind == "predictions" and plans[key].row.method == "outside":
            plans[key].predictions[photos or "test"] = Path(text.strip("'\"")).expanduser().resolve()
        elif setting in ("seed", "seeds"):
            plans[key].seeds = _seeds(text)
        else:
            plans[key].overrides.append(f"{signs}{setting}={text}")
    return plans


def _picked(plans: dict[str, RowPlan], keys: list[str] | None) -> list[RowPlan]:
    if unknown := [key for key in keys or () if key not in plans]:
        raise UserError(f"This study has no row {unknown[0]}. Choose from {', '.join(plans)}.")
    return [plan for key, plan in plans.items() if not keys or key in keys]


def _require_same_conditions(plan: RowPlan, shared: Config) -> None:
    try:
        own, others = dict(flatten(train_config(plan.overrides))), dict(flatten(shared))
    except UserError as error:
        hint = "An override for a single row starts with row.KEY."
        raise UserError(f"In the row {plan.key}: {error}\n{hint}") from None
    for key in own | others:
        if key.startswith(_SAME_FOR_ALL) and own.get(key) != others.get(key):
            raise UserError(f"All rows share their data and budget, so {plan.key} cannot have its own {key}.")


def _other_sets(overrides: Sequence[str]) -> dict[str, list[str]]:
    """`score_on=[a,b]` names sets, and `score_on.a.root=DIR` names one and gives it a setting."""
    sets: dict[str, list[str]] = {}
    for override in overrides:
        text = override.partition("=")[2]
        name, _, setting = _key(override).partition(".")[2].partition(".")
        if name and not setting:
            raise UserError(f"Say where the photos are with score_on.{name}.root=DIR.")
        for each in [name] if name else _items(text):
            sets.setdefault(each, []).extend([f"{setting}={text}"] if setting else [])
    return sets


def _worth_saying(overrides: Sequence[str]) -> list[str]:
    """Not what the table says in other ways, nor places on the user's disk."""
    idle = r"data|budget|score_on|.*\.root|row\.[^.]+\.(seeds?|predictions.*)"
    kept = (each for each in overrides if not re.fullmatch(idle, _key(each)))
    return [re.sub(r"((?:\.pretrained|\.start_from)=['\"]?).*[/\\](?=.)", r"\1", each) for each in kept]
