import copy

import torch

from cemt.models.adamw import AdamW


def test_it_takes_torchs_steps_and_leaves_unused_parameters_alone():
    ours = torch.nn.ModuleList([torch.nn.Linear(3, 1), torch.nn.Linear(3, 1)])
    theirs, rows = copy.deepcopy(ours), torch.randn(8, 3)
    optimizer, reference = (
        AdamW(ours.parameters(), 0.01, 0.1),
        torch.optim.AdamW(theirs.parameters(), 0.01, weight_decay=0.1),
    )
    for layer in (0, 0, 1, 0, 1):
        ours[layer](rows).square().mean().backward()
        optimizer.step()
        reference.zero_grad()
        theirs[layer](rows).square().mean().backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
