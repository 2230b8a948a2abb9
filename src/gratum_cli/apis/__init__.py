"""Web APIs: from a call to its pages, and from those to rows."""

from gratum_cli.apis.paging import Pager, Paging
from gratum_cli.apis.request import Call

__all__ = ["Call", "Pager", "Paging", "body"]
