"""Every experiment trains and is evaluated on a GPU."""

import math

import pytest

from stylecap.locations import CONFIG_DIR

pytestmark = pytest.mark.cuda

EXPERIMENTS = sorted(path.stem for path in (CONFIG_DIR / "experiment").glob("*.yaml"))
STORED = CONFIG_DIR.parent / "tests/stored"
TINY_MODEL_OVERRIDES = {
    "style_transfer": [
        f"model.name={STORED}/networks/style_transfer/decoder",
        f"model.reranker={STORED}/networks/style_transfer/reranker",
    ],
    "vlm": [f"{group}.name={STORED}/pretrained/vlm" for group in ("model", "backbone")],
}


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_one_seed_gives_one_model(experiment, precision, stylecap, run_root):
    overrides = [f"experiment={experiment}", f"trainer.precision={precision}", "trainer=gpu"]
    overrides += ["trainer.max_steps=12", "limit=60", "fresh=true"]
    overrides += ["trainer.cuda_graphs=true", "trainer.prefetch=true"]
    overrides += TINY_MODEL_OVERRIDES.get(experiment, [])
    first, second = run_root / "first", run_root / "second"
    for run_dir in (first, second):
        stylecap("train", *overrides, f"run_dir={run_dir}")
    assert first.predictions and first.predictions == second.predictions
    assert all(math.isfinite(value) for curve in first.curves.values() for value in curve.values())
    if list(first.glob("model/*/weights.safetensors")):
        assert first.has_weights_of(second)
