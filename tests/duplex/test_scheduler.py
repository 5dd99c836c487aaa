from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, Demand, Place, Pool, share_rows
from steerableplex.errors import BusyError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


@seeded
@given(
    st.integers(1, 6),
    st.integers(1, 40),
    st.lists(st.tuples(st.booleans(), st.integers(1, 1000)), max_size=60),
)
def test_pages_are_never_shared_overcommitted_or_leaked(
    slots: int, pages: int, moves: list[tuple[bool, int]]
) -> None:
    pool, held = Pool(slots, pages), list[Place]()
    for joins, number in moves:
        if not joins and held:
            pool.release(held.pop(number % len(held)))
            continue
        free_positions = (pages - sum(len(place.pages) for place in held)) * PAGE_POSITIONS
        try:
            held.append(pool.admit(number))
        except BusyError:
            assert len(held) == slots or number > free_positions
            continue
        assert 0 <= len(held[-1].pages) * PAGE_POSITIONS - number < PAGE_POSITIONS
        taken = [page for place in held for page in place.pages]
        assert len(taken) == len(set(taken) & set(range(1, pages + 1)))
        assert len(held) == len({place.slot for place in held} & set(range(1, slots + 1)))
    for place in held:
        pool.release(place)
    assert sorted(pool.admit(pages * PAGE_POSITIONS).pages) == list(range(1, pages + 1))


@seeded
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9), st.integers(0, 4)), max_size=60))
def test_a_shared_page_is_free_only_when_its_last_holder_has_left(moves: list[tuple[bool, int, int]]) -> None:
    pool, held = Pool(8, 20), list[Place]()
    for joins, which, count in moves:
        if not joins and held:
            pool.release(held.pop(which % len(held)))
        else:
            shared = held[which % len(held)].pages[:count] if held else ()
            taken = {page for place in held for page in place.pages}
            with suppress(BusyError):
                held.append(pool.admit(5 * PAGE_POSITIONS, shared))
                assert taken & set(held[-1].pages) == set(shared)
        assert pool.pages_in_use == len({page for place in held for page in place.pages})
    for place in held:
        pool.release(place)
    assert sorted(pool.admit(20 * PAGE_POSITIONS).pages) == list(range(1, 21))


@seeded
@given(
    st.lists(st.builds(Demand, st.just(1) | st.integers(1, 400), st.booleans()), max_size=20),
    st.integers(0, 300),
)
def test_every_plain_frame_is_served_and_no_row_is_wasted(demands: list[Demand], chunk_rows: int) -> None:
    rows = len(demands) + chunk_rows
    pairs = list(zip(demands, share_rows(demands, rows), strict=True))
    assert sum(share for _, share in pairs) == min(rows, sum(demand.columns for demand in demands))
    assert all(0 <= share <= demand.columns for demand, share in pairs)
    assert all(share == 1 for demand, share in pairs if demand == Demand(1, live=True))
    if any(share for demand, share in pairs if not demand.live):
        assert all(share == demand.columns for demand, share in pairs if demand.live)
