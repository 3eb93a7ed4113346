import json

import pytest
from django.core.management import call_command

from annotation.files.study_file.reading import bundled_studies, read_study
from annotation.models import Study
from annotation.studies.lifecycle import create_study


def test_a_normreact_study_stored_with_no_factors_opens_and_can_gain_them(db):
    path = bundled_studies()["normreact"]
    stored = json.loads(create_study(read_study(path), actor="test").spec_json)
    del stored["factors"]
    Study.objects.update(spec_json=json.dumps(stored))
    assert Study.objects.get().spec.factors == {}

    call_command("study", "update", path)

    assert Study.objects.get().spec.factors == {"gender": ["male", "female"]}


@pytest.mark.parametrize(
    ("items", "factors"),
    [
        ("id,text,actor\na,Al lied.,Al\n", []),
        ("id,text,actor,gender\na,Al lied.,Al,man\nb,Bea lied.,Bea,woman\n", []),
        ("id,text,actor,gender\na,Al lied.,Al,male\nb,Bea lied.,Bea,female\n", ["gender"]),
    ],
)
def test_a_study_that_extends_it_has_the_factor_only_if_its_items_do(tmp_path, items, factors):
    (tmp_path / "items.csv").write_text(items)
    (tmp_path / "study.yaml").write_text("extends: normreact\nslug: mine\nitems: items.csv\nitems_per_rater: 1\n")

    assert list(read_study(tmp_path / "study.yaml").spec.factors) == factors
