"""The spatial grid of a backbone."""

import pytest
import torch

from stylecap.errors import StylecapError
from stylecap.vision.backbones import BackboneSpec, build_backbone
from stylecap.vision.feature_layout import pool_to_grid


@pytest.fixture
def narrow_vgg(monkeypatch):
    """Shrinks VGG's fully connected layers, which have 120M parameters."""
    from timm.models import vgg

    create_network = vgg.VGG.__init__

    def create_narrow_network(self, *arguments, **options):
        create_network(self, *arguments, **options, mlp_ratio=0.01)

    monkeypatch.setattr(vgg.VGG, "__init__", create_narrow_network)


@pytest.mark.usefixtures("narrow_vgg")
@pytest.mark.parametrize(("before_pooling", "distinct_count"), [(True, 16), (False, 4)])
@torch.no_grad()
def test_vgg_grid_has_distinct_cells_only_before_pooling(before_pooling, distinct_count):
    torch.manual_seed(0)
    spec = BackboneSpec("vgg11.tv_in1k", 64, 4, before_pooling=before_pooling)
    backbone = build_backbone(spec, load_weights=False).eval()
    [features] = backbone(torch.randint(256, (1, 64, 64, 3), dtype=torch.uint8))
    assert features.shape == (17, 512)
    assert len(features[1:].unique(dim=0)) == distinct_count
    torch.testing.assert_close(features[0], features[1:].mean(0))


def test_before_pooling_needs_vgg():
    with pytest.raises(StylecapError, match="needs a VGG model"):
        BackboneSpec("resnet18.a1_in1k", grid=14, before_pooling=True)


def test_grid_is_compared_with_the_longer_side_of_the_feature_map():
    assert pool_to_grid(torch.zeros(1, 5, 2, 8), 3, upsample=False).shape == (1, 9, 5)


def test_config_rejects_a_grid_finer_than_the_feature_map(stylecap, monkeypatch):
    def build_random_backbone(spec, upsample):
        return build_backbone(spec, load_weights=False, upsample=upsample)

    monkeypatch.setattr("stylecap.vision.extraction.build_backbone", build_random_backbone)
    monkeypatch.setattr(BackboneSpec, "get_weight_source", lambda _: None)
    options = ["experiment=show_tell", "limit=4", "backbone=resnet18", "backbone.size=64"]
    assert "2x2 feature map. Set backbone.grid=2" in stylecap("train", *options, ok=False).err
