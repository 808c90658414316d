"""What the author is told when a judge's reply cannot be read."""

import pytest
from stand_in import reply
from support import record, write_jsonl


@pytest.mark.parametrize(("finish", "advice"), [("length", "--max-tokens"), ("stop", "stronger")])
def test_a_higher_limit_is_advised_only_for_a_cut_off_reply(cli, server, out, finish, advice):
    prose = record(expected="It is less dense than water", completion="Ice weighs less.")
    write_jsonl(out / "run.jsonl", [prose])
    server.answer = lambda asked: reply(asked, "Hm", finish)
    said = cli("judge", out, "--url", server.url, "--model", "m").said
    assert [word for word in ("--max-tokens", "stronger") if word in said] == [advice]
