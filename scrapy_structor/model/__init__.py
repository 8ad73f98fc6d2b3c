"""The ranker, the encoder and their checkpoints."""
