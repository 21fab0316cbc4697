import sys
import weakref

import numpy as np

from gridmagic.system.frames import locals_of


def test_reading_a_functions_variables_keeps_none_alive():
    array = np.zeros(1)
    alive = weakref.ref(array)
    assert locals_of(sys._getframe())["array"] is array
    del array
    assert alive() is None


def test_a_functions_own_locals_stay_whole():
    own = locals()
    own["size"] = 4
    locals_of(sys._getframe())
    assert own["size"] == 4
