"""What people run: the command line, audits and the notebook explorer."""
