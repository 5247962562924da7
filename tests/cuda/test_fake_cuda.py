"""Training steps on fake CUDA tensors, which have a device and a shape but no values.

They need no GPU, and stop before the backward pass, because autograd needs a driver. Mixing devices
is an error, and so is an operation that would wait for the GPU to read a value, such as `item()` or
indexing with a boolean mask.
"""

import pytest
import torch
import yaml
from torch._subclasses.fake_tensor import FakeTensorMode

from stylecap.data.batch import Batch, Schema
from stylecap.data.example import Example
from stylecap.locations import CONFIG_DIR
from stylecap.models.registry import list_model_types
from stylecap.models.serialization import build_model
from stylecap.text.tokenizers.vocabulary import Vocabulary
from stylecap.training.cuda_graphs import can_capture_loss, pad_to_bucket
from stylecap.vision.backbones import BackboneSpec

VOCABULARY = Vocabulary(list("abcdef"))
WORD_GROUPS = {"noun": ["a", "c"], "verb": ["b", "f"]}
SCHEMA = Schema(
    VOCABULARY, ["factual", "gothic"], VOCABULARY, BackboneSpec("pixels"), (3, 8), WORD_GROUPS
)
SMALL_SIZES = {"width": 16, "hidden": 16, "embedding": 16, "feedforward": 16}


def load_config(model_type, **overrides):
    config = yaml.safe_load((CONFIG_DIR / f"model/{model_type}.yaml").read_text())
    for parent in config.pop("defaults", ()):
        config = config if parent == "_self_" else load_config(parent) | config
    return config | {key: size for key, size in SMALL_SIZES.items() if key in config} | overrides


# Models whose loss reads no value on the host.
STATIC_MODELS = {
    "captioner": {},
    "styled_captioner": {},
    "show_tell": {},
    "show_attend_tell": {},
    "translator": {"sees": "hierarchical"},
    "cuni": {"sees": "hierarchical"},
    "language_generator": {},
    "joint_embedding": {"trains": "space"},
    "characters": {},
    "pcr": {"detectors": {"model_type": "detectors", "groups": list(WORD_GROUPS)}},
}


def build_small_model(model_type):
    if model_type not in list_model_types():
        pytest.skip(f"{model_type} has been deleted")
    overrides = {
        key: load_config(**value) if isinstance(value, dict) else value
        for key, value in STATIC_MODELS[model_type].items()
    }
    torch.manual_seed(0)
    return build_model(load_config(model_type, **overrides), SCHEMA)


def build_batch():
    examples = [Example("", source=source, style="gothic") for source in ("a b c d", "e", "f a")]
    batch = SCHEMA.build_batch(examples, None, ["a b", "c d e f a", "b"])
    return batch._replace(photos=torch.randn(3, 3, 8), labels=torch.ones(batch.target.shape))


def run_on_fake_cuda(model, batch, loss_fn):
    """Return `loss_fn(batch)`, with fake tensors in place of those of `model` and `batch`."""

    def build_fake(tensor):
        fake = torch.empty(tensor.shape, dtype=tensor.dtype, device="cuda")
        return fake.requires_grad_(tensor.requires_grad)

    model.forward = loss_fn
    # cuDNN's recurrent layers query the driver.
    with FakeTensorMode(), torch.backends.cudnn.flags(enabled=False):
        parameters = {name: build_fake(value) for name, value in model.named_parameters()}
        buffers = {name: build_fake(value) for name, value in model.named_buffers()}
        inputs = Batch._make(build_fake(v) if torch.is_tensor(v) else v for v in batch)
        return torch.func.functional_call(model, (parameters, buffers), (inputs,))


@pytest.mark.parametrize("model_type", STATIC_MODELS)
def test_a_training_step_stays_on_the_device_and_reads_no_value(model_type):
    model = build_small_model(model_type).train()
    loss = run_on_fake_cuda(model, build_batch(), model.loss)
    assert (loss.device.type, loss.shape, loss.requires_grad) == ("cuda", (), True)


@pytest.mark.parametrize(
    ("loss_fn", "message"),
    [
        (lambda batch: batch.labels[batch.target > 0].sum(), "nonzero|index"),
        (lambda batch: batch.labels.sum().item(), "_local_scalar_dense"),
        (lambda batch: batch.labels + torch.ones(batch.labels.shape), "(?i)device"),
    ],
)
def test_fake_tensors_detect_a_synchronization_and_a_device_mismatch(loss_fn, message):
    with pytest.raises(RuntimeError, match=message):
        run_on_fake_cuda(torch.nn.Module(), build_batch(), loss_fn)


@pytest.mark.parametrize(
    "model_type", ["captioner", "styled_captioner", "show_attend_tell", "translator"]
)
def test_the_loss_of_a_graphed_model_ignores_texts_and_further_padding(model_type):
    model, batch = build_small_model(model_type).eval(), build_batch()
    assert can_capture_loss(model)
    padded = Batch(batch.style, batch.photos, *map(pad_to_bucket, (batch.source, batch.target)))
    assert padded.target.shape[1] > batch.target.shape[1]
    torch.testing.assert_close(model.loss(padded), model.loss(batch))


def test_a_subclass_or_a_criterion_turns_cuda_graphs_off():
    model = build_small_model("captioner")
    model.criterion = object()
    assert not can_capture_loss(model)
    model.criterion, model.__class__ = None, type("UserModel", (type(model),), {})
    assert not can_capture_loss(model)


def test_lengths_up_to_200_fall_into_ten_buckets():
    padded_lengths = [pad_to_bucket(torch.ones(1, length)).shape[1] for length in range(1, 201)]
    assert sorted(set(padded_lengths)) == [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]
