import threading

import loky
import pytest

from rbig_ilp.runtime import thread_pool
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.thread_pool import WorkStealingPool, resolve_thread_count

TIMEOUT_SECONDS = 30


@pytest.fixture
def pool():
    pool = WorkStealingPool(2)
    yield pool
    pool.close()


def test_one_thread_runs_tasks_inline_and_in_order():
    order = []
    results = WorkStealingPool(1).run_all(lambda i=i: order.append(i) or threading.get_ident() for i in range(5))
    assert (order, set(results)) == (list(range(5)), {threading.get_ident()})


def test_an_idle_thread_steals_a_task(pool):
    barrier = threading.Barrier(2, timeout=TIMEOUT_SECONDS)

    def wait_for_other_task():
        barrier.wait()
        return threading.get_ident()

    assert len(set(pool.run_all([wait_for_other_task] * 2))) == 2


def test_only_a_task_that_has_not_started_can_be_cancelled(pool):
    started, released = threading.Event(), threading.Event()
    running = pool.submit(lambda: started.set() or released.wait(TIMEOUT_SECONDS))
    assert started.wait(TIMEOUT_SECONDS)
    queued = pool.submit(pytest.fail)
    assert (pool.try_cancel(running), pool.try_cancel(queued)) == (False, True)
    assert pool.wait_for_result(running, on_wait=released.set)


def test_an_error_in_a_stolen_task_reaches_its_owner(pool):
    started = threading.Event()
    task = pool.submit(lambda: started.set() or {}["missing"])
    assert started.wait(TIMEOUT_SECONDS)
    with pytest.raises(KeyError):
        pool.wait_for_result(task)


def test_nested_tasks_do_not_deadlock(pool):
    def count_leaves(depth):
        if not depth:
            return 1
        return sum(pool.run_all([lambda: count_leaves(depth - 1)] * 2, on_wait=lambda: None))

    assert count_leaves(9) == 512


def test_closing_joins_the_threads():
    thread_count = threading.active_count()
    pool = WorkStealingPool(3)
    assert pool.run_all([int] * 6) == [0] * 6
    pool.close()
    assert threading.active_count() <= thread_count


def test_the_default_thread_count_follows_a_cpu_quota(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 1)
    monkeypatch.setattr(thread_pool, "count_available_cores", thread_pool.count_available_cores.__wrapped__)
    assert (resolve_thread_count(None), resolve_thread_count(2)) == (1, 2)


def test_cancellation_reaches_descendants_but_not_ancestors():
    root = CancellationToken()
    child = CancellationToken(parent=root)
    grandchild = CancellationToken(parent=child)
    child.cancelled = True
    assert [token.is_expired for token in (root, child, grandchild)] == [False, True, True]
    assert CancellationToken(60, CancellationToken(0)).is_expired
