"""Real database servers on free ports, and a plain look at what each holds."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from tests.processes import free_port, require, wait_for
from tests.sites import BIN, clean_environment

PASSWORD = "s3cret/p@ss#word"


def answers(url):
    try:
        return httpx.get(url, trust_env=False, verify=False) is not None
    except httpx.TransportError:
        return False


@contextmanager
def running(command, folder, ready_url, env=None):
    with (folder / "server.log").open("wb") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=clean_environment(**(env or {})), stdout=log, stderr=log
        )
    try:
        wait_for(lambda: process.poll() is not None or answers(ready_url))
        assert process.poll() is None, (folder / "server.log").read_text()
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chroma_server(folder):
    require((BIN / "chroma").exists(), "The chroma extra")
    port = free_port()
    command = [BIN / "chroma", "run", "--path", "data", "--host", "127.0.0.1", "--port", str(port)]
    with running(command, folder, f"http://127.0.0.1:{port}/api/v2/heartbeat"):
        yield port


@contextmanager
def postgres_server():
    """PostgreSQL will not run as root, and its own user cannot enter pytest's folders."""
    found = [shutil.which("pg_config"), *Path("/usr/lib/postgresql").glob("*/bin/pg_config")]
    places = [
        subprocess.check_output([program, "--bindir", "--sharedir"], text=True).splitlines()
        for program in filter(None, found)
    ]
    programs = [Path(b) for b, share in places if Path(share, "extension/vector.control").exists()]
    require(programs, "PostgreSQL with pgvector (see .ci/services)")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(name, *args):
            command = [programs[0] / name, "-D", "data", *args]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "bot", "--pwfile=password", "--auth=scram-sha-256", "-N", "-E", "UTF8")
        options = f"-p {port} -h 127.0.0.1 -k '' -F"
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            yield port
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


class Postgres:
    """Each `rows()` maps an id to its metadata, with `content` and `vector`."""

    def __init__(self, port, name):
        self.port, self.name = port, name
        self.target = f"postgresql://bot:{PASSWORD}@127.0.0.1:{port}/postgres?table={name}"

    def execute(self, statement, *values):
        import psycopg

        where = {"host": "127.0.0.1", "port": self.port, "dbname": "postgres"}
        with psycopg.connect(user="bot", password=PASSWORD, **where) as db:
            cursor = db.execute(statement.format(self.name), values)
            return cursor.fetchall() if cursor.description else None

    def rows(self):
        found = self.execute("SELECT id::text, content, metadata, embedding::real[] FROM {}")
        return {key: {**(m or {}), "content": text, "vector": v} for key, text, m, v in found}

    def add(self, key, vector):
        self.execute("INSERT INTO {} VALUES (%s, NULL, 'theirs', NULL, %s)", key, str(vector))

    def delete(self, key):
        self.execute("DELETE FROM {} WHERE id = %s", key)


class Chroma:
    def __init__(self, port, name):
        self.port, self.name = port, name
        self.target = f"chroma://127.0.0.1:{port}/{name}"

    def client(self):
        import chromadb

        settings = chromadb.Settings(anonymized_telemetry=False)
        return chromadb.HttpClient("127.0.0.1", self.port, settings=settings)

    def collection(self):
        return self.client().get_collection(self.name)

    def rows(self):
        found = self.collection().get(include=["documents", "metadatas", "embeddings"])
        columns = (found[name] for name in ("ids", "documents", "metadatas", "embeddings"))
        return {
            key: {**(metadata or {}), "content": text, "vector": vector.tolist()}
            for key, text, metadata, vector in zip(*columns, strict=True)
        }

    def add(self, key, vector):
        self.collection().add([key], [vector], documents=["theirs"], metadatas=[{"tokens": 1}])

    def delete(self, key):
        self.collection().delete([key])


class Qdrant:
    def __init__(self, folder):
        self.target, self.name = str(folder), "kbcrawler"

    def client(self):
        from qdrant_client import QdrantClient

        return closing(QdrantClient(path=self.target))

    def rows(self):
        with self.client() as client:
            points, _ = client.scroll(self.name, limit=10_000, with_vectors=True)
        return {point.id: {**point.payload, "vector": point.vector} for point in points}

    def add(self, key, vector):
        from qdrant_client.models import PointStruct

        with self.client() as client:
            point = PointStruct(id=key, vector=vector, payload={"content": "theirs"})
            client.upsert(self.name, [point])

    def delete(self, key):
        with self.client() as client:
            client.delete(self.name, [key])
