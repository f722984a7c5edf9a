"""`python -m pop` is the `pop` command."""

from pop.cli.main import main

if __name__ == "__main__":
    main()
