"""Port-Hamiltonian systems, stepped by Algorithm 2."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import HrcError, InputError
from hrc_cell.passivity import levels
from hrc_cell.passivity.blocks import Block
from hrc_cell.passivity.checks import matrix, numbers, one_of, positive, symmetric, vector, whole
from hrc_cell.passivity.compiling import Records, records
from hrc_cell.passivity.hamiltonians import Hamiltonian, Quadratic
from hrc_cell.robot.frames import Array

Matrix = ArrayLike | Callable[[Array], ArrayLike]
MOST_NUMBERS = 100_000_000
"""In the states, or the inputs, of one run."""


class _Booked(Block):
    _books: Records

    def _open_books(self, recovery: float, **fields: float) -> None:
        if positive("recovery", recovery) > 1:
            raise InputError(f"recovery is a share: above 0 and at most 1, not {recovery}.")
        self._books = records(levels.BOOK, 1, recovery=recovery, **fields)

    @property
    def energy(self) -> float:
        """J in its state, above that at rest."""
        return float(self._books["energy"][0])

    @property
    def energy_error(self) -> float:
        """The bookkeeping variable: J that it has made and not paid back."""
        return float(self._books["owed"][0])

    @property
    def faults(self) -> int:
        """How many deadlocks, leaps and resets there have been."""
        return int(self._books["faults"][0])

    def _keep(self, books: Records) -> None:
        if not math.isfinite(books["owed"][0]):
            raise HrcError(
                f"The energy of {self.name} has overflowed, and it stays as it was; "
                "use a shorter dt, and look for the block whose energy error grows."
            )
        self._books = books


class PortHamiltonian(_Booked):
    """dx/dt = (J - R) dH/dx + G u, with the output y = G' dH/dx.

    Each matrix may be a function of the state. With constant ones and a `Quadratic`, steps are
    compiled. The `update` "euler" is plain forward Euler, to compare with.
    """

    def __init__(  # noqa: PLR0913
        self,
        hamiltonian: Hamiltonian,
        dt: float,
        *,
        J: Matrix | None = None,
        R: Matrix | None = None,
        G: Matrix | None = None,
        x: ArrayLike | None = None,
        update: str = "approximate",
        leap: str = "euler",
        recovery: float = levels.RECOVERY,
        name: str = "system",
    ) -> None:
        stores: object = hamiltonian
        if not isinstance(stores, Hamiltonian):
            raise InputError("The first argument must be a Hamiltonian or a Quadratic.")
        self._hamiltonian, size = hamiltonian, len(hamiltonian.rest)
        self._x = vector("x", hamiltonian.rest if x is None else x, size)
        none = np.zeros((size, size))
        self._given = [none if J is None else J, none if R is None else R]
        self._given.append(np.eye(size) if G is None else G)
        structure, inlet = self._matrices(None)
        super().__init__(name, dt, inlet.shape[1])
        self._constant = None if any(map(callable, self._given)) else (structure, inlet)
        self._update, self._leap = update, leap
        self._open_books(
            recovery,
            update=one_of("update", update, levels.UPDATES),
            leap=one_of("leap", leap, levels.LEAPS),
            energy=hamiltonian.energy(self._x),
        )
        self._linear: levels.Linear | None = None
        self._work = np.zeros((levels.WORK_ROWS, size))
        if not isinstance(hamiltonian, Quadratic):
            hamiltonian.check(self._x)
            hamiltonian.check(hamiltonian.rest)
        elif self._constant:
            self._linear = hamiltonian.Q, structure, inlet, hamiltonian.rates, hamiltonian.vectors

    @classmethod
    def mass(cls, mass: float, dt: float, velocity: ArrayLike = 0.0, **options: Any) -> Self:
        """Takes force and gives velocity, on as many axes as `velocity` has."""
        momentum = positive("mass", mass) * vector("velocity", velocity)
        stores = Quadratic(np.full(len(momentum), 1 / mass))
        options.setdefault("name", "mass")
        return cls(stores, dt, x=momentum, **options)

    @classmethod
    def spring(cls, stiffness: float, dt: float, stretch: ArrayLike = 0.0, **options: Any) -> Self:
        """Takes velocity and gives force, on as many axes as `stretch` has."""
        stretch = vector("stretch", stretch)
        stores = Quadratic(np.full(len(stretch), positive("stiffness", stiffness)))
        options.setdefault("name", "spring")
        return cls(stores, dt, x=stretch, **options)

    @property
    def x(self) -> Array:
        """The state."""
        return self._x.copy()

    @property
    def output(self) -> Array:
        """For the coming step."""
        if self._linear:
            return self._linear[0] @ self._x @ self._linear[2]
        inlet = (self._constant or self._matrices(self.axes))[1]
        return self._hamiltonian.gradient(self._x) @ inlet

    def advance(self, u: Array) -> None:
        """Take a step with an input that has been checked."""
        self._run(u[None])

    def run(self, inputs: int | ArrayLike) -> Array:
        """Take a step for each row of `inputs`, or this many with none.

        Returns the states, with the one before the first step.
        """
        given: Any = inputs
        counted = numbers("The inputs", given).ndim == 0
        most = MOST_NUMBERS // max(len(self._x), self.axes)
        steps = whole("The number of steps", given if counted else len(given), 1, most)
        rows = np.zeros((steps, self.axes)) if counted else given
        return self._run(matrix("The inputs", rows, steps, self.axes))

    def _run(self, inputs: Array) -> Array:
        states, books = np.empty((len(inputs) + 1, len(self._x))), self._books.copy()
        states[0] = self._x
        if self._linear:
            levels.linear_run(books, self._linear, inputs, self.dt, self._work, states)
        else:
            for step, u in enumerate(inputs):
                states[step + 1] = self._next(books, states[step], u)
        self._keep(books)
        self._x = states[-1].copy()
        return states

    def _next(self, books: Records, x: Array, u: Array) -> Array:
        stores, book = self._hamiltonian, books[0]
        structure, inlet = self._constant or self._matrices(self.axes, x)
        gradient = stores.gradient(x)
        rate = structure @ gradient + inlet @ u
        trial, balance = x + self.dt * rate, book["energy"] + self.dt * float(gradient @ rate)
        found, landed = stores.energy(trial), None
        level = levels.next_level(book["energy"], balance, found, book["owed"], book["recovery"])
        if self._update != "euler":
            if level >= 0:
                landed = stores.onto_level(trial, level, straight=self._update == "approximate")
            book["faults"] += landed is None and (found > 0 or book["energy"] > 0)
            if level == levels.LEAP and self._leap == "symmetric":
                landed = 2 * stores.rest - x
        x = trial if landed is None else landed
        book["energy"] = stores.energy(x)
        book["owed"] += book["energy"] - balance
        return x

    def _matrices(self, axes: int | None, x: Array | None = None) -> tuple[Array, Array]:
        """J - R and G, at this state or the present one."""
        x, size = self._x if x is None else x, len(self._x)
        J, R, G = (given(x.copy()) if callable(given) else given for given in self._given)
        skew = symmetric("J", matrix("J", J, size, size), -1)
        losses = symmetric("R", matrix("R", R, size, size))
        if (least := np.linalg.eigvalsh(losses)[0]) < -1e-12 * np.abs(losses).max():
            raise InputError(
                f"R must be positive semidefinite, or it makes energy; it has the eigenvalue "
                f"{least:g}."
            )
        return skew - losses, matrix("G", G, size, axes)


class UnilateralSpring(_Booked):
    """Takes the speed at which it is compressed, and gives a force that is never below zero.

    `gap` gives the distance from touching it. Above zero it resets the spring, so that no drift
    outlasts a contact.
    """

    def __init__(
        self,
        stiffness: float,
        dt: float,
        gap: Callable[[], ArrayLike],
        *,
        recovery: float = levels.RECOVERY,
        name: str = "contact",
    ) -> None:
        super().__init__(name, dt, 1)
        if not callable(gap):
            raise InputError("gap must be a function that gives the distance from touching.")
        self._stiffness, self._measure = positive("stiffness", stiffness), gap
        self._squeeze = self._gap = 0.0
        self._open_books(recovery)

    @property
    def output(self) -> Array:
        """For the coming step."""
        return np.array([self._stiffness * self._squeeze])

    def sense(self) -> None:
        """Read the gap."""
        self._gap = float(vector(f"The gap of {self.name}", self._measure(), 1)[0])

    def advance(self, u: Array) -> None:
        """Take a step with an input that has been checked."""
        books, inputs = self._books.copy(), (float(u[0]), self._gap, self.dt)
        squeeze = levels.unilateral_run(books, self._stiffness, self._squeeze, *inputs)
        self._keep(books)
        self._squeeze = squeeze
