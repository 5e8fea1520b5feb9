"""What the guides say of the tests is so."""

import re

from support.programs import SOURCE


def test_every_test_that_the_security_page_cites_exists():
    cited = set(re.findall(r"`(test_\w+)`", (SOURCE / "docs/security.md").read_text()))
    defined = {name for file in (SOURCE / "test/e2e").rglob("*.py")
               for name in re.findall(r"^def (test_\w+)", file.read_text(), re.MULTILINE)}
    assert cited and cited <= defined
