"""A seeded generator of wrong calls. test_misuse.py runs it; __main__.py says how to replay it."""
