"""The flags that come with tracelens, one a module."""
