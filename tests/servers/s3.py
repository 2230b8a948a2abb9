"""An S3 server on loopback, which is SeaweedFS, and the variables that keep every test away from AWS."""

import json
import os
import socket
from contextlib import ExitStack, contextmanager

from servers.databases import _folder, _serving, find

HOST, SECRET = "127.0.0.1", "dummy-secret"
RIGHTS = {"dummy": ["Admin", "Read", "List", "Write"], "reader": ["Read", "List"], "writer": ["Write"]}


def environment(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
    }


@contextmanager
def closed_port():
    """A port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield held.getsockname()[1]


def client_of(endpoint):
    import boto3
    from botocore.config import Config

    session = boto3.Session("dummy", SECRET, region_name="us-east-1")
    return session.client("s3", endpoint_url=endpoint, config=Config(proxies={}, retries={"max_attempts": 0}))


@contextmanager
def seaweedfs():
    """Gives its endpoint. It has the bucket `ready`."""
    with _folder() as folder:
        users = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": actions}
            for name, actions in RIGHTS.items()
        ]
        (folder / "users.json").write_text(json.dumps({"identities": users}))
        (folder / "users.json").chmod(0o644)
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        with ExitStack() as held:
            ports = {name: held.enter_context(closed_port()) for name in names}
        server = [find("weed"), "server", f"-dir={folder}", f"-ip={HOST}", f"-ip.bind={HOST}"]
        server += ["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024"]
        server += ["-volume.max=1000", "-filer", f"-filer.localSocket={folder}/filer.sock"]
        server += ["-s3", "-s3.config=users.json", "-s3.port.iceberg=0", f"-s3.localSocket={folder}/s3.sock"]
        server += [f"-{name}={port}" for name, port in ports.items()]
        client = client_of(endpoint := f"http://{HOST}:{ports['s3.port']}")

        def first_use():
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="ready")
            client.put_object(Bucket="ready", Key="ready", Body=b"ready")

        with _serving(folder, server, first_use, account={}):
            yield endpoint


class Bucket:
    """What a test sees of a bucket, without gratum."""

    def __init__(self, endpoint, name):
        self.client, self.name, self.url = client_of(endpoint), name, f"s3://{name}"
        self.client.create_bucket(Bucket=name)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return sorted(facts["Key"] for page in pages for facts in page.get("Contents", ()))

    def uploads(self):
        """The keys of those that were begun, and neither completed nor aborted."""
        return [
            upload["Key"]
            for upload in self.client.list_multipart_uploads(Bucket=self.name).get("Uploads", ())
        ]
