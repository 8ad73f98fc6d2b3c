"""`ItemSchema` and `FieldSpec`, read from any item class."""
