"""Collections, installation, stores and doctor."""
