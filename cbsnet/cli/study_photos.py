"""The sets of photos that a study's rows are scored on."""

from collections.abc import Sequence

from cbsnet.cli.config import CONFIGS, Config, load_config
from cbsnet.cli.data_config import open_source
from cbsnet.cli.study_plan import Plan
from cbsnet.data.sample import PARTS
from cbsnet.errors import UserError
from cbsnet.studies.comparison.keys import classes_key, key_of
from cbsnet.studies.comparison.photo_sets import PhotoSet, own_sets
from cbsnet.training.held_out import choose_part, in_models_classes, not_learnt_from, rebar_counts_as_spalling
from cbsnet.training.run_data import RunData, SavedSplit
from cbsnet.training.run_folder import without_places


def data_key(shared: Config, data: RunData, split: SavedSplit) -> str:
    """Of the photos, their labels and how those are read, wherever they lie."""
    config, samples = without_places(shared), [each for part in PARTS for each in data.part(split, part)]
    return key_of(config["data"], config["mix"], split, classes_key(samples, data.classes))


def photo_sets(
    plan: Plan, data: RunData, split: SavedSplit, own_key: str
) -> tuple[list[PhotoSet], list[PhotoSet]]:
    """The main sets, and then those that only some columns name."""
    own = own_sets(data, split, own_key)
    main = [_other_set(name, settings, plan.shared, data, split) for name, settings in plan.score_on.items()]
    main = main or [own["test"]]
    further = [each for name, each in own.items() if name in plan.study.named_sets - {main[0].name}]
    names = [each.name for each in (*main, *further)]
    for row in plan.rows:
        if unknown := sorted(row.predictions.keys() - names):
            raise UserError(
                f"This study scores {', '.join(names)}, not {unknown[0]}. "
                f"Say which photos are predicted, as in row.{row.key}.predictions.{names[0]}=PATH."
            )
    return main, further


def _other_set(
    name: str, settings: Sequence[str], shared: Config, data: RunData, split: SavedSplit
) -> PhotoSet:
    """The photos are chosen as `cbsnet evaluate` chooses them."""
    part = dict(setting.partition("=")[::2] for setting in settings).get("part", "unseen")
    if part not in ("unseen", "all", *PARTS):
        raise UserError(f"score_on.{name}.part is unseen, all, train, val or test, not '{part}'.")
    is_known = (CONFIGS / "data" / f"{name}.yaml").exists()
    overrides = [f"data={name}"] if is_known else ["data=folder", f"data.name={name}"]
    overrides += [f"data.{setting}" for setting in settings if not setting.startswith("part=")]
    config = load_config("train", [f"budget={shared['budget']['name']}", *overrides])["data"]

    source = open_source(config, f"score_on.{name}")
    chosen = choose_part(in_models_classes(source, data.classes, data.untaught), source, part)
    if not (samples := not_learnt_from(chosen, split)):
        raise UserError(f"No photo of {name} is left to score that the rows would not learn from.")
    synthetic = source.labelled_set.synthetic
    description = f"{len(samples)} photos of {name}" + (" (synthetic)" if synthetic else "")
    if len(samples) < len(chosen):
        description += f", less {len(chosen) - len(samples)} that were learnt from"
    files = [(each.name, each.fingerprint(), each.labels_fingerprint()) for each in samples]
    key = key_of(config | {"root": None}, files, classes_key(samples, data.classes))
    if rebar_counts_as_spalling(source, data.classes, data.untaught):
        description, key = f"{description}, with rebar counted as spalling", key_of(key, "rebar as spalling")
    return PhotoSet(name, description, samples, synthetic, key)
