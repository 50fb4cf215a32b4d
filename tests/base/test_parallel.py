import multiprocessing
from unittest.mock import Mock

from feedback_tools.base import parallel


def test_the_work_is_done_here_when_no_other_process_can_be_used(monkeypatch):
    monkeypatch.setattr(multiprocessing, "Pool", Mock(side_effect=PermissionError))
    assert list(parallel.spread(abs, [-2, 1, -3])) == [2, 1, 3]
