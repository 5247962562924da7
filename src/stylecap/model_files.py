"""The files of a saved model, and the readers of them that need no torch."""

from pathlib import Path
from typing import Any

from stylecap.errors import StylecapError
from stylecap.files import read_json
from stylecap.hub import pin_records
from stylecap.locations import SHIPPED_DIR

FORMAT_VERSION = 2
# At the top of a model directory.
MANIFEST_FILE, FINGERPRINTS_FILE = "model.json", "trained_on.json"
# In the directory of each stage.
NETWORK_FILE, WEIGHTS_FILE = "network.json", "weights.safetensors"

DEFAULT_MODEL, DEFAULT_RESTYLER = "shipped", "shipped-styles"
# The names that may be given wherever a model directory may.
SHIPPED_MODELS = {
    DEFAULT_MODEL: SHIPPED_DIR / "small",
    "shipped-small": SHIPPED_DIR / "small",
    DEFAULT_RESTYLER: SHIPPED_DIR / "styles",
    "shipped-template": SHIPPED_DIR / "template",
}


def is_shipped_name(path: object) -> bool:
    """Return whether `path` names a shipped model. A local model of that name takes precedence."""
    return str(path) in SHIPPED_MODELS and _find_local_model_dir(str(path)) is None


def find_model_dir(path: str | Path) -> Path:
    """Return the model directory of `path`: itself, a run directory, or a shipped model's name."""
    if directory := _find_local_model_dir(path) or SHIPPED_MODELS.get(str(path)):
        return directory
    raise StylecapError(
        f"There is no model in {path}. Give a finished run's directory, the model/ in it, or one "
        f"of the names {', '.join(SHIPPED_MODELS)}."
    )


def _find_local_model_dir(path: str | Path) -> Path | None:
    root = Path(path).expanduser()
    candidates = (root / "model", root)
    return next((child for child in candidates if (child / MANIFEST_FILE).is_file()), None)


def read_training_fingerprints(path: str | Path | None) -> set[str]:
    """Return the fingerprints of the training examples of the model at `path`, if one is given."""
    return set(read_json(find_model_dir(path) / FINGERPRINTS_FILE)) if path else set()


def read_stage_entries(model_dir: Path) -> dict[Path, dict[str, Any]]:
    """Return each stage's entry in the manifest by the stage's directory, in execution order."""
    manifest = read_json(model_dir / MANIFEST_FILE)
    try:
        check_format_version(manifest["format"], model_dir)
        entries = {model_dir / Path(entry["name"]).name: entry for entry in manifest["stages"]}
        if not entries:
            raise ValueError("no stages")
    except (LookupError, TypeError, ValueError) as error:
        raise build_damaged_file_error(model_dir / MANIFEST_FILE, error) from error
    return entries


def list_stage_dirs(path: str | Path) -> list[Path]:
    """List the stage directories of the model or run at `path`, in execution order."""
    return list(read_stage_entries(find_model_dir(path)))


def pin_pretrained(stage_dir: Path) -> None:
    """Require the pretrained files that the network saved in `stage_dir` was trained with."""
    saved = read_json(stage_dir / NETWORK_FILE)
    try:
        pin_records(saved.get("pretrained", {}))
    except (AttributeError, LookupError, TypeError) as error:
        raise build_damaged_file_error(stage_dir / NETWORK_FILE, error) from error


def check_format_version(version: int, directory: Path) -> None:
    """Reject the `version` of a file in `directory` if a later release wrote it."""
    if version > FORMAT_VERSION:
        raise StylecapError(f"{directory} has format {version}. Upgrade stylecap.")


def build_damaged_file_error(path: Path, cause: Exception) -> StylecapError:
    """Build the error for a JSON file of a saved model that has an unexpected structure."""
    return StylecapError(f"{path} is damaged ({cause!r}). Restore it, or train the model again.")
