import re
import socket
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pytest
from django.core.management import call_command

from annotation.models import Study
from tests.support.install import ROOT
from tests.support.raters import Rater
from tests.support.studies import write_ratings, write_study


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["report", "absent", "--out", "x"], {}, "There is no study 'absent'"),
        (["study", "create", "absent.yaml"], {}, "absent.yaml: Cannot be read"),
        (["study", "list"], {"BYSTANDER_DATA_DIR": "/dev/null/data"}, "Not a directory"),
        (["study", "list"], {"BYSTANDER_PUBLIC_URL": "example.org"}, "BYSTANDER_PUBLIC_URL must look like"),
    ],
)
def test_a_failure_on_an_empty_data_folder_names_its_cause_without_a_traceback(install, arguments, environment, cause):
    install.env |= environment

    result = install.attempt(*arguments)

    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_busy_port_is_named(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = install.attempt("up", "--port", taken.getsockname()[1])

    assert (result.returncode, "Choose another with --port" in result.stderr) == (1, True)


def test_commands_can_start_together_on_an_empty_data_folder(install):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: install.run("study", "list"), range(3))) == ["", "", ""]


def test_compare_through_manage_py_needs_no_data_folder(install):
    install.command = [sys.executable, str(ROOT / "manage.py")]
    ratings = write_ratings(install.folder, "a,human,x,wrong,1")

    install.run("compare", ratings, "--questions", write_study(install.folder), "--out", "out")

    assert (install.folder / "out" / "report.html").is_file()
    assert not install.data_dir.exists()


def test_no_migration_is_missing(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")

    assert "No changes detected" in capsys.readouterr().out


def test_the_raters_path_loads_no_heavy_library(install):
    script = "import sys, bystander.wsgi, bystander.urls, runs.templatetags.runs; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], env=install.env, text=True).split()

    assert "surveys.views.rater" in loaded
    assert {"numpy", "matplotlib", "openai", "torch"}.isdisjoint(loaded)


def test_an_installed_copy_works_outside_the_checkout(install):
    environment = install.folder / "venv"
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", ROOT], check=True)
    # The dependencies are borrowed, to save minutes. The checkout is not, as a .pth file does not load others.
    [site_packages] = environment.glob("lib/*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install.command = [str(environment / "bin" / "bystander")]

    install.run("study", "create", "normreact")
    install.run("study", "open", "normreact")
    install.up()

    assert str(site_packages) in install.run("shell", "-c", "import surveys; print(surveys.__file__)")
    assert b"Content warning" in urlopen(install.printed("Rater link")).read()
    assert urlopen(f"{install.url}/static/bystander.css").status == 200


def test_the_readmes_first_study_can_be_created_and_answered(db, tmp_path):
    blocks = dict(re.findall(r"```(csv|yaml)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL))
    (tmp_path / "items.csv").write_text(blocks["csv"])
    (tmp_path / "office.yaml").write_text(blocks["yaml"])

    call_command("study", "create", str(tmp_path / "office.yaml"))
    call_command("study", "open", "office")

    assert Rater(Study.objects.get()).finish().respondent.responses.count() == 3
