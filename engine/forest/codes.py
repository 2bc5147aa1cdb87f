"""`Event` and `Reason` as C integers: an enum lookup costs more than recording the event."""

import cython

from engine.forest.events import EVENT, Event, Reason

OPEN = cython.declare(cython.int, Event.OPEN)
PREDICT = cython.declare(cython.int, Event.PREDICT)
SCAN = cython.declare(cython.int, Event.SCAN)
COMPLETE = cython.declare(cython.int, Event.COMPLETE)
USE = cython.declare(cython.int, Event.USE)
PUSH = cython.declare(cython.int, Event.PUSH)
POP = cython.declare(cython.int, Event.POP)
KEEP = cython.declare(cython.int, Event.KEEP)
MERGE = cython.declare(cython.int, Event.MERGE)
REPLACE = cython.declare(cython.int, Event.REPLACE)
PRUNE = cython.declare(cython.int, Event.PRUNE)
SKIP = cython.declare(cython.int, Event.SKIP)
GOAL = cython.declare(cython.int, Event.GOAL)
ESTIMATE = cython.declare(cython.int, Event.ESTIMATE)
REQUEST = cython.declare(cython.int, Event.REQUEST)
RELEASE = cython.declare(cython.int, Event.RELEASE)
HOOK = cython.declare(cython.int, Event.HOOK)
TALLY = cython.declare(cython.int, Event.TALLY)
FEATURE = cython.declare(cython.int, Event.FEATURE)

BEAM_FULL = cython.declare(cython.int, Reason.BEAM_FULL)
EVICTED = cython.declare(cython.int, Reason.EVICTED)
POP_LIMIT = cython.declare(cython.int, Reason.POP_LIMIT)
BELOW_THRESHOLD = cython.declare(cython.int, Reason.BELOW_THRESHOLD)
GOAL_FOUND = cython.declare(cython.int, Reason.GOAL_FOUND)

EVENT_WIDTH = cython.declare(cython.int, EVENT.itemsize // 4)
"""The size of an event record, in 32-bit integers."""
