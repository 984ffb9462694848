"""Data that PyPI lacks, fetched from conda-forge with its checksum verified."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def unpack(package: str, folder: Path, *, platform: str = "noarch") -> None:
    """Unpack `package`, such as "name ==1.0", without those that it depends on."""

    async def download() -> None:
        from rattler import Client, Gateway, Subdir, package_streaming

        query = Gateway().query(["conda-forge"], [Subdir(platform)], [package], recursive=False)
        [[record, *_]] = await query
        await package_streaming.download_and_extract(Client(), record.url, folder, record.sha256)

    with ThreadPoolExecutor(1) as thread:  # A notebook's thread has a loop running.
        thread.submit(asyncio.run, download()).result()
