"""`python -m wellkept`."""

import sys

from wellkept.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
