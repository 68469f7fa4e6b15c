"""From a trained network to the graphs of a model folder."""
