"""Lots that go step by step through probers, testers or stress chambers, or to an outside house."""
