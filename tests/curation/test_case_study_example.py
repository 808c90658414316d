"""The ready configuration must not let its small tally stand for the author's findings."""

from support import ROOT, page, text_of

import gallery

CONFIG = ROOT / "examples" / "case-study" / "gallery.toml"


def test_it_gives_his_benchmarks_his_write_up_and_a_reason_for_each_wrong_verdict(corpus, tmp_path):
    overview = gallery.build(corpus / "case-study", tmp_path, config=CONFIG, strict=True)
    assert "73.1% to 22.5%" in text_of(page(overview), "main")
    assert "https://casella.dev/blog_multipersona.html" in page(overview).xpath("//a/@href")
    wrong = [
        card
        for path in (tmp_path / "p").glob("*.html")
        for card in page(path).cssselect(".card[data-verdict=incorrect]")
    ]
    assert ["Casella" in text_of(card, ".note") for card in wrong] == [True] * 6
