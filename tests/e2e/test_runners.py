"""Scripts and playbooks: what they get, and how they may fail."""

import signal

import pytest

from spec import counted, data, runs, shell


def test_a_failure_stops_the_run_and_the_next_resumes_there(admin, node):
    admin.publish(
        runners=[counted("a"), counted("b", "echo because; test -e /fixed || exit 7"), counted("c")]
    )
    assert "b failed: exited with status 7" in node.agent(status=1).stderr
    steps = node.steps()
    assert (steps["b"]["result"], steps["b"]["output"]) == ("failed", "because\n")
    assert (steps["c"]["result"], steps["c"]["error"]) == ("skipped", "not run: b failed")
    node.agent("--status", 1)
    node.run("touch /fixed; agent")
    assert runs(node) == ["a", "b", "b", "c"]


def test_an_optional_failure_degrades_and_is_tried_again(admin, node):
    admin.publish(runners=[counted("a", "test -e /fixed", optional=True), counted("b")])
    node.agent()
    assert (node.status()["state"], node.results()["a"]) == ("degraded", "failed")
    node.run("touch /fixed; agent")
    assert runs(node) == ["a", "b", "a"] and node.status()["state"] == "ready"


def test_retries(admin, node):
    admin.publish(
        runners=[
            counted("a", "[ $(wc -l </var/runs) = 2 ]", retries=5),
            counted("b", "false", retries=1),
        ]
    )
    assert "on the last of 2 attempts" in node.agent(status=1).stderr
    assert runs(node) == ["a", "a", "b", "b"]


def test_phases_cut_across_the_lists(lab, admin):
    admin.publish(
        runners=[counted("late", phase="after_slurm"), counted("middle")],
        compute_startup_script=[counted("early", phase="before_mounts"), counted("next")],
    )
    node = lab.sandbox("hpc-x-0", "compute")
    node.agent()
    assert runs(node) == ["early", "middle", "next", "late"]


def test_output_is_live_and_a_timeout_ends_the_whole_group(admin, node):
    admin.publish(
        runners=[shell("slow", "echo early; (trap '' TERM; sleep 901) & sleep 902", timeout=3)]
    )
    agent = node.spawn("agent")
    assert any("[slow] early" in line for line in agent.stdout)
    node.wait_for_step("slow")
    node.run("grep early <(agent --logs slow) && pgrep -fx 'sleep 902'")
    assert agent.wait(60) == 1
    assert node.steps()["slow"]["error"] == "timed out after 3 s"
    node.wait_for("! pgrep -f '^sleep 90'")


def test_a_signal_is_told_from_an_exit_status(admin, node):
    admin.publish(runners=[shell("a", "kill -9 $$")])
    assert "killed by signal 9" in node.agent(status=1).stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_an_interrupt_ends_the_runner_and_is_a_failure(admin, node, how):
    admin.publish(runners=[shell("slow", "sleep 901", optional=True), counted("b")])
    agent = node.spawn("exec env --default-signal agent")
    node.wait_for("pgrep -fx 'sleep 901'")
    node.run(f"pkill -{how.value} -x agent")
    assert agent.wait(60) == 1
    assert node.status()["state"] == "failed" and runs(node) == []
    assert not node.succeeds("pgrep -fx 'sleep 901'")


def test_floods_of_binary_output_are_bounded(admin, node):
    flood = (
        "head -c 300M /dev/zero; head -c 3M /dev/urandom; printf '\\xff\\xfe\\nthe end\\n'; exit 3"
    )
    admin.publish(runners=[shell("flood", flood)])
    longest = node.out(
        "/usr/bin/time -f %M -o /rss agent 2>&1 | LC_ALL=C awk 'length > n { n = length } END {"
        " print n }'"
    )
    assert int(longest) < 65536 and int(node.read("/rss").split()[-1]) < 16 << 10
    assert node.steps()["flood"]["output"].endswith("the end\n")
    assert node.out("agent --logs flood | tail -n 1") == "the end"
    assert int(node.out("du -sk /var/log/slurmboot").split()[0]) < 8500


def test_a_console_that_closes_does_not_stop_the_run(admin, node):
    admin.publish(runners=[shell("talk", "seq 100000"), counted("b")])
    node.run("agent 2>&1 | head -n 1; agent --reapply >&- 2>&-")
    assert runs(node) == ["b", "b"]


