"""Tests and reports that the descriptions in syscalls/ drive. doc/testing.md is the guide."""
