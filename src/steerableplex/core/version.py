"""This release. The build reads it from here, so a checkout runs without being installed."""

VERSION = "0.1.0"
