"""Servers, clients and namespaces for the end-to-end tests. conftest.py offers them as fixtures."""
