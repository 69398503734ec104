"""Back up a directory tree as tar.gz, zip and gzip, restore it and verify every file."""

import filecmp
import gzip
import hashlib
import os
import random
import shutil
import stat
import tarfile
import tempfile
import zipfile
from pathlib import Path


def manifest(root):
    entries = {}
    for path in sorted(root.rglob("*")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                entries[path.relative_to(root).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return entries


rng = random.Random(3)
words = [rng.randbytes(rng.randint(2, 5)).hex() for _ in range(600)]
with tempfile.TemporaryDirectory() as tmp:
    root = Path(tmp)
    live, staged = root / "live", root / "staged"
    for n in range(300):
        path = live / f"project{n % 7}" / f"part{n % 3}" / f"résumé{n}.{'tmp' if n % 10 == 0 else 'txt'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(rng.choices(words, k=rng.randrange(2500))))
        path.chmod(0o755 if n % 4 == 1 else 0o644)
        os.utime(path, (1700000000, 1700000000 + n))
    (live / "latest").symlink_to("project1")
    shutil.copytree(live, staged, symlinks=True, ignore=shutil.ignore_patterns("*.tmp"))
    expected = manifest(staged)
    with tarfile.open(root / "backup.tar.gz", "w:gz") as archive:
        archive.add(staged, arcname=".")
    with zipfile.ZipFile(root / "backup.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in expected:
            archive.write(staged / name, name)
    with gzip.open(root / "manifest.gz", "wt", encoding="utf-8") as file:
        file.writelines(f"{digest}  {name}\n" for name, digest in expected.items())
    with tarfile.open(root / "backup.tar.gz") as archive:
        archive.extractall(root / "from_tar", filter="data")
    shutil.unpack_archive(root / "backup.zip", root / "from_zip")
    print("tar ok", manifest(root / "from_tar") == expected, "zip ok", manifest(root / "from_zip") == expected)
    same, _, _ = filecmp.cmpfiles(live, root / "from_tar", expected, shallow=False)
    stats = [(root / "from_tar" / name).stat() for name in same]
    print(
        "files",
        len(same),
        "bytes",
        sum(s.st_size for s in stats),
        "executable",
        sum(bool(s.st_mode & stat.S_IXUSR) for s in stats),
    )
    print("newest", int(max(s.st_mtime for s in stats)), "link", os.readlink(root / "from_tar" / "latest"))
    print("blake2b", hashlib.blake2b(gzip.decompress((root / "manifest.gz").read_bytes()), digest_size=8).hexdigest())
