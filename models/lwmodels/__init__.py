"""Trains, exports and evaluates the models that lwagent runs."""
