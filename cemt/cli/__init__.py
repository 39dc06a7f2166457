"""The ``cemt`` command. Each verb is the module of its name, and main.py lists them."""
