"""Paths of the packaged configs and the shipped models."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
SHIPPED_DIR = _PACKAGE / "shipped"
# Inside the package in a wheel; at the repository root in a checkout.
CONFIG_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
# Sentinel values that a path setting accepts.
GENERATED, AUTO = "generated", "auto"
