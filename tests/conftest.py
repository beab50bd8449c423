import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets that NEURONET_DATA names."""
    folder = os.environ.get("NEURONET_DATA")
    if not folder:
        pytest.skip("needs real data: set NEURONET_DATA")
    return Path(folder).resolve()
