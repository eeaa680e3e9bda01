"""The version of rbm."""

VERSION = "0.1.0"
