"""Work on a few files at once, since storage is slow to answer and quick to deliver."""

from collections.abc import Callable, Generator, Iterable

from trials.threads import R, T, in_order


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    return in_order(work, items, threads=4, ahead=64)
