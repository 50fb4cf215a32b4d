"""What a host runs. Nothing here may stop a session."""
