"""The hyster command. Each subcommand parses its arguments, calls a job in `api`, and prints the result.

`main` lists the commands and turns errors into messages, `arguments` has what they share, and `console` prints.
"""
