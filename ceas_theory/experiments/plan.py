"""What a spec asks for that the store lacks. It is worked out piecemeal, so memory stays flat.

An exact result is final. So is one that hit a limit, until that limit is raised. A failure is tried
again by every run.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

from ceas_theory.experiments.jobs import EXACT, FAILED, Job, Task
from ceas_theory.experiments.settings import Setting
from ceas_theory.experiments.spec import Block
from ceas_theory.experiments.store import Held, Holdings, Store

_SEEDS_AT_ONCE = 128
_NOTHING = Holdings(None, {})


class _Demand(NamedTuple):
    """A block's part in one setting."""

    seeds: Sequence[int]
    tasks: tuple[Task, ...]

    @property
    def size(self) -> int:
        return len(self.seeds) * len(self.tasks)

    def has(self, seed: int) -> bool:
        index = bisect_left(self.seeds, seed)
        return index < len(self.seeds) and self.seeds[index] == seed


@dataclass(eq=False)
class Stream:
    """Jobs that are expected to take about as long as one another."""

    jobs: Iterator[Job]
    tasks_left: int
    tasks_done: int = 0
    seconds: float = 0.0
    handed_back: deque[Job] = field(default_factory=deque)

    def next_job(self) -> Job | None:
        return self.handed_back.popleft() if self.handed_back else next(self.jobs, None)


class Plan:
    def __init__(self, blocks: Sequence[Block], store: Store, version: str) -> None:
        self._store = store
        self._settings: dict[int, Setting] = {}
        self._demands: dict[int, list[_Demand]] = {}
        with store.transaction():
            self.run = store.add_run(version)
            for block in blocks:
                self._add(block)

    def _add(self, block: Block) -> None:
        tasks = tuple(task._replace(id=self._store.add_task(task)) for task in block.tasks)
        if block.code:
            self._store.use_family_code(block.settings[0].family, block.code.digest)
        for setting in block.settings:
            number = self._store.add_setting(setting)
            self._settings[number] = setting
            self._demands.setdefault(number, []).append(_Demand(block.seeds, tasks))

    def streams(self) -> list[Stream]:
        """One for each setting. Files, and a family's settings with one seed each, share one."""
        groups: dict[int | str, list[int]] = {}
        for number, setting in self._settings.items():
            is_single = all(len(demand.seeds) == 1 for demand in self._demands[number])
            groups.setdefault(setting.family if is_single else number, []).append(number)
        streams = []
        for numbers in groups.values():
            if count := sum(map(self._count_missing, numbers)):
                streams.append(Stream(self._missing(numbers), count))
        return streams

    def _count_missing(self, number: int) -> int:
        first, *others = self._demands[number]
        if not others and not self._store.has_instances(number):
            return first.size
        return sum(len(job.tasks) for job in self._missing([number]))

    def tally(self) -> Counter[str]:
        """The spec's instances, and its rows by how they stand now."""
        counts: Counter[str] = Counter()
        for number, (first, *others) in self._demands.items():
            if not others and self._store.count_exact(number, self.run) == first.size:
                # The usual end needs no look at each row. One task of an instance is its optimum.
                counts.update(instances=len(first.seeds), computed=first.size - len(first.seeds))
            else:
                counts += self._tally_rows(number)
        return counts

    def _tally_rows(self, number: int) -> Counter[str]:
        counts: Counter[str] = Counter()
        tasks_of: dict[tuple[int, ...], tuple[Task, ...]] = {}
        standings: Counter[tuple[Any, ...]] = Counter()  # Nearly all instances stand alike.
        for _, tasks, (kind, held) in self._wanted(number):
            ids = tuple([task.id for task in tasks])
            tasks_of[ids] = tasks
            standings[ids, kind, *map(held.get, ids)] += 1
        for (ids, kind, best, *others), count in standings.items():
            pairs = zip(tasks_of[ids][1:], others, strict=True)
            rows = [self._standing(best, own) for task, own in pairs if task.serves(kind)]
            for key in chain(["instances"], *(rows or [["unserved"]])):
                counts[key] += count
        return counts

    def _standing(self, best: Held | None, own: Held | None) -> list[str]:
        if best is None or own is None:
            return ["missing"]
        statuses, _, runs = zip(best, own, strict=True)
        if FAILED in statuses:
            return ["failed"]
        limited = [] if all(status in EXACT for status in statuses) else ["limited"]
        return ["computed" if self.run in runs else "reused", *limited]

    def _missing(self, numbers: Iterable[int]) -> Iterator[Job]:
        for number in numbers:
            for seed, tasks, (kind, held) in self._wanted(number):
                if held:
                    tasks = tuple(t for t in tasks if t.serves(kind) and not _is_final(held, t))
                if tasks:
                    yield Job(number, self._settings[number], seed, tasks)

    def _wanted(self, number: int) -> Iterator[tuple[int, tuple[Task, ...], Holdings]]:
        """Each seed once, however many blocks ask for it, with the tasks of them all."""
        demands = self._demands[number]
        for index, demand in enumerate(demands):
            earlier, later = demands[:index], demands[index + 1 :]
            seeds = iter(demand.seeds)
            if earlier:
                seeds = (seed for seed in seeds if not any(d.has(seed) for d in earlier))
            while some := list(islice(seeds, _SEEDS_AT_ONCE)):
                holdings = self._store.holdings(number, some)
                for seed in some:
                    tasks = _joined(demand, later, seed) if later else demand.tasks
                    yield seed, tasks, holdings.get(seed, _NOTHING)


def _joined(first: _Demand, others: Sequence[_Demand], seed: int) -> tuple[Task, ...]:
    tasks: dict[int, Task] = {}
    for demand in (first, *(other for other in others if other.has(seed))):
        for task in demand.tasks:
            tasks.setdefault(task.id, task)
    return tuple(tasks.values())


def _is_final(held: dict[int, Held], task: Task) -> bool:
    if task.id not in held:
        return False
    status, reached, _ = held[task.id]
    if status in EXACT:
        return True
    allowed = task.limit(status)
    return reached is not None and allowed is not None and allowed <= reached
