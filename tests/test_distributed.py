import copy

import pytest
import torch

from cbsnet.distributed import share_batch_norms
from cbsnet.models.encoder import Encoder


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet"])
@pytest.mark.parametrize(("device", "training"), [("cpu", True), ("cpu", False), ("cuda", False)])
def test_shared_batch_norms_compute_what_the_plain_ones_do(name, device, training):
    torch.manual_seed(0)
    plain, photos = Encoder(name, 3), torch.rand(2, 3, 32, 32)
    shared = share_batch_norms(copy.deepcopy(plain), torch.device(device))
    outputs = [network.train(training)(photos) for network in (shared, plain)]
    torch.testing.assert_close(*outputs, rtol=1e-3, atol=1e-3)
    torch.testing.assert_close(shared.state_dict(), plain.state_dict(), rtol=1e-3, atol=1e-4)
