from contextlib import nullcontext

from brimful.services.monitor.scheduler import Priority, Scheduler, Timing


def run(tasks, slices, patience=3600):
    """The names of the tasks that got each slice. A task is its priority and what it yields."""
    scheduler, order = Scheduler(Timing(patience=patience), nullcontext), []

    def task(name, rests):
        for rest in rests:
            order.append(name)
            yield rest

    for name, (priority, rests) in tasks.items():
        scheduler.start(name, task(name, rests), priority)
    for _ in range(slices):
        scheduler.run_slice()
    return "".join(order)


def test_the_most_urgent_tasks_go_first_and_take_turns():
    priorities = {"h": Priority.HISTORY, "c": Priority.CLUES, "a": Priority.ASKED}
    priorities |= {"s": Priority.SCAN, "b": Priority.ASKED}
    assert run({name: (p, [None] * 2) for name, p in priorities.items()}, 20) == "ababsscchh"


def test_a_task_that_rests_makes_way():
    assert (
        run({"a": (Priority.ASKED, [3600, None]), "h": (Priority.HISTORY, [None] * 2)}, 9) == "ahh"
    )


def test_no_task_waits_for_ever():
    endless = iter(lambda: None, "never")
    assert "h" in run({"a": (Priority.ASKED, endless), "h": (Priority.HISTORY, [None])}, 9, -1)
