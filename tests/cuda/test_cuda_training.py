"""CUDA graphs, device-resident features, and training steps that never wait for the GPU."""

import pytest
import pytorch_lightning as pl
import torch

from stylecap.data import device_features
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.experiment.components import build_components
from stylecap.training import training_job
from stylecap.training.cuda_graphs import GraphedLoss, can_capture_loss, pad_to_bucket
from stylecap.training.trainer_config import TrainerConfig
from stylecap.training.training_job import TrainingJob

pytestmark = pytest.mark.cuda

CUDA = torch.device("cuda")
GRAPHED_EXPERIMENTS = [
    ["experiment=captioner"],
    ["experiment=show_attend_tell"],
    ["experiment=translator", "stages.translator.copies=2"],
    ["experiment=translator", "model.sees=hierarchical", "data.with_photos=true"],
]


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("overrides", GRAPHED_EXPERIMENTS, ids=" ".join)
def test_graph_replay_gives_the_eager_loss_and_gradients(overrides):
    model, data = build_components(*overrides, "limit=200")
    assert can_capture_loss(model)
    graphed = GraphedLoss(model.to(CUDA).train())
    parameters = list(model.parameters())
    for step in range(20):
        batch = data.get_step_batch(step).batch.to(CUDA)
        # Dropout's random numbers depend on the padded shape.
        source = None if batch.source is None else pad_to_bucket(batch.source)
        padded = batch._replace(source=source, target=pad_to_bucket(batch.target))
        results = []
        for loss_fn, inputs in (graphed.compute_loss, batch), (model.loss, padded):
            torch.manual_seed(step)
            loss = loss_fn(inputs) / 100
            results.append([loss, *torch.autograd.grad(loss, parameters)])
        torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)
        with torch.no_grad():
            for parameter, gradient in zip(parameters, results[0][1:], strict=True):
                parameter -= 0.01 * gradient


class InterruptedTraining(Exception):
    pass


def test_a_resumed_run_with_cuda_graphs_equals_an_uninterrupted_one(tmp_path):
    def train_model(name, report):
        model, data = build_components("experiment=translator", "limit=200")
        config = TrainerConfig(accelerator="gpu", cuda_graphs=True, checkpoint_seconds=0)
        TrainingJob(name, model, data, config, tmp_path / f"{name}.ckpt", steps=20)(report)
        return model.state_dict()

    def interrupt_training(point):
        if point["step"] == 9:
            raise InterruptedTraining

    expected = train_model("uninterrupted", lambda _: None)
    with pytest.raises(InterruptedTraining):
        train_model("resumed", interrupt_training)
    torch.testing.assert_close(train_model("resumed", lambda _: None), expected, rtol=0, atol=0)


class ForbidSynchronization(pl.Callback):
    """Makes an operation that waits for the GPU an error, in steps that follow every capture."""

    def on_train_batch_start(self, trainer, pl_module, batch, batch_idx):
        torch.cuda.set_sync_debug_mode("error" if 40 <= trainer.global_step < 45 else "default")


@pytest.mark.parametrize("cuda_graphs", [True, False])
@pytest.mark.parametrize("experiment", ["captioner", "translator", "show_tell", "cuni"])
def test_training_steps_do_not_synchronize(experiment, cuda_graphs, tmp_path, monkeypatch):
    model, data = build_components(f"experiment={experiment}", "limit=200")
    config = TrainerConfig(
        accelerator="gpu", cuda_graphs=cuda_graphs, prefetch=True, log_every_n_steps=50
    )
    # A user's callback would turn the graphs off.
    monkeypatch.setattr(training_job, "StepProgressBar", lambda *_: ForbidSynchronization())
    points = []
    try:
        TrainingJob(experiment, model, data, config, tmp_path / "last.ckpt", 50)(points.append)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert [point["step"] for point in points] == [50]


def test_prefetching_does_not_change_the_weights(train, monkeypatch):
    expected = train("plain", "trainer=gpu", "trainer.prefetch=false")
    options = ["trainer=gpu", "trainer.prefetch=true", "fresh=true"]
    assert train("device", *options).has_weights_of(expected)
    assert train("workers", *options, "trainer.workers=2").has_weights_of(expected)
    monkeypatch.setattr(device_features, "_MAX_FREE_MEMORY_FRACTION", 0)
    assert train("host", *options).has_weights_of(expected)


@pytest.mark.parametrize("settings", [{"beam_size": 4}, {"sample": True}])
@pytest.mark.parametrize("experiment", ["captioner", "translator"])
def test_the_search_gives_the_same_texts_as_on_a_cpu(experiment, settings):
    model, data = build_components(f"experiment={experiment}", "limit=16")
    batch = data.schema.build_batch(data.task.val, data.images)
    config = GenerationConfig(n_best=2, max_length=9, no_repeat_ngram=2, **settings)
    seeds = range(len(batch.style))
    expected = model.eval().cpu().generate_text(batch, config, seeds)
    actual = model.to(CUDA).generate_text(batch.to(CUDA), config, seeds)
    assert actual == [
        [(text, pytest.approx(score, abs=1e-3)) for text, score in n_best] for n_best in expected
    ]
