"""One thin Click file for each subcommand.

Each imports the library inside its function, so that `rbm --help` does not wait for NumPy.
"""
