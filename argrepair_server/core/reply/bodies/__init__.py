"""The ways of writing arguments that dialects share: JSON, literals and raw values."""
