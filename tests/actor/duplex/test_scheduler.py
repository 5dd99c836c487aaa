import random
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steerableplex.actor.duplex.columns import MODEL_FRAME_S
from steerableplex.actor.duplex.scheduler import (
    OVERTIME_FRAMES,
    PAGE_POSITIONS,
    Demand,
    Place,
    Pool,
    pages_for,
    share_rows,
)
from steerableplex.core.errors import BusyError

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


@dataclass(eq=False)
class Guest:
    """A call as the pool meets it. Only one that `races`, `lingers` or `chats` goes beyond its promise."""

    habit: str
    place: Place
    columns: int
    spans_left: int
    frames_left: int
    starts_s: float
    leaves_s: float
    heard: int = 0


def arrive(pool: Pool, others: list[Guest], now_s: float, dice: random.Random) -> Guest:
    habit = dice.choice(["punctual"] * 4 + ["lockstep", "stalls", "races", "lingers", "chats"])
    prompt, spans, frames = dice.randint(1, 140), dice.choice([0, 0, 70]), dice.randint(1, 400)
    donor = dice.choice(others) if others else None
    shared = donor.place.pages[: min(donor.columns, prompt - 1) // PAGE_POSITIONS] if donor else []
    place = pool.admit(prompt + spans + frames, shared, None if habit == "lockstep" else frames, 200)
    spans += 200 * (habit == "chats")
    starts_s = now_s + dice.choice([0, 0, dice.uniform(0, 10)])
    extra_s = dice.uniform(0, 30 if habit in ("lingers", "lockstep") else OVERTIME_FRAMES * MODEL_FRAME_S)
    return Guest(habit, place, prompt, spans, frames, starts_s, starts_s + frames * MODEL_FRAME_S + extra_s)


def advance(guest: Guest, pool: Pool, now_s: float, dice: random.Random) -> list[Place]:
    due = max(0, int((now_s - guest.starts_s) / MODEL_FRAME_S + 1) - guest.heard)
    wanted = {"stalls": due * (dice.random() < 0.05), "races": 9, "lockstep": dice.randint(0, 9)}
    frames = min(guest.frames_left, wanted.get(guest.habit, due))
    span = guest.spans_left * (dice.random() < 0.05)
    guest.heard, guest.frames_left = guest.heard + frames, guest.frames_left - frames
    guest.columns, guest.spans_left = guest.columns + frames + span, guest.spans_left - span
    if guest.heard:
        pool.start(guest.place)
    return pool.grow(guest.place, guest.columns)


def test_calls_that_keep_their_word_never_run_out_whatever_the_others_do() -> None:
    ended, overbooked = set(), 0
    for seed in range(25):
        dice, now_s, guests = random.Random(seed), 0.0, list[Guest]()
        pool = Pool(16, dice.randint(8, 50), lambda: now_s)  # noqa: B023
        for _ in range(600):
            now_s += dice.uniform(0, 0.5)
            for guest in [guest for guest in guests if guest.leaves_s < now_s]:
                pool.release(guest.place)
                guests.remove(guest)
            with suppress(BusyError):
                guests.append(arrive(pool, guests, now_s, dice))
            for guest in dice.sample(guests, len(guests)):
                if guest not in guests:
                    continue
                before, taken = len(guest.place.pages), {each: set(each.place.pages) for each in guests}
                released = advance(guest, pool, now_s, dice)
                ended |= {each.habit for each in guests if each.place in released}
                guests = [each for each in guests if each.place not in released]
                if guest in guests:
                    assert len(set(guest.place.pages)) >= pages_for(guest.columns)
                    assert all(taken[each].isdisjoint(guest.place.pages[before:]) for each in guests)
            held = {page for guest in guests for page in guest.place.pages}
            assert pool.pages_in_use == len(held & set(range(1, pool.pages + 1))) == len(held)
            to_come = sum(pages_for(guest.place.positions) - len(guest.place.pages) for guest in guests)
            overbooked += len(held) + to_come > pool.pages
        for guest in guests:
            pool.release(guest.place)
        assert sorted(pool.admit(pool.pages * PAGE_POSITIONS).pages) == list(range(1, pool.pages + 1))
    assert ended == {"races", "lingers", "chats"}
    assert overbooked > 1000, "the pool should be counting on calls to end"


def test_calls_share_their_spare_positions_and_only_one_that_uses_them_can_lose_its_place() -> None:
    pool = Pool(20, 50, lambda: 0.0)
    assert (pool.room_for(640), pool.room_for(320, spare=320)) == (5, 9)
    places = [pool.admit(320, spare=320) for _ in range(9)]
    with pytest.raises(BusyError):
        pool.admit(320, spare=320)
    assert pool.grow(places[0], 640) == []
    assert pool.grow(places[1], 384) == [places[0]]
    assert pool.grow(places[1], 641) == [places[1]]


def test_a_call_is_promised_the_pages_of_one_that_will_have_ended() -> None:
    now_s = 0.0
    pool = Pool(3, 15, lambda: now_s)
    first = pool.admit(640, frames=600)
    now_s = 40.0
    with pytest.raises(BusyError, match="cannot promise"):  # The first has not started, so it has no end yet.
        pool.admit(640, frames=600)
    pool.start(first)
    with pytest.raises(BusyError, match="cannot promise"):
        pool.admit(640, frames=600)
    now_s = 70.0
    with pytest.raises(BusyError, match="cannot promise"):  # In lockstep it could need them all at once.
        pool.admit(640)
    assert pool.admit(640, frames=600).pages == []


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
