"""The Debian package, on a board that has real systemd, a Mosquitto and no network."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.rigs.audio import FILE_DEVICE
from tests.rigs.broker import PASSWORD, wait_until
from tests.rigs.iio import iio_rig
from tests.rigs.signals import sine
from tests.rigs.systemd import booted, make_image

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="booting systemd takes root")

ROOT = Path(__file__).parents[2]
CONFIGURATION = "/etc/lwagent/lwagent.yaml"
DROP_IN = "/etc/systemd/system/lwagent.service.d/override.conf"
INSTALL = "dpkg --install /mnt/lwagent_*.deb"
FAILING = {"type": "simulator", "rpm": 1480, "channels": 2, "fault": "outer_race", "onset_s": 0}


def make_deb(folder, *variables):
    subprocess.run(["make", "-C", ROOT, "deb", f"DIST={folder}", *variables], check=True)
    (deb,) = folder.iterdir()
    return deb


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    yield make_deb(folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def image(deb, tmp_path_factory):
    """It has what the package depends on, and little else."""
    depends = subprocess.check_output(["dpkg-deb", "--field", deb, "Depends"], text=True)
    packages = [entry.split()[0] for entry in depends.split(",")]
    root = tmp_path_factory.mktemp("image")
    yield make_image(root, [*packages, "mosquitto", "mosquitto-clients"])
    shutil.rmtree(root)


@contextlib.contextmanager
def installed(deb, image, shared):
    (shared / deb.name).hardlink_to(deb)
    with booted(image, shared) as board:
        try:
            assert "sudo lwagent init" in board.run(INSTALL)
            yield board
            assert "Traceback" not in journal(board)
        finally:
            print(journal(board))
            (shared / deb.name).unlink()


@pytest.fixture
def board(deb, image, tmp_path):
    with installed(deb, image, tmp_path) as board:
        yield board


def configure(board, sensors, points, **more):
    settings = {"name": "rig", "sensors": sensors, "machines": {"fan": {"points": points}}, **more}
    board.write(CONFIGURATION, yaml.safe_dump(settings))


def watch_a_failing_fan(board, points=("end",), **more):
    board.run("cp -rT /usr/lib/lwagent/lib/*/*/lwagent/builtin/demo /etc/lwagent/model")
    points = {name: {"sensor": "probe", "model": "model"} for name in points}
    configure(board, {"probe": FAILING | {"growth_s": 1}}, points, **more)


def journal(board):
    return board.run("journalctl --sync; journalctl --unit lwagent --output cat")


def shown(board, name):
    return board.run(f"systemctl show lwagent --value --property {name}")


def alarms(board):
    """Each open one's id, with its state."""
    listed = map(json.loads, board.run("lwagent alarms --json").splitlines())
    return {alarm["id"]: alarm["state"] for alarm in listed}


def subscribe(board, login=""):
    """Gives a function that waits for a payload on a topic, with certain values in it."""
    listen = f"mosquitto_sub {login} -i listener -c -q 1 -v -t lwagent/rig/#"
    board.run(f"{listen} -E; systemd-run -p StandardOutput=append:/run/heard {listen}")

    def heard(topic, **expected):
        lines = board.attempt(f"grep '^lwagent/rig/{topic} .*}}$' /run/heard").stdout.splitlines()
        payloads = [json.loads(line.partition(" ")[2]) for line in lines if line.endswith("}")]
        return [payload for payload in payloads if expected.items() <= payload.items()]

    return lambda topic, **values: wait_until(lambda: heard(topic, **values), (topic, values))[-1]


def test_a_first_start_says_what_to_do_and_then_keeps_to_loopback(board):
    assert board.run("systemctl is-enabled lwagent") == "enabled"
    assert board.attempt("systemctl start lwagent").returncode != 0
    assert shown(board, "ActiveState") == "failed"
    wait_until(lambda: "Write it with: sudo lwagent init" in journal(board), "the advice")

    board.run("systemctl stop mosquitto")
    advice = board.run("lwagent init --simulator --rpm 1480 --bearing 6205 --name rig")
    board.run(advice.rpartition("sudo ")[2])
    board.run("until mosquitto_sub -t lwagent/rig/telemetry -C 1; do sleep 1; done")
    sockets = board.run("cd /proc/net; cat tcp* udp udp6")
    # In the kernel's spelling: 127.0.0.1 and ::1.
    loopback = {"0100007F", "00000000000000000000000001000000"}
    assert {"0100007F"} <= set(re.findall(r"^ *\d+: (\w+):", sockets, re.MULTILINE)) <= loopback
    # It has neither looked up a name nor tried an address outside.
    counters = [line.split() for line in board.run("cat /proc/net/snmp").splitlines()]
    counts = {
        names[0] + name: count
        for names, values in zip(counters[::2], counters[1::2], strict=True)
        for name, count in zip(names, values, strict=True)
    }
    assert (counts["Udp:OutDatagrams"], counts["Ip:OutNoRoutes"]) == ("0", "0")

    assert board.run(f"ps -o user= {shown(board, 'MainPID')}") == "lwagent"
    verdict = board.run("systemd-analyze security lwagent").splitlines()[-1]
    print(verdict)
    assert float(re.search(r"lwagent.service: ([\d.]+)", verdict)[1]) <= 3.0


