"""Local and object-store paths, behind one file system interface."""

import functools
import os
import re

import pyarrow as pa
from pyarrow import fs

from scibrief.errors import UsageError

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")


def absolute_uri(uri: str) -> str:
    """The same place, spelled so that a worker with another working directory finds it too."""
    uri = uri.removeprefix("file://")
    if _SCHEME.match(uri):
        return uri.rstrip("/")
    return os.path.abspath(os.path.expanduser(uri))  # noqa: PTH100, PTH111 - links keep their names


def resolve(uri: str) -> tuple[fs.FileSystem, str]:
    """The file system that holds a local path or an s3:// address, and the path within it."""
    uri = absolute_uri(uri)
    scheme = _SCHEME.match(uri)
    if scheme is None:
        return fs.LocalFileSystem(), uri
    if scheme[1] != "s3":
        raise UsageError(f"{uri}: only local paths and s3:// addresses are supported")
    path = uri[scheme.end() :]
    try:
        return _bucket_file_system(path.partition("/")[0]), path
    except (OSError, pa.ArrowException) as error:
        raise UsageError(f"{uri}: {error}") from None


def _bucket_file_system(bucket: str) -> fs.FileSystem:
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return _connect(bucket, region, endpoint)


@functools.cache
def _connect(bucket: str, region: str | None, endpoint: str | None) -> fs.FileSystem:
    """Once, and not for each file: a new client looks for credentials, and opens new connections."""
    # Only Amazon can be asked for a bucket's region, and it has no business knowing of other stores' buckets.
    if region is None:
        region = "us-east-1" if endpoint else fs.resolve_s3_region(bucket)
    return fs.S3FileSystem(region=region, endpoint_override=endpoint)
