"""`python -m grounding_audit` is the `grounding` command."""

from grounding_audit.cli import main

if __name__ == "__main__":
    main()
