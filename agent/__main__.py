"""`python -m inquiro.agent` is the `inquiro` command."""

import sys

from inquiro.agent.cli import main

sys.exit(main())
