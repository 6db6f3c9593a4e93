"""Archives to read."""

import io
import subprocess
import tarfile
import zipfile


def zstd(data):
    return subprocess.check_output(["zstd"], input=data)


def lz4(data):
    return subprocess.check_output(["lz4"], input=data)


def brotli(data):
    return subprocess.check_output(["brotli", "-q", "5"], input=data)


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tar_of(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()
