"""``python -m gym_bandits`` is ``gym-bandits``."""

import sys

from gym_bandits.cli import main

if __name__ == "__main__":
    sys.exit(main())
