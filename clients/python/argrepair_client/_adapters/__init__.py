"""What the framework adapters share. Nothing here imports a framework."""

from .client import default_client
from .extras import needs_extra
from .requests import ANY_OBJECT, definition, model_id

__all__ = ["ANY_OBJECT", "default_client", "definition", "model_id", "needs_extra"]
