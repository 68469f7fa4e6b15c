"""Both papers, their ablations and two baselines, on the same recordings and the same budget."""
