"""Lists the Python names that a release promises, with their arguments. Run it with that release's own Python:

    cd RELEASE && .venv/bin/python PATH/TO/make_list.py > PATH/TO/released/COMMIT.json

A name is promised if the manual mentions it, a package exports it, or one package imports it from another.
"""

import ast
import dataclasses
import inspect
import json
import re
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path

PACKAGES = ("bystander", "annotation", "surveys", "runs", "analysis", "scenes")
DOTTED_NAME = re.compile(rf"\b(?:{'|'.join(PACKAGES)})(?:\.\w+)+")


def imported(dotted):
    """What `from a.b import c` gives."""
    module, _, name = dotted.rpartition(".")
    return getattr(__import__(module, fromlist=[name]), name)


def exists(dotted):
    try:
        imported(dotted)
    except (ImportError, AttributeError):
        return False
    return True


def is_ours(module):
    return (module or "").split(".")[0] in PACKAGES


def modules():
    for package in PACKAGES:
        for path in sorted(Path(package).rglob("*.py")):
            if path.name != "__main__.py":
                yield ".".join(path.with_suffix("").parts), ast.parse(path.read_text())


def defined_in(tree):
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (part.id for part in ast.walk(target) if isinstance(part, ast.Name))


def exported():
    for module, tree in modules():
        if module.endswith(".__init__"):
            package = module.removesuffix(".__init__")
            names = [*getattr(import_module(package), "__all__", []), *defined_in(tree)]
            yield from (f"{package}.{name}" for name in names)


def imported_across_packages():
    """With `from a import module`, that is the module and whatever is read from it."""
    for module, tree in modules():
        others = set(PACKAGES) - {module.split(".")[0]}
        sources = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and str(node.module).split(".")[0] in others:
                sources |= {name.asname or name.name: f"{node.module}.{name.name}" for name in node.names}
        yield from sources.values()
        for node in ast.walk(tree):
            if not (isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)):
                continue
            source = sources.get(node.value.id)
            if source and inspect.ismodule(imported(source)):
                yield f"{source}.{node.attr}"
        if ".migrations." in module:
            yield from filter(exists, DOTTED_NAME.findall(ast.unparse(tree)))


def mentioned_in_manual():
    """Full names and files, and also the bare names that stand in code on a page which has a full one."""
    for page in [*Path().glob("*.md"), *Path("docs").glob("*.md")]:
        text = page.read_text()
        files = re.findall(rf"\b((?:{'|'.join(PACKAGES)})(?:/\w+)+)\.py", text)
        yield from filter(exists, (file.replace("/", ".") for file in files))
        full_names = DOTTED_NAME.findall(text)
        yield from filter(exists, full_names + [name.rpartition(".")[0] for name in full_names if name.count(".") > 1])
        if full_names:
            code = " ".join(re.findall(r"```python(.*?)```", text, re.DOTALL) + re.findall(r"`([^`\n]+)`", text))
            words = set(re.findall(r"\w+", code))
            for module, tree in modules():
                if any(name.startswith(module) for name in full_names):
                    yield from (f"{module}.{name}" for name in defined_in(tree) if name in words)


def arguments_of(thing):
    """Such as ["study", "warn=", "*", "actor"], where "=" marks one that may be left out."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    arguments = []
    for parameter in parameters:
        if parameter.kind == parameter.VAR_KEYWORD:
            arguments.append("**")
        elif parameter.kind == parameter.VAR_POSITIONAL:
            arguments.append("*args")
        else:
            if parameter.kind == parameter.KEYWORD_ONLY and not {"*", "*args"} & set(arguments):
                arguments.append("*")
            arguments.append(parameter.name + ("" if parameter.default is parameter.empty else "="))
    return arguments


def members_of(kind):
    members = {field.name: None for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}
    for base in reversed([base for base in kind.__mro__ if is_ours(base.__module__)]):
        members |= dict.fromkeys(vars(base).get("__annotations__", {}))
        for name, member in vars(base).items():
            is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
            if is_method and is_ours(getattr(member, "__module__", None)):
                members[name] = arguments_of(getattr(kind, name))
            elif isinstance(member, property | cached_property) or name.isupper():
                members[name] = None
    return {name: arguments for name, arguments in sorted(members.items()) if not name.startswith("_")}


def described(thing):
    if inspect.ismodule(thing):
        return {"kind": "module"}
    if inspect.isclass(thing):
        return {"kind": "class", "arguments": arguments_of(thing), "members": members_of(thing)}
    if inspect.isfunction(inspect.unwrap(thing)):
        return {"kind": "function", "arguments": arguments_of(thing)}
    return {"kind": "value"}


def main():
    import django

    import_module("bystander")
    django.setup()
    from celery import current_app

    from annotation.jobs import JobKind

    current_app.loader.import_default_modules()
    names = {*exported(), *imported_across_packages(), *mentioned_in_manual()}
    public = sorted(name for name in names if "._" not in name)
    every_module = [module.removesuffix(".__init__") for module, _ in modules() if ".migrations" not in module]
    everything = [thing for module in every_module for thing in vars(import_module(module)).values()]
    jobs = {kind.name: arguments_of(kind.function) for kind in everything if type(kind) is JobKind}
    tasks = {name: arguments_of(task.run) for name, task in current_app.tasks.items() if is_ours(name)}
    parts = {"names": {name: described(imported(name)) for name in public}, "jobs": jobs, "tasks": tasks}
    parts["modules"] = dict.fromkeys(every_module)
    blocks = []
    for title, entries in parts.items():
        lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in sorted(entries.items()))
        blocks.append(f'"{title}": {{\n{lines}\n}}')
    sys.stdout.write("{\n" + ",\n".join(blocks) + "\n}\n")


if __name__ == "__main__":
    main()
