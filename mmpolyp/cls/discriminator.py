"""The network that tells the teacher's feature maps from the student's."""

from torch import Tensor, nn

from mmpolyp.registry import MODELS


@MODELS.register_module()
class FeatureDiscriminator(nn.Module):
    """Two 3x3 convs of stride 2, each halving the channels, then two linear layers. Class 1 is the teacher's.

    Args:
        in_channels: The feature map's.
        grid: The side to which the convs' output is pooled. The paper's 14x14 maps come to 4 with no pooling.
        hidden: The width between the linear layers.
    """

    def __init__(self, in_channels: int = 2048, grid: int = 4, hidden: int = 512) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(in_channels, in_channels // 2, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(in_channels // 2, in_channels // 4, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(grid),
            nn.Flatten(),
            nn.Linear(in_channels // 4 * grid**2, hidden),
            nn.Linear(hidden, 2),
        )

    def forward(self, feature_map: Tensor) -> Tensor:
        """Logits (batch, 2)."""
        return self.layers(feature_map)
