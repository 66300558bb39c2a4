"""Writes `samples/`: scripted agents that put real queries to a made-up football league."""
