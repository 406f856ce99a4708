"""The `docker` runner, with Debian's Docker."""

ROOT = "docker info --format '{{.DockerRootDir}}'"
STARTED = "systemctl show -p InvocationID docker"


def test_docker_follows_its_settings_and_restarts_only_when_they_change(lab):
    def apply(status=0, **settings):
        lab.admin.publish(runners=[{"type": "docker", **settings}])
        return node.agent(status=status).output

    lab.admin.publish(runners=[{"type": "docker"}])
    node = lab.launch(lab.vm("vm")).settled()
    node.write("/etc/docker/daemon.json", '{"data-root": "/images-own"}')

    apply(world_writable=True, daemon_config='{"data-root": "/d"}')
    assert node.out(f"runuser -u nobody -- {ROOT}") == "/d"
    started = node.out(STARTED)
    node.agent("--reapply")
    assert node.out(STARTED) == started

    assert "data-rot" in apply(1, daemon_config='{"data-rot": "/d"}')
    apply()
    assert node.out(ROOT) == "/images-own"
    assert "permission denied" in node.run("runuser -u nobody -- docker ps", 1).output
