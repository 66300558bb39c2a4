"""What model APIs and agent SDKs put around their messages."""
