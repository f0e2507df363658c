import os

from hypothesis import settings

# Whether a run went compiled would depend on timing. The tests of compiled code unset this.
os.environ["TRAM_TUI_INTERPRET"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
