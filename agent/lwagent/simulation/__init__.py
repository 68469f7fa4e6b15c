"""A physical model of a rotating machine, for the demo, the tests and training."""
