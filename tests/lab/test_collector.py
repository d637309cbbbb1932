"""The caller's garbage collector is left as it was."""

import gc

import pytest

import convlens


@pytest.mark.parametrize("enabled", [False, True])
def test_showing_and_a_refused_model_leave_the_collector_alone(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        convlens.Scene([[1, 2]], [{"type": "relu"}]).show()
        with pytest.raises(convlens.SceneError):
            convlens.Scene([[1, 2]], model=3)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
