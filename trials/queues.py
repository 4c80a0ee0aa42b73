"""The two queues of jobs. Each has workers of its own, so short work never waits for heavy work.

A task names its queue with `waits_in` in its decorator, and one that names none is heavy.
"""

SHORT, HEAVY = QUEUES = ("short", "heavy")
