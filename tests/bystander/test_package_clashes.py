import subprocess
import sys

import pytest


def run_in(install, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=install.folder, env=install.env, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["analysis", "annotation"])
def test_a_script_that_hides_one_of_our_packages_is_named(install, name):
    (install.folder / f"{name}.py").write_text("import bystander.notebook\n")

    result = run_in(install, f"{name}.py")

    assert f"{name}.py hides Bystander's own package '{name}'" in result.stderr.splitlines()[-1]


def test_the_command_names_such_a_file_too_and_a_folder_of_results_is_no_clash(install):
    (install.folder / "analysis").mkdir()
    (install.folder / "runs.py").touch()

    result = run_in(install, "-m", "bystander", "--help")

    assert result.stderr.startswith(f"Error: {install.folder / 'runs.py'} hides Bystander's own package 'runs'")
