"""A plugin: PoolFormer's token mixer, the mean of a window, between two linear maps."""

from torch import Tensor, nn
from torch.nn import functional as F

from layerlab.nn.layers import LAYERS, Context, Layer
from layerlab.nn.spec import Shape


@LAYERS.register("pooling")
class Pooling(Layer):
    def __init__(self, shape: Shape, radius: int = 1) -> None:
        super().__init__()
        self.radius = radius
        self.value = nn.Linear(shape.width, shape.width)
        self.out = nn.Linear(shape.width, shape.width)

    def forward(self, x: Tensor, context: Context) -> Tensor:
        # Zeros at padding look just like the zeros beyond the end of an unpadded row.
        values = context.zero_padding(self.value(x)).mT  # [batch, width, length]
        pooled = F.avg_pool1d(values, 2 * self.radius + 1, stride=1, padding=self.radius)
        return self.out(pooled.mT)
