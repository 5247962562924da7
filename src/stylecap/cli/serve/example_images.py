"""The example photos of the page and of `make demo`."""

from importlib.metadata import PackageNotFoundError, files
from pathlib import Path

# CC0 photos in scikit-image's wheel, by Stefan van der Walt, Rachel Michetti and Lav Varshney.
_FILE_NAMES = {"Cat": "chelsea.png", "Coffee": "coffee.png", "Photographer": "camera.png"}


def find_example_images() -> dict[str, Path]:
    """Return each photo's path by its title, or an empty dict if scikit-image is not installed."""
    try:
        # The directory that holds them differs between releases.
        installed = {file.name: file for file in files("scikit-image") or []}
    except PackageNotFoundError:
        return {}
    return {
        title: Path(str(installed[name].locate()))
        for title, name in _FILE_NAMES.items()
        if name in installed
    }
