"""The names of a network's files. Importing them does not import numpy."""

from pathlib import Path

WEIGHTS_FILE = "structor.safetensors"
VECTORS_FILE = "word_vectors.safetensors"
NETWORK_FILES = (WEIGHTS_FILE, VECTORS_FILE)
RESTORE_HINT = (
    "Restore the model's files, or unset STRUCTOR_MODEL for the shipped model."
)


def get_shipped_directory() -> Path:
    """A wheel has the checkout's models/ inside the package."""
    package = Path(__file__).parents[1]
    installed = package / "weights"
    return installed if installed.is_dir() else package.parent / "models"
