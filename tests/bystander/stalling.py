"""Runs a `bystander` command that stalls for good at the worst moment, so that a test can kill it there."""

import subprocess
import sys

PROGRAM = """
import sys, time, zipfile
import django, xlsxwriter

django.setup()
from annotation import batches
from annotation.models import Response
from bystander.cli import main

def stall(*args, **kwargs):
    print("stalled", flush=True)
    time.sleep(600)

def stall_once_responses_are_staged(rows, size=None, in_batches=batches.in_batches):
    yield from in_batches(rows, size)
    if Response.objects.filter(respondent__study__slug__startswith="_").count() > staged_before:
        stall()

staged_before = Response.objects.filter(respondent__study__slug__startswith="_").count()
for name in ("annotation.imports.writing", "annotation.archives.loading"):
    __import__(name, fromlist=["in_batches"]).in_batches = stall_once_responses_are_staged
zipfile.ZipFile.write = xlsxwriter.Workbook.close = stall
main()
"""


def stalled(install, *arguments):
    """An import or a restore stalls with its rows staged, a backup with its copy made, and a workbook half written."""
    command = [sys.executable, "-P", "-c", PROGRAM, *map(str, arguments)]
    env = install.env | {"DJANGO_SETTINGS_MODULE": "bystander.settings"}
    process = subprocess.Popen(command, cwd=install.folder, env=env, stdout=subprocess.PIPE, text=True)
    assert "stalled\n" in iter(process.stdout.readline, "")
    return process


def kill(*processes):
    for process in processes:
        process.kill()
        process.communicate()
