"""The next launch runs srt's programs unconfined, so a command cannot plant them."""

import os

import pytest


@pytest.mark.parametrize("proxy", ["installed", "built", "missing"])
def test_a_writable_prefix_takes_no_new_program(box, any_enforcer, own_programs, proxy):
    box.adopt(box.bin.parent)
    box.host(f"cd {box.bin}; ln -s srt-launch srt; " + {
        "installed": "", "built": "mkdir ../proxy; mv srt-proxy ../proxy", "missing": "rm srt-proxy"}[proxy])
    before = sorted(box.bin.parent.glob("*/*"))
    script = f"""cd {box.bin}; touch ordinary && rm ordinary && echo writable
        for name in srt srt-ctl srt-proxy ../proxy/srt-proxy; do
            mkdir -p $(dirname $name); rm -f $name; echo planted > $name && echo $name
        done"""
    assert box.run(script, allowWrite=[str(box.bin.parent)]).stdout == "writable\n"
    assert sorted(box.bin.parent.glob("*/*")) == before and os.readlink(box.bin / "srt") == "srt-launch"
