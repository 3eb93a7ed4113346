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
from runs.setup.starting import Plan
from runs.workloads.options.declaring import options_of
from runs.workloads.options.prompt_files import read_prompt_file

MOST_RUNS = 200
KEYS = (*RunOptions.model_fields, "tags")
UNSET = ("", "null", "~")  # how a run takes back a default


def bundled_matrices() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(settings.BUNDLED_STUDIES_DIR.glob("*/matrix.yaml"))}


def read_matrix(
    name: str, study: Study, overrides: Mapping[str, Any] | None = None, only: Collection[str] = ()
) -> list[Plan]:
    """`name` is a file or a bundled matrix. `only` keeps the runs with one of these labels, groups or tags."""
    file = YamlFile(Path(name) if Path(name).is_file() else bundled_matrices().get(name, Path(name)))
    entries = entries_in(file)
    known = {name for entry in entries for name in names_of(entry)}
    if unknown := [name for name in only if name not in known]:
        raise BystanderError(f"No run has the label, group or tag {quote(unknown[0])}.{suggest(unknown[0], known)}")
    chosen = {index: entry for index, entry in enumerate(entries) if not only or names_of(entry) & {*only}}
    plans: dict[object, Plan] = {}
    for index, entry in chosen.items():
        if plan := plan_for(file, index, entry, overrides or {}, study):
            identity = plan.label or (plan.model.identity, plan.design.identity)
            if plans.setdefault(identity, plan) is not plan:
                fault(file, ("runs", index), "This repeats an earlier run or its label. Give it a label of its own.")
    if file.faults:
        raise FaultyFileError(*file.faults)
    return list(plans.values())


def entries_in(file: YamlFile) -> list[dict[str, Any]]:
    defaults, runs = file.data.get("defaults") or {}, file.data.get("runs")
    for key in file.data.keys() - {"defaults", "runs"}:
        fault(file, (key,), f"{quote(key)} is not a known key. A matrix has 'defaults' and 'runs'.")
    if not isinstance(defaults, dict):
        raise unreadable(file.path, "'defaults' must hold keys and values.", file.line_of(("defaults",)))
    if not (isinstance(runs, list) and 0 < len(runs) <= MOST_RUNS and all(isinstance(run, dict) for run in runs)):
        message = f"'runs' must list from 1 to {MOST_RUNS} runs, each with keys such as 'model'."
        raise unreadable(file.path, message, file.line_of(("runs",)))
    for location, keys in [(("defaults",), defaults), *((("runs", index), run) for index, run in enumerate(runs))]:
        for key in (key for key, value in keys.items() if value == "" and key not in KEYS):
            # Between braces, YAML reads `temperature: 0,5` as 0 and a key `5`.
            advice = suggest(key, KEYS) or " If it is part of a value with a comma, put quotes around that value."
            fault(file, (*location, key), f"{quote(key)} is not a known key.{advice}")
    return [{key: value for key, value in (defaults | run).items() if value not in UNSET} for run in runs]


def names_of(entry: dict[str, Any]) -> set[str]:
    tags = split_commas(entry.get("tags", []))
    return {name.strip() for name in (entry.get("label"), entry.get("group"), *tags) if isinstance(name, str)}


def plan_for(
    file: YamlFile, index: int, entry: dict[str, Any], overrides: Mapping[str, Any], study: Study
) -> Plan | None:
    def place(key: str) -> Location:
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
        plan.asker_for(study)
        return plan
    except ValidationError as error:
        for key, problem in option_problems(error):
            fault(file, place(key), f"{key} {problem}")
    except FaultyFileError as error:
        file.faults += error.faults
    except BystanderError as error:
        fault(file, ("runs", index), str(error))
    return None


def fault(file: YamlFile, location: Location, message: str) -> None:
    file.faults.append(Fault(str(file.path), file.line_of(location), message))
