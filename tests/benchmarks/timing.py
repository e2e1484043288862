"""Interleaved timing, and the report."""

import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

TURN = 0.05  # seconds for which a side repeats its work, before the other has its turn
REST = 0.1  # lets the threads of the other side's library stop spinning


def python(*arguments):
    """The output of a new interpreter."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


@dataclass
class Bench:
    rounds: int
    folder: Path
    missed: list[str] = field(default_factory=list)

    def fastest(self, *works):
        """The least time of each work, over rounds in which they take turns."""
        best = [float("inf")] * len(works)
        for _ in range(self.rounds):
            for side, work in enumerate(works):
                time.sleep(REST)
                end = time.perf_counter() + TURN
                while time.perf_counter() < end:
                    best[side] = min(best[side], timed(work))
        return best

    def race(self, title, ours, peers, agree, goal=None):
        """How many times as fast as the fastest peer symgrad is, once their answers agree."""
        answer = ours()
        for peer in peers.values():
            agree(answer, peer())
        own, *others = self.fastest(ours, *peers.values())
        seconds, name = min(zip(others, peers, strict=True))
        return self.compare(title, own, name, seconds, goal)

    def compare(self, title, own, peer, seconds, goal=None):
        ratio = seconds / own
        times = f"{duration(own):>9}  {peer:>18} {duration(seconds):>9}"
        self.report(
            title, f"{times} {ratio:7.2f}×", goal and f"{goal:.3g}×", goal and ratio >= goal
        )
        return ratio

    def report(self, title, figures, goal=None, met=True):
        verdict = f"  goal {goal}{'' if met else ', MISSED'}" if goal else ""
        print(f"{title:46} {figures}{verdict}", flush=True)
        if goal and not met:
            self.missed.append(title)
