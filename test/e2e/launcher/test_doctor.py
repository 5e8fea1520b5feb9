"""The doctor, and the advice of a failed launch, on machines that each test spoils in a namespace of its own."""

import errno
import shlex

import pytest

OPEN_TREE, MOUNT_SETATTR = 428, 442  # The same on every architecture.


def fake_sysctl(name, value):
    return f"mount -t tmpfs none /proc/sys/kernel; echo {value} > /proc/sys/kernel/{name}"


def advice(output):
    return [line[line.index(word):] for line in output.splitlines() for word in ("cause: ", "cure: ") if word in line]


def check_advice(box, preparation, feature, words, wrapper=()):
    def attempt(*arguments):
        launch = shlex.join([*wrapper, str(box.bin / "srt-launch"), *arguments])
        script = f"{preparation}; exec unshare --map-user={box.uid} --map-group={box.uid} {launch}"
        return box.execute([*box.prefix, "unshare", "--map-root-user", "--mount", "sh", "-ec", script])

    doctor, launch = attempt("--doctor"), attempt("echo", "ran")
    assert doctor.returncode == 1 and f"FAILED   {feature}: " in doctor.stdout, doctor
    assert (launch.returncode, launch.stdout) == (1, ""), launch
    assert words in "\n".join(advice(launch.stderr)), launch
    assert set(advice(launch.stderr)) <= set(advice(doctor.stdout))


def test_a_sound_machine_passes(box):
    result = box.launch("--doctor")
    assert (result.returncode, result.stderr, advice(result.stdout)) == (0, "", [])
    assert "ok       user namespaces" in result.stdout and "ok       seccomp filters" in result.stdout


def test_missing_landlock_is_noted_and_is_no_failure(box):
    box.without_landlock()
    result = box.launch("--doctor")
    assert result.returncode == 0 and "missing  Landlock for files" in result.stdout


def test_a_missing_proxy_is_a_failure(box, own_programs):
    (box.bin / "srt-proxy").unlink()
    result = box.launch("--doctor")
    assert result.returncode == 1 and "FAILED   srt-proxy: install it" in result.stdout


@pytest.mark.parametrize("kind, feature", [("user", "user namespaces"), ("net", "a private network")])
def test_a_limit_of_zero_is_named(box, kind, feature):
    script = f'echo 0 > /proc/sys/user/max_{kind}_namespaces; "$0" --doctor; "$0" true 2>&1'
    result = box.execute([*box.prefix, "unshare", "--map-root-user", "sh", "-c", script, box.bin / "srt-launch"])
    assert result.returncode == 1 and f"FAILED   {feature}: " in result.stdout
    assert result.stdout.count(f"sysctl -w user.max_{kind}_namespaces=") == 2


def test_a_masked_proc_is_named(box):
    check_advice(box, "mount --bind /dev/null /proc/uptime", "a private /proc", "enableWeakerNestedSandbox")


@pytest.mark.parametrize("error", [errno.EPERM, errno.ENOSYS])
def test_a_seccomp_profile_is_named(box, error):
    box.refuse_calls([OPEN_TREE], error)
    check_advice(box, "true", "mounts", "seccomp=unconfined")


@pytest.mark.parametrize("sysctl, value, cure", [
    ("apparmor_restrict_unprivileged_userns", 1, "/etc/apparmor.d/srt-launch"),
    ("unprivileged_userns_clone", 0, "kernel.unprivileged_userns_clone=1"),
])
def test_a_distributions_restriction_is_named(box, sysctl, value, cure):
    box.refuse_calls([MOUNT_SETATTR], errno.EACCES)
    check_advice(box, fake_sysctl(sysctl, value), "mounts", cure)


def test_an_old_kernel_is_named(box):
    box.refuse_calls([MOUNT_SETATTR], errno.ENOSYS)
    check_advice(box, "true", "mounts", "run Linux 5.12 or later", wrapper=["setarch", "--uname-2.6"])


def test_bad_settings_get_no_advice_about_the_kernel(box):
    box.host("touch mount.json; chmod 0 mount.json")
    box.without_landlock()
    result = box.launch("--settings", "mount.json", "true")
    assert (result.returncode, advice(result.stderr)) == (1, [])
