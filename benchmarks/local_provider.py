"""The local provider against one forward pass per option, on items of the bundled NormReact study.

python benchmarks/local_provider.py [--model HuggingFaceTB/SmolLM2-135M-Instruct] [--items 1] [--questions KEYS]
"""

import argparse
import os
import time

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "bystander.settings"
django.setup()

import torch  # noqa: E402

from annotation.files.study_file.reading import bundled_studies, read_study  # noqa: E402
from annotation.models import Item, Study  # noqa: E402
from runs.prompting.asking import Asker  # noqa: E402
from runs.providers import local, model_settings, open_provider  # noqa: E402
from runs.providers.base import Request  # noqa: E402
from runs.providers.language_model import best_device, load_model  # noqa: E402
from runs.setup.design import Design  # noqa: E402


def one_pass_per_option(request: Request) -> dict[str, list[float]]:
    model, scored = load_model(request["model"]), {}
    for key, question in request["questions"].items():
        prompt = local.prompt_for(request, key)
        scores = [model.plain_pass(prompt)[model.encode_code(code)[0]] for code in question["codes"]]
        scored[key] = torch.stack(scores).softmax(0).tolist()
    return scored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--items", type=int, default=1)
    parser.add_argument("--questions", default="", help="keys, with commas between (default: all)")
    given = parser.parse_args()
    file, model = read_study(bundled_studies()["normreact"]), model_settings(f"local:{given.model}")
    design = Design(questions=tuple(filter(None, given.questions.split(","))))
    asker, provider = Asker(Study(spec_json=file.spec.model_dump_json()), model, design), open_provider(model)
    items = [Item(pk=n, key=row.key, text=row.text, columns=row.columns) for n, row in enumerate(file.items)]
    requests = [provider.build_request(asker.first_call(item, "", 0).chat) for item in items[: given.items]]
    is_batched = load_model(given.model).takes_trees
    print(f"{given.model} on {best_device()}, with {torch.get_num_threads()} threads; in batches: {is_batched}")

    clocks = [(time.monotonic(), time.process_time())]
    ours = [provider.send(request).details["probabilities"] for request in requests]
    clocks.append((time.monotonic(), time.process_time()))
    plain = [one_pass_per_option(request) for request in requests]
    clocks.append((time.monotonic(), time.process_time()))

    pairs = [
        pair
        for a, b in zip(ours, plain, strict=True)
        for key in a
        for pair in zip(a[key].values(), b[key], strict=True)
    ]
    print(f"{len(pairs)} options; the largest difference in probability is {max(abs(a - b) for a, b in pairs):.1e}")
    for name, (start, middle, end) in zip(("Wall", "CPU"), zip(*clocks, strict=True), strict=True):
        fast, slow = (middle - start) / given.items, (end - middle) / given.items
        print(f"{name} time per item: {fast:.1f} s, against {slow:.1f} s: {slow / fast:.1f} times faster")


if __name__ == "__main__":
    main()
