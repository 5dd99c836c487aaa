import pytest

from steerableplex import Simulator


@pytest.fixture(scope="package")
def simulator(tmp_path_factory):
    with Simulator(tmp_path_factory.mktemp("runs")) as simulator:
        yield simulator