def test_a_daemon_that_holds_the_output_lives_on(admin, node):
    daemon = "(while [ ! -e /go ]; do sleep 0.05; done; seq 100000 && touch /survived) &"
    admin.publish(runners=[shell("daemon", daemon), counted("b")])
    node.agent()
    node.agent()  # nor does it hold the agent's lock
    node.run("touch /go")
    node.wait_for("test -e /survived", 20)
    assert runs(node) == ["b"]


CLEAN = "#!/bin/bash\nif [[ 1 ]]; then\n  echo é >/out\nfi\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.split("\n", 1)[1].rstrip().encode(),
    ],
    ids=["crlf", "bom", "utf-16", "no-shebang"],
)
def test_a_script_runs_however_it_was_saved_and_data_is_kept_exactly(admin, node, saved):
    admin.write("x.sh", saved)
    admin.publish(runners=[{"type": "shell", "source": "x.sh"}, data("/copy", source="x.sh")])
    node.agent()
    assert node.read("/out") == "é\n" and (node.root / "copy").read_bytes() == saved


@pytest.mark.parametrize(
    "script",
    [
        b"shopt -s extglob\ncase a in @(a|b)) touch /ok ;; esac\n",
        b"tail -c 6 $0 | cmp - <(printf ')\\r\\n\\0(\"') && touch /ok\nexit\n)\r\n\0(\"",
        b"touch /ok\nexit 0\nthis is (not shell\n",
        b"shopt -s expand_aliases\nalias begin='{'\nbegin touch /ok; }\n",
        b"#!/usr/bin/env python3\nopen('/ok', 'w')\n",
    ],
    ids=["extglob", "installer", "text-after-exit", "alias", "python"],
)
def test_a_valid_script_is_never_refused(admin, node, script):
    admin.write("x", script)
    admin.publish(runners=[{"type": "shell", "source": "x"}])
    node.run("agent && test -e /ok")


@pytest.mark.parametrize("line", ["#!/opt/fish", "#!/usr/bin/env fish"])
def test_a_missing_interpreter_is_named(admin, node, line):
    admin.publish(runners=[shell("a", line + "\n")])
    assert "fish, which is not on this node" in node.agent(status=1).stderr


def test_arguments_and_destinations_arrive_as_typed(admin, node):
    show = 'printf \'[%s]\' "$0" "$@" >>/out'
    admin.publish(
        runners=[
            shell(
                "text",
                show,
                args="""$HOME * '$(touch /owned)' "a  \\"b" '' ;""",
                destination="/opt/my dir/$x.sh",
            ),
            shell("list", show, args=["it's", "", "`id`"], destination="/opt/l"),
        ]
    )
    node.agent()
    assert (
        node.read("/out")
        == """[/opt/my dir/$x.sh][$HOME][*][$(touch /owned)][a  "b][][;][/opt/l][it's][][`id`]"""
    )


def test_runners_with_one_base_name_or_destination_all_work(admin, node):
    for folder in "ab":
        admin.write(f"{folder}/setup.sh", f"echo {folder}$1 >>/var/runs")
    sources = [{"type": "shell", "source": f"{folder}/setup.sh"} for folder in "aba"]
    admin.publish(
        runners=[
            *sources,
            {**sources[0], "args": "2"},
            counted("x", destination="same.sh"),
            counted("y", destination="same.sh"),
        ]
    )
    node.run("agent && agent && agent --reapply")
    assert runs(node) == ["a", "b", "a", "a2", "x", "y"] * 2


def test_runners_share_a_working_directory_even_if_it_is_noexec(admin, node):
    admin.publish(
        runners=[
            data("settings", "colour=blue"),
            shell("a", "#!/bin/sh -e\n. ./settings; echo $colour >/out"),
        ]
    )
    node.run("mkdir /var/lib/slurmboot; mount -t tmpfs -o noexec none /var/lib/slurmboot; agent")
    assert node.read("/out") == "blue\n"


def test_a_script_in_a_directory_that_a_user_squatted_is_not_run(admin, node):
    admin.publish(runners=[counted("a", destination="/tmp/setup/a.sh")])
    node.run("install -d -o nobody /tmp/setup")
    assert "belongs to an ordinary user" in node.agent(status=1).stderr and runs(node) == []
