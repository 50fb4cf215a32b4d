"""Mining: finding in transcripts the corrections that nobody captured."""
