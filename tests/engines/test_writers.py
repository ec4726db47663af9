"""What the writers share."""

import pytest

from hwlab.writers.base import Writer


def test_a_writer_that_lacks_a_kind_of_node_cannot_be_defined():
    with pytest.raises(
        TypeError, match=r"Partial lacks the methods number, .*line_break, .*item_list, .*bibliography$"
    ):

        class Partial(Writer):
            def text(self, node):
                return node.text
