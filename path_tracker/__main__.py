"""Run the command line as `python -m path_tracker`."""

import sys

from path_tracker.cli import main

sys.exit(main())
