"""Tests and reports that the descriptions in syscalls/ drive. See doc/internals/testing.md."""
