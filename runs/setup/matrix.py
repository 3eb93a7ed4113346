"""A matrix file: many runs, with shared defaults."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from django.conf import settings
from pydantic import ValidationError

from annotation.errors import BystanderError, Fault, FaultyFileError, quote, suggest
from annotation.files.text import unreadable
from annotation.files.yaml.reading import Location, YamlFile
from annotation.models import Study
from runs.setup.options import RunOptions, option_problems, split_commas
from runs.setup.starting import RunPlan
from runs.workloads.options.declaring import options_of
from runs.workloads.options.prompt_files import read_prompt_file

MOST_RUNS = 200
KEYS = (*RunOptions.model_fields, "tags")
UNSET = ("", "null", "~")  # how a run takes back a default


def bundled_matrices() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(settings.BUNDLED_STUDIES_DIR.glob("*/matrix.yaml"))}


def read_matrix(
    name: str, study: Study, overrides: Mapping[str, Any] | None = None, only: Collection[str] = ()
) -> list[RunPlan]:
    """Plans the runs of a matrix. `name` is a file or a bundled matrix.

    `only` keeps the runs that have one of these labels, groups or tags.
    """
    path = Path(name)
    file = YamlFile(path if path.is_file() else bundled_matrices().get(name, path))
    entries = read_entries(file)
    check_names(only, entries)
    plans: dict[object, RunPlan] = {}
    for index, entry in enumerate(entries):
        if only and names_of(entry).isdisjoint(only):
            continue
        plan = plan_for(file, index, entry, overrides or {}, study)
        if plan is None:
            continue
        identity = plan.label or (plan.model.identity, plan.design.identity)
        if identity in plans:
            add_fault(file, ("runs", index), "This repeats an earlier run or its label. Give it a label of its own.")
        else:
            plans[identity] = plan
    if file.faults:
        raise FaultyFileError(*file.faults)
    return list(plans.values())


def read_entries(file: YamlFile) -> list[dict[str, Any]]:
    """Each run's keys, with the defaults filled in."""
    defaults, runs = file.data.get("defaults") or {}, file.data.get("runs")
    for key in file.data.keys() - {"defaults", "runs"}:
        add_fault(file, (key,), f"{quote(key)} is not a known key. A matrix has 'defaults' and 'runs'.")
    if not isinstance(defaults, dict):
        raise unreadable(file.path, "'defaults' must hold keys and values.", file.line_of(("defaults",)))
    if not (isinstance(runs, list) and 0 < len(runs) <= MOST_RUNS and all(isinstance(run, dict) for run in runs)):
        message = f"'runs' must list from 1 to {MOST_RUNS} runs, each with keys such as 'model'."
        raise unreadable(file.path, message, file.line_of(("runs",)))
    check_empty_keys(file, ("defaults",), defaults)
    entries = []
    for index, run in enumerate(runs):
        check_empty_keys(file, ("runs", index), run)
        entries.append({key: value for key, value in (defaults | run).items() if value not in UNSET})
    return entries


def check_empty_keys(file: YamlFile, location: Location, keys: dict[str, Any]) -> None:
    """Finds unknown keys with no value. Between braces, YAML reads `temperature: 0,5` as 0 and a key `5`."""
    for key, value in keys.items():
        if value == "" and key not in KEYS:
            advice = suggest(key, KEYS) or " If it is part of a value with a comma, put quotes around that value."
            add_fault(file, (*location, key), f"{quote(key)} is not a known key.{advice}")


def check_names(names: Collection[str], entries: list[dict[str, Any]]) -> None:
    known = set()
    for entry in entries:
        known |= names_of(entry)
    for name in names:
        if name not in known:
            raise BystanderError(f"No run has the label, group or tag {quote(name)}.{suggest(name, known)}")


def names_of(entry: dict[str, Any]) -> set[str]:
    """A run's label, group and tags."""
    tags = split_commas(entry.get("tags", []))
    return {name.strip() for name in (entry.get("label"), entry.get("group"), *tags) if isinstance(name, str)}


def plan_for(
    file: YamlFile, index: int, entry: dict[str, Any], overrides: Mapping[str, Any], study: Study
) -> RunPlan | None:
    """Plans one run, or adds its faults to the file's."""

    def location_of(key: str) -> Location:
        is_default = key in entry and key not in file.data["runs"][index]
        return ("defaults", key) if is_default else ("runs", index, key)

    # An address and its key replace only a custom server's, so that one flag moves a matrix's open models.
    kept_out = () if "base_url" in entry else ("base_url", "api_key_env")
    given = {key: value for key, value in entry.items() if key != "tags"}
    try:
        for key, option in options_of(RunOptions).items():
            if option.flag.reads_file and isinstance(given.get(key), str):
                given[key] = read_prompt_file(file.path.parent / given[key])
        given |= {key: value for key, value in overrides.items() if key not in kept_out}
        plan = RunOptions.model_validate(given).plan()
        plan.asker_for(study)  # raises if it does not fit the study
        return plan
    except ValidationError as error:
        for key, problem in option_problems(error):
            add_fault(file, location_of(key), f"{key} {problem}")
    except FaultyFileError as error:
        file.faults += error.faults
    except BystanderError as error:
        add_fault(file, ("runs", index), str(error))
    return None


def add_fault(file: YamlFile, location: Location, message: str) -> None:
    file.faults.append(Fault(str(file.path), file.line_of(location), message))
