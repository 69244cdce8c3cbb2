"""Trains a rate matrix that is written in PyTorch, and the branch lengths, on felsen's kernels."""

import torch

import felsen

likelihood = felsen.Likelihood("data/dna.fasta", "data/tree.nwk", "JC")  # Only its data are used.
pruning = felsen.torch.pruning(likelihood)

log_lengths = torch.tensor(likelihood.tree.lengths).log().requires_grad_()
affinities = torch.zeros(4, 4, dtype=torch.float64, requires_grad=True)
logits = torch.zeros(4, dtype=torch.float64, requires_grad=True)


def log_likelihood() -> torch.Tensor:
    """Any differentiable code may make these, a neural network too."""
    frequencies = logits.softmax(0)
    rates = (affinities + affinities.T).exp() * frequencies
    return pruning(rate_matrices=rates, frequencies=frequencies, branch_lengths=log_lengths.exp())


optimizer = torch.optim.Adam([log_lengths, affinities, logits], lr=0.05)
for _ in range(400):
    optimizer.zero_grad()
    torch.autograd.backward(-log_likelihood())
    optimizer.step()
print("The log-likelihood is", log_likelihood().item())
