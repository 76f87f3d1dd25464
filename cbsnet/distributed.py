"""Sums over a batch that several processes share, so that they compute what one process would."""

import torch
from timm.layers import convert_sync_batchnorm
from torch import Tensor, distributed, nn
from torch.autograd.function import FunctionCtx


class _SumOverProcesses(torch.autograd.Function):
    @staticmethod
    def forward(ctx: FunctionCtx, share: Tensor) -> Tensor:
        total = share.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: FunctionCtx, gradient: Tensor) -> Tensor:
        # Summing here undoes DDP's division of every gradient by the number of processes.
        return _SumOverProcesses.apply(gradient)


def batch_total(share: Tensor) -> Tensor:
    """Add up each process's share of a sum over the batch. Every process must call it."""
    return _SumOverProcesses.apply(share) if distributed.is_initialized() else share


class _SharedBatchNorm(nn.BatchNorm2d):
    """What SyncBatchNorm does on GPUs, for CPUs."""

    def forward(self, features: Tensor) -> Tensor:
        features = self._normalise(features) if self.training else super().forward(features)
        for layer in self.children():  # timm keeps dropout and activation inside its norms
            features = layer(features)
        return features

    def _normalise(self, features: Tensor) -> Tensor:
        pixels = features.float().movedim(1, -1)
        count = batch_total(torch.tensor(pixels[..., 0].numel()))
        mean = batch_total(pixels.sum(dim=(0, 1, 2))) / count
        centred = pixels - mean
        variance = batch_total(centred.square().sum(dim=(0, 1, 2))) / count
        assert self.running_mean is not None and self.running_var is not None and self.momentum is not None
        assert self.num_batches_tracked is not None
        self.num_batches_tracked += 1
        self.running_mean.lerp_(mean.detach(), self.momentum)
        self.running_var.lerp_(variance.detach() * count / (count - 1), self.momentum)
        normalised = centred * (self.weight * (variance + self.eps).rsqrt()) + self.bias
        return normalised.movedim(-1, 1).to(features.dtype)


def share_batch_norms(network: nn.Module, device: torch.device) -> nn.Module:
    """Make batch normalisation take its statistics from the whole batch, not from one process's share."""
    if device.type == "cuda":
        return convert_sync_batchnorm(network)  # PyTorch's own would drop the activations in timm's norms
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.__class__ = _SharedBatchNorm
    return network
