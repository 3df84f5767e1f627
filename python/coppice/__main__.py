"""`python -m coppice` is the `coppice` command."""

import os
import sys

from coppice._command import binary


def main() -> None:
    os.execv(binary(), ["coppice", *sys.argv[1:]])


if __name__ == "__main__":
    main()
