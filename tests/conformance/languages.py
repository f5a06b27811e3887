"""Installs each client outside the checkout, as docs/clients.md says to, and builds its driver."""
import os
import shutil
from pathlib import Path

from stage import BUILD, run

PACKAGES, VERSION = BUILD / "clients", os.environ["VERSION"]
DRIVERS = Path(__file__).parent / "drivers"


def git_url_of_the_clients(folder):
    """The files as they are now, committed or not."""
    repository = folder / "leafd"
    shutil.copytree("clients", repository / "clients")
    run("git", "init", "--initial-branch=main", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-mtest",
        cwd=repository)
    return repository.as_uri()


class Java:
    name = "java"
    POM = f"""<project><modelVersion>4.0.0</modelVersion>
      <groupId>test</groupId><artifactId>driver</artifactId><version>1</version>
      <properties><maven.compiler.source>11</maven.compiler.source>
        <maven.compiler.target>11</maven.compiler.target></properties>
      <dependencies><dependency><groupId>leafd</groupId><artifactId>leafd-client</artifactId>
        <version>{VERSION}</version></dependency></dependencies></project>"""

    def __init__(self, folder):
        # Debian's copies of Maven's plugins serve in place of a download.
        repository = folder / "repository"
        run("cp", "--recursive", "--symbolic-link", "/usr/share/maven-repo", repository)

        def maven(plugin, goal, *flags):
            name = f"maven-{plugin}-plugin"
            version = max((repository / "org/apache/maven/plugins" / name).glob("[0-9]*")).name
            run("mvn", "--offline", "--quiet", "-B", f"-Dmaven.repo.local={repository}", *flags,
                f"org.apache.maven.plugins:{name}:{version}:{goal}", cwd=folder,
                MAVEN_OPTS="-XX:TieredStopAtLevel=1")

        maven("install", "install-file", f"-Dfile={PACKAGES}/leafd-client.jar",
              f"-DpomFile={PACKAGES}/leafd-client.pom")
        (folder / "pom.xml").write_text(self.POM)
        (folder / "src/main/java").mkdir(parents=True)
        shutil.copy(DRIVERS / "Driver.java", folder / "src/main/java")
        maven("compiler", "compile")
        jar = repository / f"leafd/leafd-client/{VERSION}/leafd-client-{VERSION}.jar"
        self.driver = ["java", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8",
                       "-Dstdout.encoding=UTF-8", "-cp", f"{jar}:{folder}/target/classes", "Driver"]


class Go:
    name = "go"
    MODULE = "leafd.invalid/leafd.git/clients/go"

    def __init__(self, folder):
        self.driver = self.build(folder, f"v{VERSION}", "-race", GONOSUMDB="leafd.invalid",
                                 GOPROXY=(PACKAGES / "go").as_uri())

    def install_from_git(self, folder):
        return self.build(folder, "main", GOPRIVATE="leafd.invalid", GOPROXY="off",
                          GIT_CONFIG_COUNT="1",
                          GIT_CONFIG_KEY_0=f"url.{git_url_of_the_clients(folder)}.insteadOf",
                          GIT_CONFIG_VALUE_0="https://leafd.invalid/leafd")

    def build(self, folder, version, *flags, **variables):
        shutil.copy(DRIVERS / "go/driver.go", folder)
        variables |= {"GOMODCACHE": str(folder / ".modules"), "GOFLAGS": "-modcacherw"}
        run("go", "mod", "init", "driver", cwd=folder, **variables)
        run("go", "get", f"{self.MODULE}@{version}", cwd=folder, **variables)
        run("go", "build", *flags, cwd=folder, **variables)
        # A race that the detector sees makes the driver's status bad.
        return ["env", "GORACE=atexit_sleep_ms=0", folder / "driver"]


class Python:
    name = "python"

    def __init__(self, folder):
        self.python = self.install(folder, PACKAGES / f"leafd_client-{VERSION}-py3-none-any.whl")
        self.driver = [*self.python, DRIVERS / "driver.py"]
        self.site = folder / "site"
        assert (self.site / "leafd/py.typed").exists()

    def install_from_git(self, folder):
        url = f"git+{git_url_of_the_clients(folder)}#subdirectory=clients/python"
        return [*self.install(folder, url), DRIVERS / "driver.py"]

    def install(self, folder, package):
        run("/usr/bin/python3", "-m", "pip", "install", "--no-index", "--no-build-isolation",
            "--target", folder / "site", package)
        return ["env", f"PYTHONPATH={folder}/site", "PYTHONUTF8=1", "/usr/bin/python3", "-B"]


class Node:
    name = "node"

    def __init__(self, folder):
        (folder / "package.json").write_text("{}")
        run("npm", "install", "--offline", "--no-audit", PACKAGES / f"leafd-client-{VERSION}.tgz",
            cwd=folder)
        self.driver = ["node", shutil.copy(DRIVERS / "driver.mjs", folder)]
        assert (folder / "node_modules/leafd-client/index.d.ts").exists()


LANGUAGES = [Go, Java, Python, Node]
