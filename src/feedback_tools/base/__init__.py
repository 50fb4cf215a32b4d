"""What every layer needs: errors, the environment, text, safe files, redaction."""
