"""Training of the listing model, `models/listing.safetensors`."""
