"""Moving and removing objects. S3 cannot rename, so a move is a copy on the server, and then a removal."""

from botocore.exceptions import ClientError

from gratum_cli.locations.s3.client import Address, client, code_of, conditionally, explaining

_ONE_COPY_BYTES = 5 * 2**30  # the service's limit


def move(location: str, target: str) -> bool:
    source = Address.of_object(location)
    if (place := source.beside(target)) == source:
        return True
    with explaining("move", source):
        if _exists(place):
            return False
        facts = client().head_object(**source.names)
        if facts["ContentLength"] > _ONE_COPY_BYTES:
            client().copy(source.names, *place)
        else:
            conditionally(client().copy_object, {"IfNoneMatch": "*"}, **place.names, CopySource=source.names)
        # A new upload stays. The copy has no such condition, as SeaweedFS refuses it for some objects.
        conditionally(client().delete_object, {"IfMatch": facts["ETag"]}, **source.names)
    return True


def remove(location: str) -> None:
    with explaining("remove", address := Address.of_object(location)):
        client().delete_object(**address.names)


def _exists(address: Address) -> bool:
    try:
        client().head_object(**address.names)
    except ClientError as error:
        if code_of(error) != "404":
            raise
        return False
    return True
