from itertools import combinations

import numpy as np

from frisch.results.label_places import label_centres

FRAME = np.array([(0, 0), (400, 300)])


def test_crowded_texts_are_parted_and_kept_in_the_frame():
    markers = np.array([(100, 100), (130, 104), (160, 98), (395, 295), (250, 200)], float)
    sizes = np.tile((70.0, 14.0), (5, 1))
    centres = label_centres(markers, sizes, FRAME)
    assert all((np.abs(one - other) >= sizes[0]).any() for one, other in combinations(centres, 2))
    assert (centres - sizes / 2 >= FRAME[0]).all() and (centres + sizes / 2 <= FRAME[1]).all()
    assert (np.abs(centres - markers) <= sizes / 2 + 6).all()
    assert (centres[-1] > markers[-1]).all()
