"""A feeder's end of the permit: the same lease and latch as a servo's."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.safety.lease import Lease
from hrc_cell.safety.protocol import ISSUER_MEMORY, SECOND_ISSUER, Heartbeat, Permit

MOST_BALLS = 512
"""In one heartbeat."""


class PermitHolder:
    """Starts latched. In each cycle: `take` what has come, `tick`, and obey `allowed`.

    While `latched`, drop the goal and stop. While `allowed` is 0, stop on the path and keep it.
    """

    def __init__(self, name: str, lease: float, servo_id: int) -> None:
        """`servo_id` is drawn at random each time that a live one starts."""
        self.name, self._servo_id, self._lease = name, servo_id, Lease(lease)
        self.latched, self.latch_count = True, 1
        self._reason, self._trouble = "it has just started", ""
        self._cycle, self._now, self._moving = -1, 0.0, False
        self._issuer: int | None = None
        self._disputed_until = -math.inf
        self._permit: Permit | None = None
        self._wanted: list[int] = []
        self._wanted_since = 0

    def tick(self, now: float, *, moving: bool, trouble: str = "") -> None:
        """Once in each cycle, at monotonic time `now`.

        `moving`: its command is not yet at rest. `trouble` latches, and bars a reset meanwhile.
        """
        self._cycle, self._now, self._moving = self._cycle + 1, now, moving
        self._lease.tick(self._cycle, now)
        self._trouble = trouble or SECOND_ISSUER * (now < self._disputed_until)
        if self._trouble:
            self.latch(self._trouble)
        elif self._lease.remaining(now) == 0.0:
            self.latch(f"the permit ran out: none came for {1e3 * self._lease.duration:g} ms")

    def take(self, permit: Permit) -> None:
        """Any permit may stop it; only a fresh one may free it."""
        if self._issuer not in (None, permit.issuer):
            self._disputed_until = self._now + ISSUER_MEMORY
            self.latch(SECOND_ISSUER)
        self._issuer = permit.issuer
        fresh = permit.servo_id == self._servo_id and self._lease.renew(permit.cycle)
        if not (0.0 <= permit.speed_scale <= 1.0 and 0.0 <= permit.link_speed < math.inf):
            self.latch("a permit has a speed that is out of range")
        elif permit.latch:
            self.latch(permit.reason or "the safety node latched a stop")
        elif fresh:
            self._permit = permit
            if self.latched and permit.acknowledged_latch == self.latch_count:
                self.latched = False
                if self._now < self._disputed_until:
                    self.latch(SECOND_ISSUER)
                elif self._trouble or self._moving:
                    self.latch(self._trouble or "the reset came before it was at rest")
        elif self._permit and permit.speed_scale < self._permit.speed_scale:
            self._permit = self._permit._replace(speed_scale=0.0, reason=permit.reason)

    def latch(self, reason: str) -> None:
        """Stop until a reset. The interlock then latches the whole cell."""
        if not self.latched:
            self.latched, self._reason, self._permit = True, reason, None
            self.latch_count += 1

    def want(self, stations: Iterable[int]) -> None:
        """The indices of the stations that it may enter next. It stands until it has them all.

        A station stays its own for as long as it is inside, so name only those that lie ahead.
        """
        if set(wanted := sorted(set(stations))) - set(self._wanted):
            self._wanted_since = self._cycle + 1
        self._wanted = wanted

    def allowed(self, top_speed: float) -> float:
        """The share, from 0 to 1, of `top_speed` (m/s) at which its fastest point may move."""
        if self.latched or (permit := self._permit) is None:
            return 0.0
        asked = permit.cycle >= self._wanted_since
        if not asked or any(permit.closed_stations >> bit & 1 for bit in self._wanted):
            return 0.0
        return min(permit.speed_scale, (permit.link_speed or math.inf) / top_speed)

    @property
    def reason(self) -> str:
        """Why it is latched, paused or slowed; empty if it is not."""
        return self._reason if self.latched else self._permit.reason if self._permit else ""

    def heartbeat(self, balls: ArrayLike) -> Heartbeat:
        """Of the last cycle. `balls` cover all that moves, as measured: rows of x, y, z, radius."""
        state = self._servo_id, max(self._cycle, 0), self.latch_count, self.latched, self._moving
        return Heartbeat(
            self.name,
            *state,
            position=np.asarray(balls, float).round(4).ravel().tolist(),  # It is logged as text.
            reason=self._reason * self.latched,
            trouble=self._trouble,
            wanted=[float(index) for index in self._wanted],
        )
