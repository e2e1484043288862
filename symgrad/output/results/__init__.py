"""The public results. Each writes a page, which any format can print."""
