import pytest

from known_types import (
    LIBRARY,
    indexed,
    write,
)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    return indexed(write(folder / "library.parquet", LIBRARY), folder)
