"""The rules and codes, one module or package a step. `order` puts them together."""
