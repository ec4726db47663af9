"""The document as a typed tree, where the readers and the writers meet; its numbering; and the fitting of tables."""
