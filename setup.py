"""Builds the egg for scrapyd-deploy. pip and uv build from pyproject.toml, and never run this."""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).resolve().parent

# An egg cannot use __pycache__.
sys.dont_write_bytecode = True

# In a folder of its own, setuptools neither reads pyproject.toml nor leaves files in the project.
with tempfile.TemporaryDirectory() as stage, contextlib.chdir(stage):
    shutil.copytree(ROOT / "kbcrawler", "kbcrawler", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "deploy" / "kbcrawler_egg.py", ".")
    setup(
        name="kbcrawler-egg",
        packages=find_packages(),
        package_data={"kbcrawler": ["**/*"]},
        py_modules=["kbcrawler_egg"],
        entry_points={"scrapy": ["settings = kbcrawler_egg"]},
        zip_safe=True,
    )
