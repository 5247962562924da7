"""Training and beam search speed on one GPU.

python benchmarks/gpu.py [--multi30k]

The models have the sizes of `scale=paper`, and the texts and features are random. `--multi30k` also
times `train.py experiment=translator scale=laptop`, and prints its scores.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import torch
import yaml
from common import COMMAND, measure_throughput

from stylecap.data.batch import Schema
from stylecap.data.datamodule import TaskDataModule
from stylecap.data.example import FACTUAL, Example, TaskDataset
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.locations import CONFIG_DIR
from stylecap.models.serialization import build_model
from stylecap.process import tune_process
from stylecap.text.tokenizers.vocabulary import Vocabulary
from stylecap.training.trainer_config import TrainerConfig
from stylecap.training.training_job import TrainingJob
from stylecap.vision.backbones import BackboneSpec
from stylecap.vision.image_features import ImageFeatures
from stylecap.vision.store import FeatureStore

MODELS = ("captioner", "show_attend_tell", "translator")
TRAINER_SETTINGS = {
    "plain": {"prefetch": False, "cuda_graphs": False},
    "+ prefetch": {"prefetch": True, "cuda_graphs": False},
    "+ cuda_graphs": {"prefetch": True, "cuda_graphs": True},
    "+ nondeterministic": {"prefetch": True, "cuda_graphs": True, "deterministic": False},
}
VOCABULARY = Vocabulary([f"word{index}" for index in range(9500)])
FEATURE_SHAPE, IMAGE_COUNT, BATCH_SIZE, MAX_LENGTH = (50, 768), 4096, 256, 16
# 16 steps are one window of batches, and so hold captions of every length.
STEPS, STEPS_PER_POINT = 128, 16
DECODE_BATCH_SIZES = (128, 1024)


def build_random_features(directory):
    digests = {Path(f"{index}.jpg"): f"{index:032}" for index in range(IMAGE_COUNT)}
    store, rng = FeatureStore(directory), np.random.default_rng(0)
    store.add({digest: rng.random(FEATURE_SHAPE, np.float32) for digest in digests.values()})
    return ImageFeatures(BackboneSpec("pixels"), "random", digests, store=store)


def build_model_and_data(name, images):
    rng = np.random.default_rng(0)

    def draw_text():
        token_ids = rng.integers(4, len(VOCABULARY), rng.integers(8, MAX_LENGTH))
        return VOCABULARY.decode(token_ids.tolist())

    examples = [Example(str(path), path, draw_text(), (draw_text(),)) for path in images.digests]
    if name == "translator":
        schema = Schema(VOCABULARY, [FACTUAL], VOCABULARY)
    else:
        schema = Schema(VOCABULARY, [FACTUAL], None, images.spec, FEATURE_SHAPE)
    config = yaml.safe_load((CONFIG_DIR / f"model/{name}.yaml").read_text())
    config |= yaml.safe_load((CONFIG_DIR / f"recipe/{name}/paper.yaml").read_text())["model"]
    data = TaskDataModule(TaskDataset(examples, []), schema, images, BATCH_SIZE, seed=0)
    return build_model(config, schema), data


def measure_training(model, data, settings):
    """Return the median examples per second between curve points, after a warm-up."""
    config = TrainerConfig(accelerator="gpu", log_every_n_steps=STEPS_PER_POINT, **settings)
    points = []
    with tempfile.TemporaryDirectory() as temp_dir:
        TrainingJob("benchmark", model, data, config, Path(temp_dir, "last"), STEPS)(points.append)
    return median(point["samples_per_second"] for point in points[2:])


def measure_beam_search(model, data, batch_size):
    # No beam may end early, so that the work does not depend on what the model has learned.
    config = GenerationConfig(beam_size=5, min_length=MAX_LENGTH, max_length=MAX_LENGTH)
    batch = data.schema.build_batch(data.task.train[:batch_size], data.images).to("cuda")
    model.to("cuda").eval()
    [rate] = measure_throughput(lambda: len(model.generate_text(batch, config, range(batch_size))))
    return rate


def time_multi30k(run_dir):
    start_time = time.perf_counter()
    overrides = ["experiment=translator", "scale=laptop", "trainer=gpu", "fresh=true"]
    overrides += ["trainer.prefetch=true", "trainer.cuda_graphs=true"]
    subprocess.run([*COMMAND, "train", *overrides, f"run_dir={run_dir}"], check=True)
    print(f"translator on Multi30k: {time.perf_counter() - start_time:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--multi30k", action="store_true")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("No CUDA device is available. Run benchmarks/models.py on a CPU.")
    tune_process()
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}. Examples per second.")
    headings = [*TRAINER_SETTINGS, *(f"beam 5, batch {size}" for size in DECODE_BATCH_SIZES)]
    print(" " * 17, *(f"{heading:>20}" for heading in headings))
    with tempfile.TemporaryDirectory() as temp_dir:
        images = build_random_features(Path(temp_dir))
        for name in MODELS:
            model, data = build_model_and_data(name, images)
            rates = [measure_training(model, data, entry) for entry in TRAINER_SETTINGS.values()]
            rates += [measure_beam_search(model, data, size) for size in DECODE_BATCH_SIZES]
            print(f"{name:<17}", *(f"{rate:>20,.0f}" for rate in rates), flush=True)
        if arguments.multi30k:
            time_multi30k(Path(temp_dir, "run"))


if __name__ == "__main__":
    main()
