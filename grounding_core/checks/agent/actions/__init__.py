"""What an answer says was done, held against the calls that could have done it."""