def test_a_fault_arrives_and_a_frozen_agent_is_restarted(board):
    wait_for = subscribe(board)
    watch_a_failing_fan(board)
    board.run("systemctl start lwagent")
    alarm = wait_for("fan/end/fault", event="raised", fault="outer_race")["id"]

    frozen = shown(board, "MainPID")
    board.run(f"kill -STOP {frozen}")
    wait_until(lambda: "Watchdog timeout" in journal(board), "the watchdog")
    wait_until(lambda: shown(board, "MainPID") not in ("0", frozen), "a new process")
    wait_until(lambda: shown(board, "ActiveState") == "active", "its readiness")
    assert alarms(board) == {alarm: "unacknowledged"}


def test_a_reload_applies_a_good_configuration_and_refuses_a_bad_one(board):
    wait_for = subscribe(board)
    watch_a_failing_fan(board)
    board.run("systemctl start lwagent")
    alarm, process = wait_for("fan/end/fault", event="raised")["id"], shown(board, "MainPID")

    board.run(f"echo 'machine: fan' >>{CONFIGURATION}")
    assert board.attempt("systemctl reload lwagent").returncode != 0
    wait_until(lambda: "Did you mean" in journal(board), "the reason")

    watch_a_failing_fan(board, points=["end", "added"])
    board.run("systemctl reload lwagent")
    wait_for("fan/added/state")
    assert (shown(board, "ActiveState"), shown(board, "MainPID")) == ("active", process)
    assert alarm in alarms(board)


def test_upgrade_and_removal_keep_the_configuration_and_the_data(board):
    wait_for = subscribe(board)
    watch_a_failing_fan(board)
    board.run("systemctl start lwagent")
    alarm = wait_for("fan/end/fault", event="raised")["id"]
    board.run(f"lwagent acknowledge {alarm}")
    settings, before = board.run(f"cat {CONFIGURATION}"), shown(board, "MainPID")

    # dpkg takes the same steps for the same version as for a newer one.
    board.run(INSTALL)
    assert shown(board, "ActiveState") == "active"
    assert shown(board, "MainPID") != before
    assert alarms(board) == {alarm: "acknowledged"}

    board.run("dpkg --remove lwagent; test ! -e /usr/lib/lwagent")
    assert board.attempt("pgrep --uid lwagent").stdout == ""
    board.run(INSTALL)
    assert shown(board, "ActiveState") == "active"
    assert board.run(f"cat {CONFIGURATION}") == settings
    assert alarms(board) == {alarm: "acknowledged"}

    labelled = json.loads(board.run(f"lwagent label {alarm} --label pitted --json"))["file"]
    board.run(f"dpkg --purge lwagent; test -s {labelled}")
    assert board.run("ls /etc/lwagent") == "model"
    assert board.run("ls -A /var/lib/lwagent") == "labelled"


def test_the_password_may_be_a_credential_that_only_root_can_read(board):
    board.run(f"mosquitto_passwd -c -b /etc/mosquitto/logins agent {PASSWORD}")
    logins = "listener 1883 127.0.0.1\npassword_file /etc/mosquitto/logins\n"
    board.write("/etc/mosquitto/conf.d/logins.conf", logins)
    board.write("/etc/lwagent/broker-password", f"{PASSWORD}\n")
    board.write(DROP_IN, "[Service]\nLoadCredential=mqtt-password:/etc/lwagent/broker-password\n")
    board.run("chown mosquitto /etc/mosquitto/logins; chmod 600 /etc/lwagent/broker-password")
    board.run("systemctl daemon-reload; systemctl restart mosquitto")
    assert "not authorised" in board.attempt("mosquitto_pub -t rig -n").stdout

    wait_for = subscribe(board, f"-u agent -P {PASSWORD}")
    watch_a_failing_fan(board, mqtt={"user": "agent"})
    board.run("systemctl start lwagent")
    wait_for("fan/end/state")

    watch_a_failing_fan(board, points=["added"], mqtt={"user": "agent"})
    board.run("systemctl reload lwagent")
    wait_for("fan/added/state")
    # A new connection reads the credential again.
    board.run("systemctl restart mosquitto")
    wait_until(lambda: journal(board).count("Connected to the broker") > 1, "a second login")
    assert PASSWORD not in journal(board)


