"""One problem's pages. They never see a site-wide figure."""
