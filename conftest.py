import pytest
from hypothesis import settings

from semory.core.kernels import Kernel

settings.register_profile("semory", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("semory")

# Small jobs would be interpreted; the tests are there to check the compiled kernels.
Kernel.patience = 0


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """The tests neither read the user's cache nor fill it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEMORY_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def run(capsys):
    """Run a command in this process: `code, out, err = run("ask", path, "dog(?x)")`."""
    from semory.cli import main

    def command(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return command
