"""Submissions over the network: `elevators serve` and its client."""
