"""json-repair, guided by the schema."""

from .tables import Skipped


def load(mode="standard"):
    """A function from text and a schema to the repaired value, or to None for a refusal."""
    try:
        from json_repair import repair_json
    except ImportError:
        raise Skipped("json-repair is missing; install the bench extra") from None

    def repair(text, schema):
        try:
            return repair_json(text, return_objects=True, schema=schema, schema_repair_mode=mode)
        except ValueError:
            return None

    return repair
