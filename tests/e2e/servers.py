"""Real servers for the tests of pfmtop why. They run as nobody, in a PID namespace that ends with the test."""
import re
import shutil
import subprocess
from pathlib import Path

import debian_packages
from harness import AS_NOBODY, BUILD, wait_until

NGINX = """
daemon off; pid nginx.pid; error_log nginx.log; worker_processes 2;
events { accept_mutex on; }
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen unix:nginx.socket; return 204; }
}
"""
GO = """
package main

import (
    "fmt"
    "net"
    "time"
)

func main() {
    listener, _ := net.Listen("tcp", "127.0.0.1:0")
    go func() {
        for range time.Tick(100 * time.Millisecond) {
        }
    }()
    fmt.Println("ready")
    for {
        connection, _ := listener.Accept()
        go connection.Close()
    }
}
"""
JAVA = """
import com.sun.net.httpserver.HttpServer;
import java.net.*;
import java.util.concurrent.*;

public class Server {
    public static void main(String[] words) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(4);
        pool.prestartAllCoreThreads();
        server.setExecutor(pool);
        server.start();
        System.out.println("ready");
    }
}
"""


def dependencies(packages, pattern):
    listed = subprocess.run(["apt-cache", "depends", *packages], capture_output=True, text=True).stdout
    return list(dict.fromkeys(re.findall(rf"^ +Depends: ({pattern})$", listed, re.M)))


def is_installed(package):
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True).stdout == "installed"


def with_libraries(packages):
    """The packages, and the libraries that they need and the machine lacks. PostgreSQL runs without LLVM's."""
    found = new = list(packages)
    while new:
        new = [name for name in dependencies(new, r"lib(?!llvm)\S+") if name not in found and not is_installed(name)]
        found = found + new
    return found


def postgres_packages():
    servers = dependencies(["postgresql"], r"postgresql-\d+")
    return with_libraries([*servers, *(name.replace("-", "-client-") for name in servers)])


class Servers:
    """For a Case that has set `self.inside` to a namespace()."""

    def start(self, *command, prefix=(), **options):
        """`prefix` runs as root."""
        return self.spawn([*self.inside, *prefix, *AS_NOBODY, *command], **options)

    def client(self, *command):
        return self.execute([*self.inside, *AS_NOBODY, *command])

    def use_programs(self, name, folder, list_packages):
        """Puts a program's folder on the path, from Debian's packages unless the machine has it."""
        found = list(Path("/").glob(f"{folder}/{name}"))
        if not found and shutil.which("apt-cache"):
            unpacked = debian_packages.unpack(BUILD / f"servers/{name}", list_packages())
            root = self.folder / f"{name}.files"
            root.mkdir()
            self.execute([*self.inside, "mount", "--bind", unpacked, root])  # The build folder may be private.
            libraries = [str(root / path.relative_to(unpacked)) for path in unpacked.glob("**/lib/*-linux-gnu")]
            self.env["LD_LIBRARY_PATH"] = ":".join(filter(None, [*libraries, self.env.get("LD_LIBRARY_PATH")]))
            found = [root / path.relative_to(unpacked) for path in unpacked.glob(f"{folder}/{name}")]
        if not found:
            self.skipTest(f"needs {name}")
        self.env["PATH"] = f"{max(found).parent}:{self.env['PATH']}"

    def start_nginx(self):
        self.use_programs("nginx", "usr/sbin", lambda: with_libraries(["nginx"]))
        (self.folder / "nginx.conf").write_text(NGINX)
        self.start("nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "nginx.log")
        wait_until((self.folder / "nginx.pid").exists)

    def start_redis(self):
        self.use_programs("redis-server", "usr/bin",
                          lambda: ["redis-server", "redis-tools", "libjemalloc2", "liblzf1", "libatomic1"])
        self.start("redis-server", "--port", "0", "--unixsocket", "redis.socket", "--save", "",
                   stdout=subprocess.DEVNULL)
        wait_until(lambda: self.client("redis-cli", "-s", "redis.socket", "ping").stdout == "PONG\n")

    def start_postgres(self, *wrapper):
        self.use_programs("postgres", "usr/lib/postgresql/*/bin", postgres_packages)
        self.env.update(PGHOST=str(self.folder), PGUSER="test", PGDATABASE="postgres")
        done = self.client("initdb", "--no-sync", "--no-locale", "-A", "trust", "-U", "test", "data")
        self.assertEqual(0, done.returncode, done.stderr)
        self.start(*wrapper, "postgres", "-D", "data", "-k", self.folder, "-h", "", "-c", "jit=off",
                   stderr=subprocess.DEVNULL)
        wait_until(lambda: self.sql("SELECT 1") == "1")

    def sql(self, statement):
        return self.client("psql", "-XAtc", statement).stdout.strip()

    def start_go(self):
        if not shutil.which("go"):
            self.skipTest("needs go")
        (self.folder / "goserver.go").write_text(GO)
        subprocess.run(["go", "build", "goserver.go"], cwd=self.folder, check=True,
                       env={**self.env, "GOCACHE": str(BUILD / "go-cache"), "GOPATH": str(self.folder / "go"),
                            "CGO_ENABLED": "0"})
        self.assertEqual(b"ready\n", self.start("./goserver").stdout.readline())

    def start_java(self, source=JAVA):
        self.need_program("javac")
        (self.folder / "Server.java").write_text(source)
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "Server.java"], cwd=self.folder, check=True)
        self.assertEqual(b"ready\n", self.start("java", "-XX:-UsePerfData", "Server").stdout.readline())