def plug_chip_in(board, chip):
    """As the kernel would, and then udev, which does not run by itself on a read-only /sys."""
    device = f"/sys/devices/platform/spi0.0/{chip.folder.name}"
    (chip.folder / "uevent").write_text(f"MAJOR=1\nMINOR=5\nDEVNAME={chip.folder.name}\n")
    board.run(f"""
        mount --bind /mnt/bus/devices /sys/devices/platform
        mount -t tmpfs bus /sys/bus; mkdir -p /sys/bus/iio/devices
        ln -s {device} /sys/bus/iio/devices; ln -s /sys/bus/iio {device}/subsystem
        mknod -m 600 /dev/{chip.folder.name} c 1 5
    """)
    planned = board.run(f"SYSTEMD_DEVICE_VERIFY_SYSFS=0 udevadm test --action=add {device}")
    board.run("\n".join(re.findall(r"^run: '(.*)'$", planned, re.MULTILINE)))
    # The rig's pipe takes the place of the device, with the rights that udev gave that.
    node = f"/dev/{chip.folder.name}"
    board.run(f"""
        chown --reference={node} /mnt{node}; chmod --reference={node} /mnt{node}
        mount --bind /mnt{node} {node}
    """)


def test_the_sandbox_reaches_chips_sound_cards_gpus_and_numbas_cache(board, tmp_path):
    guarded = "audio", "video", "render"
    for group in guarded:
        board.run(f"mknod -m 660 /dev/{group} c 1 5; chgrp {group} /dev/{group}")
    # The rig may not enforce a list of devices, so there must be none.
    assert (shown(board, "DevicePolicy"), shown(board, "DeviceAllow")) == ("auto", "")
    probe = (
        f"[open('/dev/' + name, 'r+b', 0) for name in {guarded}]; "
        "import numpy, lwagent.dsp.emd as e; e.emd(numpy.sin(numpy.arange(99.0)))"
    )
    board.write(DROP_IN, f'[Service]\nExecStartPre=/usr/lib/lwagent/bin/python3 -c "{probe}"\n')
    board.write("/etc/asound.conf", FILE_DEVICE.format(name="card", path="/etc/card.raw"))
    sine(0.5, 600).tofile(tmp_path / "card.raw")
    board.run("install -m 644 /mnt/card.raw /etc")

    def motion(times):
        return 0.5 * 2**0.5 * np.sin(2 * np.pi * 100 * times) * np.ones((3, 1))

    with iio_rig(tmp_path) as rig:
        plug_chip_in(board, rig.plug_in(motion=motion))
        sensors = {
            "chip": {"type": "iio", "device": "adxl355", "rate": 2000},
            "card": {"type": "audio", "device": "card", "rate": 8000, "scale": 1},
        }
        configure(board, sensors, {name: {"sensor": name, "channels": [0]} for name in sensors})
        wait_for = subscribe(board)
        board.run("systemctl daemon-reload; systemctl start lwagent")
        for name in sensors:
            wait_for(f"fan/{name}/state", rms_g=pytest.approx(0.5, abs=0.02))
    assert board.run("find /var/cache/lwagent/numba -name '*.nbi'")


@pytest.mark.soak
def test_a_gpu_wheel_replaces_the_cpu_one_and_an_idle_gpu_is_reported(image, tmp_path):
    download = "download", "--no-deps", "--dest", tmp_path, "onnxruntime-gpu"
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    deb = make_deb(tmp_path / "dist", f"ORT_WHEEL={os.path.relpath(wheel, ROOT)}")
    with installed(deb, image, tmp_path) as board:
        (build,) = board.run("ls -d /usr/lib/lwagent/lib/*/*/onnxruntime*.dist-info").split()
        assert "onnxruntime_gpu" in build
        board.run("mknod -m 666 /dev/nvidiactl c 1 5")
        wait_for = subscribe(board)
        watch_a_failing_fan(board)
        board.run("systemctl start lwagent")
        wait_for("fan/end/fault", event="raised", fault="outer_race")
        wait_for("telemetry", provider="cpu")
        assert re.search(r"cuda cannot run the model: the library \S+ is not", journal(board))
        assert "This board has a GPU, but the models run on the CPU" in journal(board)
