"""Storage in an S3 bucket."""

from typing import Any

from botocore.config import Config
from botocore.exceptions import ClientError
from storages.backends.s3 import S3Storage


class Bucket(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        # boto3 would wait minutes for a server that is away, while the trial's lock is held.
        patience = Config(connect_timeout=3, read_timeout=15, retries={"total_max_attempts": 2})
        # Without a size, a file that is read stays in memory however large it is.
        ours = {"client_config": patience, "max_memory_size": 16 * 2**20}
        return {**super().get_default_settings(), **ours}

    def is_there(self) -> bool:
        try:
            self.connection.meta.client.head_bucket(Bucket=self.bucket_name)
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
                raise
            return False
        return True

    def create(self) -> None:
        self.bucket.create()
