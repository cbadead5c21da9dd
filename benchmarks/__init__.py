"""`make bench`. Each part measures both sides of its ratio in one run; docs/performance.md has the figures."""
