import sys

from hwlab.hashing import restart_unless_fixed


def main() -> int:
    restart_unless_fixed()  # before the slow imports
    from hwlab import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
