"""An episode in a real browser: its tools' text is searched, linked and quoted."""

from browser.test_quotes import copied
from support import build


def test_a_search_opens_a_folded_result_which_is_quoted_as_code(visit, tmp_path):
    call = {"function": {"name": "shell", "arguments": '{"command": "ls *"}'}}
    messages = [
        {"role": "user", "content": "Look."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": "  quince *\n" + "pear\n" * 9},
        {"role": "user", "content": "And?"},
        {"role": "assistant", "content": "Fruit."},
    ]
    site = build(tmp_path, [{"id": "a", "arm": "m", "messages": messages}])
    tab = visit(f"{site.as_uri()}/index.html?q=quince&in=traces")
    tab.locator("a[data-hit]").click()
    tab.locator("[data-role=tool] mark").wait_for()
    assert copied(tab, "#m .text", "Copy quote").startswith("> ```\n>   quince *\n> pear\n")
    tab.locator("[data-tool] .tool").hover()
    tab.get_by_role("link", name="Link to paragraph 3").click()
    quote = copied(tab, "#m .text", "Copy quote")
    assert quote.startswith("> shell\n>\n> command\n>\n> ```\n> ls *\n> ```")
