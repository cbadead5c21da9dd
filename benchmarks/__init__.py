"""`make bench`. Each part measures both sides of its ratio in one run; docs/performance.md has the figures."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and before numpy loads
