"""The selector type and its evaluator."""
