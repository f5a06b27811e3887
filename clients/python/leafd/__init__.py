"""Takes IDs from leafd nodes.

    orders = leafd.Client(["http://a:8080", "http://b:8080"]).tag("orders")
    orders.next()
"""

from ._client import Client
from ._nodes import Error
from ._tag import Tag

__all__ = ["Client", "Error", "Tag"]
