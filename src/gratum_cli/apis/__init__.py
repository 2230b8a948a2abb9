"""Web APIs: from a call to its pages, from those to rows, and from rows to requests."""

from gratum_cli.apis.paging import Pager, Paging
from gratum_cli.apis.request import Call, Endpoint
from gratum_cli.apis.sending import Sending

__all__ = ["Call", "Endpoint", "Pager", "Paging", "Sending", "body", "posting"]
