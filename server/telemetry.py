"""The server's Prometheus metrics."""

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("steerableplex_calls", "Calls that have a result.", ["outcome"])
REFUSED_CALLS = Counter("steerableplex_refused_calls", "Calls refused for want of room.")
LIVE_CALLS = Gauge("steerableplex_live_calls", "Calls in progress.", multiprocess_mode="livesum")
FRAME_SECONDS = Histogram(
    "steerableplex_frame_seconds",
    "The time taken by one call's 20 ms frame.",
    buckets=(0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.04),
)
LATE_FRAMES = Counter("steerableplex_late_frames", "Frames that were late, or had no audio ready.", ["cause"])
DIRECTOR_LAG_SECONDS = Histogram(
    "steerableplex_director_lag_seconds",
    "From a cue until the director has dealt with it.",
    buckets=(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15),
)
