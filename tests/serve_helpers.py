"""A tiny model for `stylecap serve`, and an entry point whose rewrites are predictable."""

import json
import shutil
import time
from pathlib import Path

STORED = Path(__file__).parent / "stored"
STYLES = ["pirate", "poet", "noir", "nature_documentary"]


def create_tiny_model(model_dir, styles=STYLES):
    """Save a captioner on pixels, and a random style transfer model that offers `styles`."""
    adapter_dir = STORED / "networks/style_transfer"
    shutil.copytree(STORED / "models/semstyle_plus", model_dir)
    shutil.copyfile(adapter_dir / "weights.safetensors", model_dir / "restyler/weights.safetensors")
    network = json.loads((adapter_dir / "network.json").read_text())
    del network["pretrained"]
    for key in ("name", "reranker"):
        network["model"][key] = str(adapter_dir / network["model"][key])
    [spec] = network["schema"]["word_lists"]["poet"]
    network["schema"]["word_lists"] = {style: [spec.replace("poet", style)] for style in styles}
    (model_dir / "restyler/network.json").write_text(json.dumps(network))
    manifest = json.loads((model_dir / "model.json").read_text())
    manifest["stages"][-1]["decode"] = {"sample": True, "strength": 0.7}
    (model_dir / "model.json").write_text(json.dumps(manifest))
    return model_dir


def run_command(release_file):
    """Run `stylecap` with a restyler that appends the style, the strength and the rank.

    The style `poet` still samples from the random decoder, so it falls back to its input. The style
    `noir` blocks until `release_file` exists.
    """
    from stylecap.cli.main import main
    from stylecap.process import import_lightning_lazily, tune_process

    tune_process()
    import_lightning_lazily()
    from stylecap.models.style_transfer.model import StyleTransferModel

    original_restyle = StyleTransferModel.restyle

    def restyle(model, sentences, style, config, seeds):
        if style == "poet":
            return original_restyle(model, sentences, style, config, seeds)
        while style == "noir" and not Path(release_file).exists():
            time.sleep(0.1)
        suffix = f"{model.style_specs[style].description} {config.strength:.1f}"
        return [
            [(f"{sentence} {suffix} #{index + 1}", 0.0) for index in range(config.n_best)]
            for sentence in sentences
        ]

    StyleTransferModel.restyle = restyle
    main()
