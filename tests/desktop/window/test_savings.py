import json

from tests.savings.conftest import Shop, climb


def test_a_saving_is_explained_applied_and_undone(show, root, tmp_path, wait):
    shop = Shop(root, tmp_path / "shop")
    shop.later()
    shop.clock -= 86_400
    climb(shop.writer(), 30_000, 360_000)
    window = show()
    window.show_savings()
    page = window.savings
    wait(lambda: page.found)
    proposals = page.proposals
    assert "1 saving" in page.headline.text()
    assert "loses detail" in proposals.detail.text()
    assert proposals.table.current.curve.recommended in proposals.plot.points

    proposals.button.click()
    wait(lambda: proposals.dialog)
    assert not shop.user.exists()
    proposals.dialog.accept()
    wait(lambda: proposals.undo.isVisible())
    assert "modelSettings" in json.loads(shop.user.read_text())

    proposals.dialog = None
    proposals.undo.click()
    wait(lambda: proposals.dialog)
    proposals.dialog.accept()
    wait(lambda: proposals.button.isVisible())
    assert not shop.user.exists()


def test_with_no_sessions_the_page_says_so(show, wait):
    window = show()
    window.show_savings()
    wait(lambda: window.savings.found)
    assert "No sessions" in window.savings.proposals.table.empty
