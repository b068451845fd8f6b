import signal

from hypothesis import settings

# A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C need it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Seeded, and with no deadline, since a first example may have to compile.
settings.register_profile("estima", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("estima")
