import pytest
import torch
from torch import nn
from torch.nn import functional as F

from stylecap.nn.dropout import Dropout
from stylecap.nn.optimizer import OptimizerConfig, orthogonalize_matrices
from stylecap.nn.recurrent import BidirectionalEncoder
from stylecap.nn.words import Words
from stylecap.text.tokenizers.vocabulary import PAD


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("loss_fn", [Words.loss, Words.compute_masked_loss])
def test_the_fused_loss_equals_cross_entropy_over_several_chunks(loss_fn, smoothing):
    words = Words(5000, 8, None, smoothing)
    hidden, target = torch.randn(30, 20, 8, requires_grad=True), torch.randint(0, 9, (30, 20))
    logits = F.linear(hidden, words.table, words.bias).flatten(0, 1)
    options = {"ignore_index": PAD, "label_smoothing": smoothing, "reduction": "sum"}
    losses = loss_fn(words, hidden, target), F.cross_entropy(logits, target.flatten(), **options)
    actual, expected = (
        torch.autograd.grad(loss / 7, [hidden, words.table, words.bias]) for loss in losses
    )
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_the_encoder_equals_a_packed_bidirectional_gru():
    encoder, reference = (
        BidirectionalEncoder(4, 5),
        nn.GRU(4, 5, batch_first=True, bidirectional=True),
    )
    backward_weights = {
        f"{name}_reverse": value for name, value in encoder.backward_rnn.state_dict().items()
    }
    reference.load_state_dict(encoder.forward_rnn.state_dict() | backward_weights)
    inputs, lengths = torch.randn(3, 6, 4), torch.tensor([6, 3, 1])
    packed, final = reference(nn.utils.rnn.pack_padded_sequence(inputs, lengths, batch_first=True))
    outputs, actual = encoder(inputs, lengths)
    attention_mask = torch.arange(6) < lengths[:, None]
    torch.testing.assert_close(
        outputs[attention_mask], nn.utils.rnn.pad_packed_sequence(packed, True)[0][attention_mask]
    )
    torch.testing.assert_close(actual, torch.cat(list(final), 1))


def test_dropout_has_its_rate_in_every_column_and_preserves_the_mean():
    dropped = Dropout(0.25)(torch.ones(50_000, 8))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.25] * 8, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("shape", [(8, 32), (32, 8)])
def test_muon_moves_along_the_nearest_orthogonal_matrix(shape):
    gradient = torch.randn(shape)
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    update = orthogonalize_matrices(gradient[None])[0].float()
    assert F.cosine_similarity(update.flatten(), (left @ right).flatten(), 0) > 0.97
    assert torch.linalg.svdvals(update).tolist() == pytest.approx([1] * 8, abs=0.35)


def test_the_learning_rate_schedule_is_warmup_stable_decay():
    optimizer_config = OptimizerConfig(
        "adamw", 1.0, 0, warmup=0.2, decay=0.4, clip=0, clip_by="norm", backbone_lr_scale=1
    )
    learning_rates = [optimizer_config.compute_lr_factor(step, 10) for step in range(10)]
    assert learning_rates == [0.5, 1, 1, 1, 1, 1, 1, 0.75, 0.5, 0.25]
